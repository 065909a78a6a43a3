import type * as pulumi from "@pulumi/pulumi";
import type { Taint } from "../../config/values/scheduling";
import type { LonghornPlan } from "../../plan/services";
import type { BackupStore } from "../backups";
import { defaultsOn, given, type KubernetesCluster } from "../base/cluster";
import type { Live } from "../base/live";

interface Options {
  /** The path of that version's manifest, which a patch release that we do not know needs. @default downloaded, and checked against a pinned SHA-256 */
  manifest?: string;
  /** Where volumes are backed up. @default nowhere */
  backups?: BackupStore;
  /** Encrypts every volume of both classes. It must never change. @default no encryption */
  volumeKey?: pulumi.Input<string>;
  /**
   * Whether deleting the component uninstalls Longhorn, which deletes every volume.
   * @default true on an `OwnCluster`, and false on a fleet, where the volumes go with the servers
   */
  uninstallOnDelete?: boolean;
}

export interface LonghornOnCluster extends Options {
  cluster: KubernetesCluster;
  /** @default the default of `release.longhorn` */
  version?: string;
  /** How many copies each volume has. @default 3, or the number of storage nodes if that is less */
  replicas?: number;
  /** @default the cluster's */
  storageNodes?: number;
  /** The taints of the nodes that hold or mount volumes. @default those of the storage nodes */
  tolerates?: Taint[];
  /** The ranges from which the nodes themselves reach pods. @default the cluster's */
  hostRanges?: pulumi.Input<string[]>;
  /** Pods that may read its metrics, and so also reach its API, which has no login. @default none */
  metricsReaders?: LonghornPlan["metricsReaders"];
  /** Whether an autoscaler removes nodes, which Longhorn then allows where they have no volume. @default false */
  autoscaled?: boolean;
  /** How long to wait for it to start. @default the default of `timeouts.joinSeconds` */
  timeoutSeconds?: number;
}

/** The form without a `cluster`, in which every setting is given and the providers come from the resource options. */
export interface LonghornInFull extends Options, Omit<LonghornPlan, "hostRanges"> {
  hostRanges: pulumi.Input<string[]>;
  /** A kubeconfig of the provider's cluster, to wait for what Longhorn deploys by itself. */
  kubeconfig: pulumi.Input<string>;
  /** The nodes that are to stay, on which a lowered `replicas` keeps its copies. @default all */
  staying?: string[];
  /** What the cluster had when the program began. With it, Longhorn stays on tainted nodes until they have left. */
  seen?: Live;
}

export type LonghornArgs = LonghornOnCluster | LonghornInFull;

export function withDefaults(args: LonghornArgs): LonghornInFull {
  if (!("cluster" in args)) return args;
  const { cluster } = args;
  const { providerKubeconfig: kubeconfig, seen, shape } = cluster;
  return { ...defaultsOn(cluster).longhorn, ...given(args), kubeconfig, seen, staying: shape?.fleetNodes };
}
