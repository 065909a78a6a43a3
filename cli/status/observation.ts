/** What `gather` observes, for `judge` to compare with the plan. None of it is secret. */
import type { TenantRoom } from "../../plan/live/tenants";
import type { Headroom } from "../../plan/capacity/output";
import type { AutoscaledOutput } from "../../plan/fleet/groups";
import type { RebootLock } from "../../plan/live/reboots";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import type { DeployedAddOn } from "../../plan/services/add-ons-output";

/** In cores or in bytes. */
export interface Use {
  used: number;
  total: number;
}

export interface NodeUsage {
  cpu: Use;
  memory: Use;
  /** The fuller of its root disk and its Longhorn disk. */
  disk?: Use;
  /** Why the kubelet gave no figures, if it gave none. CPU and memory are then what the node's pods request. */
  unmeasured?: string;
}

export interface AutoscaledNode {
  group: string;
  /** `passing` while it boots, is scaled away or has vanished, and `stuck` once that has taken too long. */
  state: "in service" | "passing" | "stuck";
}

export interface ObservedNode {
  name: string;
  role: string;
  ready: boolean;
  cordoned: boolean;
  version: string;
  /** Whether its etcd member votes; absent on a node that has none. */
  voter?: boolean;
  autoscaled?: AutoscaledNode;
  usage?: NodeUsage;
}

export interface Volume {
  /** The claim's namespace/name, or the volume's own name if it has no claim. */
  name: string;
  /** Longhorn's state, such as attached or detached, or the claim's phase if the volume is not Longhorn's. */
  state: string;
  /** Longhorn says "unknown" of every detached volume. */
  robustness: string;
  /** We count these ourselves, so they are known for a detached volume too. Absent if it is not Longhorn's. */
  replicas?: { healthy: number; wanted: number };
  bytes?: number;
  use?: Use;
}

export interface Workload {
  namespace: string;
  name: string;
  kind: string;
  ready: number;
  wanted: number;
  /** Those of its containers, without the init containers. */
  images: string[];
  nodes: string[];
  volumes: Volume[];
  /** Why one of its pods is not ready. `stuck` means that this is unlikely to pass. */
  trouble?: { reason: string; stuck: boolean };
}

export interface Instances {
  running: number;
  starting: number;
  stopped: number;
  /** `unplaced` means that no node takes it. */
  stuck: { name: string; reason: string; unplaced: boolean }[];
}

export interface Reboots {
  lock: RebootLock;
  /** The nodes that need a reboot. `heldBy` says why the cluster cannot spare one now. */
  waiting: { node: string; since: string; heldBy?: string }[];
  /** The nodes whose check has said nothing since they booted. */
  silent: string[];
}

export interface StateServer {
  name: string;
  role: string;
  joined: boolean;
}

export type ObservedCertificate = { name: string } & (
  | { state: "issued"; notAfter: string }
  /** Pending: cert-manager has been asked for it, and has yet to deliver. */
  | { state: "pending" | "missing" | "unreadable" }
);

export interface ObservedCluster {
  nodes: ObservedNode[];
  /** The status of the API server's /readyz/etcd. */
  etcdReadyz: number;
  longhorn?: string;
  workloads: Workload[];
  /** Every Longhorn volume, including those of ClawManager's users. */
  volumes: Volume[];
  instances?: Instances;
  room?: Headroom;
  reboots?: Reboots;
}

export interface Observation {
  url: string;
  planned: { name: string; role: string }[];
  /** The nodes' servers in the state, which after a failed `up` are more than those. */
  servers?: StateServer[];
  release: { k3s: string; longhorn: string };
  /** Set if the user brought the cluster, whose nodes, version and etcd are then not ours to judge. */
  ownCluster?: { longhorn: boolean };
  addOns?: DeployedAddOn[];
  autoscaled?: AutoscaledOutput;
  tenants?: TenantRoom;
  certificates: ObservedCertificate[];
  cluster: ObservedCluster | { unreachable: string };
}

/** The namespaces that every stack has, whatever its add-ons. */
export const NAMESPACES = [NAMESPACE, EDGE.namespace, LONGHORN_NAMESPACE];

/** Where k3s runs CoreDNS and metrics-server. */
export const K3S_NAMESPACE = "kube-system";

/** Where the releases before the output `addOns` may have put add-ons, on a fleet only. No new add-on belongs here. */
const BEFORE_THE_OUTPUT = ["clawfleet-csi", "clawfleet-reboots", "cert-manager"];

export function namespacesToObserve({ addOns, ownCluster }: Pick<Observation, "addOns" | "ownCluster">): string[] {
  const ofAddOns = addOns?.flatMap(({ namespace }) => namespace ?? []) ?? (ownCluster ? [] : BEFORE_THE_OUTPUT);
  return [...new Set([...NAMESPACES, ...(ownCluster ? [] : [K3S_NAMESPACE]), ...ofAddOns])];
}
