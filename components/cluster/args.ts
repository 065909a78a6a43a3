import * as pulumi from "@pulumi/pulumi";
import type { AccessPlan } from "../../plan/access";
import type { HostPlan } from "../../plan/boot/host-files";
import type { Invariants } from "../../plan/checks/invariants";
import type { LiveFleet } from "../../plan/fleet/project";
import type { Live } from "../base/live";
import type { Fleet } from "../fleet";
import type { Trust } from "../trust";

export interface ClusterArgs {
  fleet: Fleet;
  trust: Trust;
  /** What the hosts are to have. A change reaches the running ones, as many at a time as their pool allows. */
  host: HostPlan;
  /** Any image with a shell and chroot, to carry those changes and to take control-plane nodes out of etcd. */
  shellImage: string;
  /** What Hetzner had when the program began. */
  live: LiveFleet;
  /** What the cluster had then. With it, what a failed run has left on the nodes is undone. */
  seen?: Live;
  /** How long a node may take to join, and to hand over its replicas or its pods. */
  timeouts: { joinSeconds: number; drainSeconds: number };
  /**
   * The invariants that the guard has. With them, an `up` that could not read the cluster stops before it applies an
   * unchecked edit.
   */
  invariants?: Invariants;
  /** Who may use the API. @default only the holder of `kubeconfig` */
  access?: AccessPlan;
}

export interface NodeInfo {
  name: string;
  pool: string;
  role: string;
  serverType: string;
  location: string;
  publicIp: string;
  privateIp: string;
}

/** What the parts of a Cluster are made from. */
export interface ClusterContext extends ClusterArgs {
  seen: Live;
  /** The provider's kubeconfig. */
  kubeconfig: pulumi.Output<string>;
  /** The component's name, with which its children's begin. */
  prefix: string;
  parent: pulumi.Resource;
}
