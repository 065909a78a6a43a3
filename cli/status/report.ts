/** What `--json` prints. Scripts read it, so a released field stays as it is. */
import type { Headroom } from "../../plan/capacity/output";
import type {
  AutoscaledNode,
  Instances,
  NodeUsage,
  ObservedCertificate,
  Reboots,
  Volume,
  Workload,
} from "./observation";

export interface NodeReport {
  name: string;
  role: string;
  /** Whether it is one of the stack's. */
  planned: boolean;
  registered: boolean;
  ready: boolean;
  cordoned: boolean;
  version: string | null;
  /** Set if the last `up` that ended did not have it. `joining` lasts until an `up` has seen it Ready. */
  unsettled?: "joining" | "joined";
  usage?: NodeUsage;
  autoscaled?: AutoscaledNode;
}

export interface ClusterReport {
  nodes: NodeReport[];
  /** Only of what the stack installs itself. */
  versions: Partial<Record<"k3s" | "longhorn", { wanted: string; running: string[] }>>;
  /** Absent on a cluster that the user brought. */
  etcd?: { members: number; healthy: number; quorum: boolean; readyz: boolean };
  workloads: Workload[];
  volumes: Volume[];
  addOns?: AddOnReport[];
  /** The autoscaled pools, each with the number of its nodes that are in service. */
  autoscaled?: { pool: string; min: number; max: number; nodes: number }[];
  instances?: Instances;
  /** How many more instances fit. */
  room?: Headroom;
  reboots?: Reboots;
}

export interface AddOnReport {
  key: string;
  namespace?: string;
  /** Each as kind and name. `missing` are those that the cluster does not have. */
  workloads: { kind: string; name: string; state: "ready" | "not ready" | "missing" }[];
}

export type CertificateReport = Pick<ObservedCertificate, "name" | "state"> & {
  notAfter: string | null;
  daysLeft: number | null;
};

export interface BackupsReport {
  folder: string;
  /** `next` is the next time on the part's schedule. */
  parts: { name: string; newest: string | null; overdue: boolean; next: string }[];
  problems: string[];
}

export interface Finding {
  /** Only a problem makes the stack unhealthy. */
  severity: "problem" | "warning";
  text: string;
  /** What to do about it. */
  advice: string;
}

export interface Report {
  healthy: boolean;
  /** The texts of the findings, by severity. */
  problems: string[];
  warnings: string[];
  findings: Finding[];
  url: string;
  /** Null when the API cannot be reached, since nothing is known of it then. */
  cluster: ClusterReport | null;
  certificates: CertificateReport[];
  backups?: BackupsReport;
}
