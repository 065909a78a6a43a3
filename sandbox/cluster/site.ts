import type { OpenBucket } from "../s3/client";
import type { Contents } from "./contents";
import type { World } from "./world";

/** Milliseconds that things take inside a cluster. What is left out takes no time. */
export interface ClusterDelays {
  /** From a server's first power-on until its k3s starts. */
  boot?: number;
  /** For each image, once on each node. A pod pulls its images in turn, after its volumes are attached. */
  imagePull?: number;
  /** For a pod's claims together, once on each node. */
  volumeAttach?: number;
  /** For one reading of the backup target by Longhorn. */
  backupSync?: number;
  /** More for each start of Longhorn's driver deployer, before it deploys or replaces the CSI driver. */
  driverDeploy?: number;
  /** From an edit of a HelmChart until its workloads change. */
  chartUpgrade?: number;
  /** From a pod's start until the network policy controller knows its address. Only Longhorn's Jobs feel it. */
  policyAdmission?: number;
  /** What stands for a volume's `staleReplicaTimeout`, after which Longhorn deletes a failed replica. */
  failedReplica?: number;
}

/** A cluster, with the data on its volumes and what lies outside it. */
export interface Site extends World {
  readonly contents: Contents;
  readonly openBucket: OpenBucket;
  readonly delays: ClusterDelays;
}
