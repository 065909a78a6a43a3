import type { Taint } from "../../config/values/scheduling";
import type { NodePlan } from "./nodes";

/** Whether CoreDNS tolerates a taint, according to the manifest that k3s deploys. */
const isTolerated = ({ key, effect }: Taint): boolean =>
  effect === "PreferNoSchedule" ||
  key === "CriticalAddonsOnly" ||
  (key === "node-role.kubernetes.io/control-plane" && effect === "NoSchedule");

/** CoreDNS gets two replicas if it can, so that names still resolve while one node is drained or dead. */
export function dnsReplicas(nodes: NodePlan[]): number {
  return nodes.filter(({ taints, actions }) => !actions.cordon && taints.every(isTolerated)).length > 1 ? 2 : 1;
}
