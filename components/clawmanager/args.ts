import type * as pulumi from "@pulumi/pulumi";
import type { VolumeName } from "../../config/schema";
import type { AppPlan } from "../../plan/services";
import type { DatabaseRestorePlan } from "../../plan/services/backups";
import type { ClaimClass } from "../add-ons/csi";
import type { BackupStore } from "../backups";
import type { Live } from "../base/live";
import type { Secrets } from "../secrets";
import type { KeyPair } from "../trust/certificates";

export interface Storage {
  classes: { singleWriter: string; shared: string };
  /** What claims wait for. */
  ready: pulumi.Resource[];
  /** Of the claims. */
  annotations?: Record<string, string>;
}

export interface ClawManagerArgs extends AppPlan {
  storage: Storage;
  /** Claims that take another class than `storage` has for them. */
  claims?: Partial<Record<VolumeName, ClaimClass>>;
  secrets: Secrets;
  /** The CA that signs the app's own certificate, which the edge verifies. */
  authority: KeyPair;
  /** Of the provider's cluster, to run dumps and to read the images that ClawManager has rolled out by itself. */
  kubeconfig: pulumi.Input<string>;
  /** Where the database's dumps go. */
  backups?: BackupStore;
  /** A dump to load before the app starts, which needs `backups`. Without a generation, only into an empty database. */
  load?: Pick<DatabaseRestorePlan, "source" | "section"> & {
    from?: pulumi.Input<string>;
    dump: pulumi.Input<string>;
    generation?: number;
    /** Whether the app goes back in this run, and may only because of this load. */
    needed?: pulumi.Input<boolean>;
  };
  /** What the cluster had when the program began. With it, each try of an upgrade has a fresh dump. */
  seen?: Live;
}
