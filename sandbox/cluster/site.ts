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
}

/** A cluster, with the data on its volumes and what lies outside it. */
export interface Site extends World {
  readonly contents: Contents;
  readonly openBucket: OpenBucket;
  readonly delays: ClusterDelays;
}
