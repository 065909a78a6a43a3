import type * as pulumi from "@pulumi/pulumi";
import type { AppPlan } from "../../plan/services";
import type { Secrets } from "../secrets";
import type { KeyPair } from "../trust/certificates";

export interface Storage {
  classes: { singleWriter: string; shared: string };
  /** What claims wait for. */
  ready: pulumi.Resource[];
}

export interface ClawManagerArgs extends AppPlan {
  storage: Storage;
  secrets: Secrets;
  /** The CA that signs the app's own certificate, which the edge verifies. */
  authority: KeyPair;
  /** Of the provider's cluster, to read the images that ClawManager has rolled out by itself. */
  kubeconfig: pulumi.Input<string>;
}
