/** Finds the hosts that do not run with their planned files. */
import type { V1Node } from "@kubernetes/client-node";
import type { HostNode } from "../boot/k3s-config";
import { groupOf, isInPassing } from "../kubernetes/autoscaled";
import { nameOf } from "../kubernetes/objects";
import { LABELS } from "../names/labels";

/** A node or an autoscaled group, with the revision that its files are to have. */
export type WantedHost = HostNode & { revision: string };

export const revisionOf = (node: V1Node | undefined): string | undefined => node?.metadata?.labels?.[LABELS.revision];

/** The autoscaled nodes that can be updated now. Those of a group that config no longer has are to be removed. */
export function autoscaledHosts(live: V1Node[], groups: WantedHost[] = []): WantedHost[] {
  return groups.flatMap((group) =>
    live
      .filter((node) => groupOf(node) === group.name && !isInPassing(node))
      .map((node) => ({ ...group, name: nameOf(node) })),
  );
}

/** @param unproven the nodes whose last update nobody has seen end */
export function staleHosts<T extends { name: string; revision?: string }>(
  wanted: T[],
  live: V1Node[],
  unproven: string[],
): T[] {
  const nodes = new Map(live.map((node) => [nameOf(node), node]));
  return wanted.filter(({ name, revision }) => revisionOf(nodes.get(name)) !== revision || unproven.includes(name));
}
