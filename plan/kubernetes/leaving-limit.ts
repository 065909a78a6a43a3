/**
 * Carries a pool's `maxUnavailable` to the nodes that leave it, as an annotation. Pulumi gives a delete only the inputs
 * of the last run that still had the node, and the limit that counts is the one in today's config.
 */
import type { V1Node } from "@kubernetes/client-node";
import { unavailableOf, type MaxUnavailable } from "../../config/schema/max-unavailable";
import { LABELS } from "../names/labels";
import { groupOf } from "./autoscaled";
import { nameOf } from "./objects";
import { holdsNoData } from "./quorum";

export const LEAVING_LIMIT = "clawfleet/max-unavailable";

/** By pool, for the pools that set one. */
export type PoolLimits = Record<string, MaxUnavailable>;

export const poolOf = ({ metadata }: V1Node): string => metadata?.labels?.[LABELS.pool] ?? "";

/** How many nodes of its pool may leave at once, this one included. */
export function leavingLimit(node: V1Node): number {
  const limit = Number(node.metadata?.annotations?.[LEAVING_LIMIT]);
  return holdsNoData(node) && limit > 1 ? limit : 1;
}

/**
 * The nodes whose annotation is to change, each with its new value or with null for none. The nodes of a pool that
 * config no longer has keep theirs.
 */
export function limitEdits(live: V1Node[], planned: { name: string; pool: string }[], limits: PoolLimits = {}) {
  const fixed = live.filter((node) => groupOf(node) === undefined);
  const pools = new Set([...planned.map(({ pool }) => pool), ...Object.keys(limits)]);
  return [...pools].flatMap((pool) => {
    const staying = planned.filter((node) => node.pool === pool).map(({ name }) => name);
    const nodes = fixed.filter((node) => poolOf(node) === pool);
    const leaving = nodes.filter((node) => !staying.includes(nameOf(node)));
    return nodes.flatMap((node) => {
      // A pool that shrinks to a few nodes would otherwise lose the rest one by one.
      const size = Math.max(staying.length, leaving.includes(node) ? leaving.length : 0);
      const limit = unavailableOf(Object.hasOwn(limits, pool) ? limits[pool] : undefined, size);
      const value = limit > 1 ? String(limit) : null;
      return (node.metadata?.annotations?.[LEAVING_LIMIT] ?? null) === value ? [] : [{ name: nameOf(node), value }];
    });
  });
}
