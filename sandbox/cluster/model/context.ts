import type { ServerType } from "../../hetzner";
import type { OpenBucket } from "../../s3/client";
import type { Kube } from "../kube/kube";
import type { Contents } from "./contents";
import type { RealNodes } from "./real-nodes";
import type { NodeSetup } from "./setup";

/** One installation of k3s on one disk. A rebuilt server is another host. */
export interface Host {
  /** The node's name. */
  readonly name: string;
  readonly diskId: string;
  readonly address: string;
  readonly type: Pick<ServerType, "architecture" | "cores" | "memory" | "disk">;
  /** Its files, by absolute path. */
  readonly files: Map<string, string>;
  setup: NodeSetup;
  /** The size of the volume under Longhorn's data, while it is attached. */
  attachedGib?: number;
  /** Powered on and on the network. */
  live: boolean;
  /** Its k3s is down for a moment, while its containers run on. */
  restarting?: boolean;
  /** Its server was deleted or rebuilt. */
  wiped: boolean;
}

export const k3sRuns = ({ live, restarting }: Pick<Host, "live" | "restarting">) => live && !restarting;

/** What the simulated controllers of one cluster work with. */
export interface ClusterContext {
  readonly kube: Kube;
  /** By node name, from joining until the Node is deleted. */
  readonly hosts: ReadonlyMap<string, Host>;
  /** Whether this long has passed since the first call with this key. */
  elapsed(key: string, ms: number): boolean;
  imageFails(image: string): boolean;
  /** Set if its nodes have real kubelets. */
  readonly realNodes?: Pick<RealNodes, "runs" | "saveFiles">;
  /** The data on its volumes. */
  readonly contents: Contents;
  readonly openBucket: OpenBucket;
  readonly delays: ClusterDelays;
}

/** Milliseconds that things take inside a cluster. What is left out takes no time. */
export interface ClusterDelays {
  /** From a server's first power-on until its k3s starts. */
  boot?: number;
  /** For each image, once on each node. A pod pulls its images in turn, after its volumes are attached. */
  imagePull?: number;
  /** For a pod's claims together, once on each node. */
  volumeAttach?: number;
  /** For a host's update, from the restart of its k3s until the script ends. It takes at least half a second. */
  hostUpdate?: number;
  /** From a running pod's deletion until its containers have ended, if its grace period is that long. */
  podStop?: number;
  /** For one reading of the backup target by Longhorn. */
  backupSync?: number;
  /** More for each start of Longhorn's driver deployer, before it deploys or replaces the CSI driver. */
  driverDeploy?: number;
  /** From an edit of a HelmChart until its workloads change. */
  chartUpgrade?: number;
  /** From a pod's start until the network policy controller knows its address. Only Longhorn's Jobs feel it. */
  policyAdmission?: number;
}
