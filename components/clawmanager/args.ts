import type * as pulumi from "@pulumi/pulumi";
import type { VolumeName, WorkloadName } from "../../config/schema";
import type { Images } from "../../config/schema/release";
import { eachOf } from "../../config/values";
import type { AppPlan } from "../../plan/services";
import type { DatabaseRestorePlan } from "../../plan/services/backups";
import type { TenantsPlan } from "../../plan/services/tenants";
import type { WorkloadPlan } from "../../plan/services/workloads";
import type { BackupStore } from "../backups";
import { defaultsOn, given, type KubernetesCluster } from "../base/cluster";
import type { Live } from "../base/live";
import type { ClaimClass, Storage } from "../kubernetes/storage";
import { Secrets } from "../secrets";
import type { KeyPair } from "../trust/certificates";
import { WebAuthority } from "../trust/web-authority";

export type ImageInputs = { [Name in keyof Images]: pulumi.Input<string> };

export interface DumpToLoad extends Pick<DatabaseRestorePlan, "source" | "section" | "kit" | "passphrase"> {
  /** The folder in the bucket. @default the stack's own */
  from?: pulumi.Input<string>;
  dump: pulumi.Input<string>;
  /**
   * Each new number replaces the database with the dump. Without one, the dump is loaded only into an empty database.
   */
  generation?: number;
  /** Whether the app goes back to an older version in this run, and may do so only because of this load. */
  needed?: pulumi.Input<boolean>;
}

interface Options {
  /** The storage classes of its claims. A `Longhorn` will do. */
  storage: Storage;
  /** Claims that take another class than `storage` has for them. @default none */
  claims?: Partial<Record<VolumeName, ClaimClass>>;
  /** Further variables for the server, all kept secret. Ours win over them. @default none */
  env?: Record<string, pulumi.Input<string>>;
  /** Where the database's dumps go. @default no dumps */
  backups?: BackupStore;
  /** A dump to load before the app starts, which needs `backups`. @default none */
  load?: DumpToLoad;
  /**
   * Whether deleting the component also deletes the namespaces that the app has made for its users, with their data.
   * @default true on an `OwnCluster`, and false on a fleet, where they go with the servers
   */
  deleteUserNamespaces?: boolean;
}

type Plain = Omit<AppPlan, "images" | "env" | "tenants">;

/** Each setting that is left out has the default of the config key of the same name. */
export interface ClawManagerOnCluster extends Options, Partial<Omit<Plain, "workloads" | "volumesGib">> {
  cluster: KubernetesCluster;
  /** @default generated ones */
  secrets?: Secrets;
  /** The CA that signs the app's own certificate, which the edge verifies. @default a new one */
  authority?: KeyPair;
  /** @default those of `release.images` */
  images?: Partial<ImageInputs>;
  /** Replicas, requests and limits. @default those of `workloads` */
  workloads?: Partial<Record<WorkloadName, Partial<WorkloadPlan>>>;
  /** @default those of `storage.volumes` */
  volumesGib?: Partial<Record<VolumeName, number>>;
  /** How many users' namespaces are prepared, and their quota. @default those of `tenants` */
  tenants?: Partial<TenantsPlan>;
}

/** The form without a `cluster`, in which every setting is given and the providers come from the resource options. */
export interface ClawManagerInFull extends Options, Plain {
  images: ImageInputs;
  /** @default those of `tenants` */
  tenants?: Partial<TenantsPlan>;
  secrets: Secrets;
  authority: KeyPair;
  /** A kubeconfig of the provider's cluster, to run dumps and to read the images that ClawManager has rolled out. */
  kubeconfig: pulumi.Input<string>;
  /** What the cluster had when the program began. With it, each try of an upgrade has a fresh dump. */
  seen?: Live;
}

export type ClawManagerArgs = ClawManagerOnCluster | ClawManagerInFull;

export function withDefaults(name: string, args: ClawManagerArgs, parent: pulumi.Resource): ClawManagerInFull {
  if (!("cluster" in args)) return args;
  const { cluster, storage } = args;
  const usual = defaultsOn(cluster).app;
  const workloads = Object.keys(usual.workloads) as WorkloadName[];
  return {
    ...usual,
    ...given(args),
    storage,
    images: { ...usual.images, ...given(args.images) },
    workloads: eachOf(workloads, (one) => ({ ...usual.workloads[one], ...given(args.workloads?.[one]) })),
    volumesGib: { ...usual.volumesGib, ...given(args.volumesGib) },
    secrets: args.secrets ?? new Secrets(`${name}-generated`, {}, { parent }),
    authority: args.authority ?? new WebAuthority(`${name}-ca`, { fleet: name }, { parent }),
    kubeconfig: cluster.providerKubeconfig,
    seen: cluster.seen,
  };
}
