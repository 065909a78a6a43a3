/**
 * How many pods of one size are sure to fit. The scheduler spreads small pods over the nodes, and one of them can leave
 * a node just short of room for a desktop. So the count is one that holds wherever the other pods are.
 */
import { eachOf } from "../../config/values";
import type { Room } from "../fleet/reservations";
import type { Space } from "./room";

export interface Host extends Space {
  pool: string;
}

export interface PodSize extends Room {
  /** Where it may run. */
  pools: string[];
}

export interface Pods extends PodSize {
  count: number;
}

export type Resource = keyof Space;
const RESOURCES: Resource[] = ["cpuMilli", "memoryMib", "pods"];

export interface Fit {
  count: number;
  /** What runs out first. */
  limit: Resource;
}

export const sum = (numbers: number[]): number => numbers.reduce((total, one) => total + one, 0);
const amountOf = (pod: Room, resource: Resource): number => (resource === "pods" ? 1 : pod[resource]);
const loadOf = (pods: Pods[], resource: Resource): number =>
  sum(pods.map((one) => one.count * amountOf(one, resource)));

/** So that rounding does not take an exact fit for a miss. */
const EPSILON = 1e-9;

/**
 * The most places that other pods can spoil, with all amounts in units of one place. A node loses its first place to
 * anything above its slack, and one more to each further unit.
 * @param pieces how many pods the load comes in, and so on how many nodes at most
 */
function mostSpoilt(slacks: number[], load: number, pieces: number): number {
  let [most, left] = [0, load - EPSILON];
  for (const [i, slack] of slacks.toSorted((a, b) => a - b).entries()) {
    left -= slack;
    if (left <= 0 || i >= pieces) break;
    most = Math.max(most, i + Math.ceil(left));
  }
  return most;
}

export function surelyFitting(size: PodSize, nodes: Host[], others: Pods[]): Fit {
  const hosts = nodes.filter(({ pool }) => size.pools.includes(pool));
  const rivals = others.filter(({ pools }) => hosts.some(({ pool }) => pools.includes(pool)));
  const units = (amount: number, resource: Resource) => amount / amountOf(size, resource);
  const placesOn = (host: Host, taken?: Space) =>
    Math.max(0, Math.floor(Math.min(...RESOURCES.map((one) => units(host[one] - (taken?.[one] ?? 0), one)))));

  const usable = hosts.map((host) => ({ host, places: placesOn(host) })).filter(({ places }) => places > 0);
  const spoiltBy = (...resources: Resource[]) =>
    mostSpoilt(
      usable.map(({ host, places }) => Math.min(...resources.map((one) => units(host[one], one))) - places),
      sum(rivals.map((pod) => pod.count * Math.max(...resources.map((one) => units(amountOf(pod, one), one))))),
      loadOf(rivals, "pods"),
    );
  // Each of these is a bound, and which is the closer one depends on the pods' shapes.
  const spoilt =
    Math.min(spoiltBy("cpuMilli", "memoryMib"), spoiltBy("cpuMilli") + spoiltBy("memoryMib")) + spoiltBy("pods");
  const withAllOnEach = sum(
    size.pools.flatMap((pool) => {
      const taken = eachOf(RESOURCES, (one) =>
        loadOf(
          rivals.filter(({ pools }) => pools.includes(pool)),
          one,
        ),
      );
      return usable.filter(({ host }) => host.pool === pool).map(({ host }) => placesOn(host, taken));
    }),
  );

  const left = (one: Resource) => units(sum(hosts.map((host) => host[one])) - loadOf(rivals, one), one);
  return {
    count: Math.max(withAllOnEach, sum(usable.map(({ places }) => places)) - spoilt),
    limit: RESOURCES.reduce((scarcest, one) => (left(one) < left(scarcest) ? one : scarcest)),
  };
}

/** Whether all find a place as the scheduler looks for one: on the emptiest node, the pinned and the large ones first. */
export function allFit(pods: Pods[], nodes: Host[]): boolean {
  const free = nodes.map((node) => ({ ...node }));
  for (const pod of pods.toSorted((a, b) => a.pools.length - b.pools.length || b.memoryMib - a.memoryMib)) {
    for (let i = 0; i < pod.count; i++) {
      const host = free
        .filter((node) => pod.pools.includes(node.pool) && RESOURCES.every((one) => node[one] >= amountOf(pod, one)))
        .sort((a, b) => b.memoryMib - a.memoryMib)
        .at(0);
      if (!host) return false;
      for (const one of RESOURCES) host[one] -= amountOf(pod, one);
    }
  }
  return true;
}
