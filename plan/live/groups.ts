/** Compares autoscaled nodes with their groups. One that is booting or has vanished is never a difference. */
import type { V1Node } from "@kubernetes/client-node";
import { showTaint } from "../../config/values/scheduling";
import type { GroupPlan } from "../fleet/groups";
import { groupOf, isInPassing } from "../kubernetes/autoscaled";
import { isLeaving } from "../kubernetes/quorum";
import type { LiveCluster } from "./cluster";

export type GroupSettings = Pick<GroupPlan, "name" | "labels" | "taints">;

function hasSettings({ metadata, spec }: V1Node, { labels, taints }: GroupSettings): boolean {
  const live = (spec?.taints ?? []).map(({ key, value = "", effect }) => showTaint({ key, value, effect }));
  return (
    Object.entries(labels).every(([key, value]) => metadata?.labels?.[key] === value) &&
    taints.every((taint) => live.includes(showTaint(taint)))
  );
}

/** Whether a node is of a group that config no longer has, was half removed, or lacks a label or taint. */
export function groupsDiffer({ nodes }: LiveCluster, groups: GroupSettings[]): boolean {
  return nodes
    .filter((node) => groupOf(node) !== undefined && !isInPassing(node))
    .some((node) => {
      const group = groups.find(({ name }) => name === groupOf(node));
      return !group || isLeaving(node) || !hasSettings(node, group);
    });
}

/** Gives a node its group's labels and taints, takes away those that only `before` had, and leaves all others. */
export function groupPatch(node: V1Node, { labels, taints }: GroupSettings, before?: GroupSettings) {
  const ours = [...(before?.taints ?? []), ...taints];
  const others = (node.spec?.taints ?? []).filter(
    (live) => !ours.some(({ key, effect }) => key === live.key && effect === live.effect),
  );
  const dropped = Object.fromEntries(Object.keys(before?.labels ?? {}).map((key) => [key, null]));
  return { metadata: { labels: { ...dropped, ...labels } }, spec: { taints: [...others, ...taints] } };
}
