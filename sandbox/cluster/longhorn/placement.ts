import type { ReplicaObject } from "../kube/longhorn";

/** A disk that takes new replicas. */
export interface Slot {
  node: string;
  diskID: string;
  /** Bytes that can still be promised to replicas. */
  room: number;
}

/** The facts about a replica that decide whether it is kept. */
export interface Copy {
  name: string;
  node: string;
  state: "healthy" | "rebuilding" | "failed";
  /** Its node or disk asks for eviction. */
  evicting: boolean;
  /** It failed longer ago than its volume's `staleReplicaTimeout`. */
  stale?: boolean;
}

export const isHealthy = ({ spec }: ReplicaObject) => spec.healthyAt !== "" && spec.failedAt === "";

/** Up to `count` of the roomiest disks that fit a replica, each on a node of its own. */
export function pickSlots(slots: readonly Slot[], size: number, count: number, avoid: readonly string[] = []): Slot[] {
  const picked: Slot[] = [];
  for (const slot of slots.toSorted((a, b) => b.room - a.room || a.node.localeCompare(b.node))) {
    const nodeIsFree = !avoid.includes(slot.node) && !picked.some(({ node }) => node === slot.node);
    if (picked.length < count && slot.room >= size && nodeIsFree) picked.push(slot);
  }
  return picked;
}

/**
 * The next step towards `wanted` replicas. None goes before its successor is healthy. Of more than are wanted, only one
 * that is being evicted goes, and a failed one stays until it is stale (longhorn-manager, cleanupExtraHealthyReplicas
 * and shouldCleanUpFailedReplica in controller/volume_controller.go).
 */
export function planReplicas(
  { size, wanted, copies }: { size: number; wanted: number; copies: readonly Copy[] },
  slots: readonly Slot[],
): { add: Slot[]; remove: string[] } {
  const healthy = copies.filter(({ state }) => state === "healthy");
  // With nothing to copy from, a new replica would be empty.
  if (copies.length > 0 && healthy.length === 0) return { add: [], remove: [] };

  const staying = copies.filter(({ state, evicting }) => state !== "failed" && !evicting);
  const occupied = copies.map(({ node }) => node);
  const surplus = healthy.filter(({ evicting }) => evicting).slice(0, Math.max(0, healthy.length - wanted));
  const replaced = healthy.length >= wanted ? copies.filter(({ stale }) => stale) : [];
  return {
    add: pickSlots(slots, size, wanted - staying.length, occupied),
    remove: [...surplus, ...replaced].map(({ name }) => name),
  };
}
