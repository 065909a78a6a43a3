/** The nodes that the autoscaler brings and takes, which no stack output lists. */
import type { V1Node } from "@kubernetes/client-node";
import type { AutoscaledOutput } from "../../plan/fleet/groups";
import { groupOf, isInPassing } from "../../plan/kubernetes/autoscaled";
import { isReady } from "../../plan/kubernetes/objects";
import { msOf, PATIENCE_MS } from "../../plan/live/pod-trouble";
import { readyChangedAt } from "../../plan/live/reboots";
import type { AutoscaledNode, ObservedNode } from "./observation";
import type { ClusterReport } from "./report";

/** The autoscaler deletes a server whose node has been down for 20 minutes. */
const STUCK_MS = 30 * 60_000;

export function autoscaledNode(node: V1Node, now: number): AutoscaledNode | undefined {
  const group = groupOf(node);
  if (group === undefined) return undefined;
  if (!isInPassing(node)) return { group, state: "in service" };
  return { group, state: !isReady(node) && now - readyChangedAt(node) > STUCK_MS ? "stuck" : "passing" };
}

/** A new node is Ready some time before its DaemonSets' pods are. */
export const isUnsettled = (node: V1Node, now: number): boolean =>
  isInPassing(node) || (groupOf(node) !== undefined && now - msOf(node.metadata?.creationTimestamp) < PATIENCE_MS);

export function poolSizes(pools: AutoscaledOutput, nodes: ObservedNode[]): ClusterReport["autoscaled"] {
  const serving = nodes.flatMap(({ autoscaled }) => (autoscaled?.state === "in service" ? autoscaled.group : []));
  return pools.map(({ groups, ...pool }) => ({ ...pool, nodes: serving.filter((one) => groups.includes(one)).length }));
}
