import type { Taint } from "../../config/values/scheduling";
import type { NodePlan } from "./nodes";

/** As k3s's manifest of CoreDNS has them. */
const isTolerated = ({ key, effect }: Taint): boolean =>
  effect === "PreferNoSchedule" ||
  key === "CriticalAddonsOnly" ||
  (key === "node-role.kubernetes.io/control-plane" && effect === "NoSchedule");

/** Two, so that names still resolve while a node drains or is dead. That manifest spreads them over the nodes. */
export function dnsReplicas(nodes: NodePlan[]): number {
  return nodes.filter(({ taints, actions }) => !actions.cordon && taints.every(isTolerated)).length > 1 ? 2 : 1;
}
