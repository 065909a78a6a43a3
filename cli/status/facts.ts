/** What gathering finds and judging weighs. None of it is secret. */
import { NAMESPACE } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";

export interface NodeFacts {
  name: string;
  role: string;
  ready: boolean;
  cordoned: boolean;
  version: string;
  /** Whether its etcd member votes; absent on a node that has none. */
  voter?: boolean;
}

export interface Volume {
  /** The claim's namespace/name, or the volume's own name if it has no claim. */
  name: string;
  /** Longhorn's, such as attached or detached; the claim's phase where Longhorn has no volume for it. */
  state: string;
  /** Longhorn says "unknown" of every detached volume. */
  robustness: string;
  /** Counted, and so known of a detached volume too. Absent where Longhorn has no volume for the claim. */
  replicas?: { healthy: number; wanted: number };
}

export interface Workload {
  namespace: string;
  name: string;
  kind: string;
  ready: number;
  wanted: number;
  nodes: string[];
  volumes: Volume[];
}

export type CertificateFacts = { name: string } & (
  | { state: "issued"; notAfter: string }
  /** Pending: cert-manager has been asked for it, and has yet to deliver. */
  | { state: "pending" | "missing" | "unreadable" }
);

export interface ClusterFacts {
  nodes: NodeFacts[];
  /** The status of the API server's /readyz/etcd. */
  etcdReadyz: number;
  longhorn?: string;
  workloads: Workload[];
  /** All of Longhorn's, those of ClawManager's users too. */
  volumes: Volume[];
}

export interface Facts {
  url: string;
  planned: { name: string; role: string }[];
  release: { k3s: string; longhorn: string };
  /** Set if the user brought the cluster, whose nodes, version and etcd are then not ours to judge. */
  ownCluster?: { longhorn: boolean };
  certificates: CertificateFacts[];
  cluster: ClusterFacts | { unreachable: string };
}

export const NAMESPACES = [NAMESPACE, EDGE.namespace, LONGHORN_NAMESPACE];
