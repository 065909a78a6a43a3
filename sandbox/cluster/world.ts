import type { ServerType } from "../hetzner";
import type { NodeSetup } from "./k3s/setup";
import type { Kube } from "./kube/kube";
import type { RealNodes } from "./real-nodes";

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
export interface World {
  readonly kube: Kube;
  /** By node name, from joining until the Node is deleted. */
  readonly hosts: ReadonlyMap<string, Host>;
  /** Whether this long has passed since the first call with this key. */
  elapsed(key: string, ms: number): boolean;
  imageFails(image: string): boolean;
  /** Set if its nodes have real kubelets. */
  readonly realNodes?: Pick<RealNodes, "runs" | "saveFiles">;
}
