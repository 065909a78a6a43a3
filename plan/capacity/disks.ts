/** Whether volumes fit the disks. Each replica of a volume needs a node of its own. All sizes are in GiB. */
import type { Config } from "../../config/schema";
import { AGENTS } from "../../config/schema/pools";
import type { Problem } from "../../config/values/problems";
import type { NodePlan } from "../fleet/nodes";
import type { Catalog } from "../fleet/project";
import type { Footprint } from "../services/add-on";
import { isOnCsi } from "../services/csi";
import { deployed, type StoragePlan } from "../services/workloads";
import { sum } from "./packing";
import { diskOn, typed } from "./room";
import { largestFitting } from "./search";

/** What is left on each disk once the volumes are placed, the largest first and on the emptiest. Below 0 is too full. */
export function leftAfter(sizes: number[], disks: number[], replicas: number): number[] {
  let free = disks;
  for (const gib of sizes.toSorted((a, b) => b - a)) {
    free = free.toSorted((a, b) => b - a).map((room, i) => (i < replicas ? room - gib : room));
  }
  return free;
}

export function volumesFitting(size: number, disks: number[], replicas: number): number {
  const places = disks.map((room) => Math.max(0, Math.floor(room / size)));
  return largestFitting(sum(places), (count) => sum(places.map((one) => Math.min(one, count))) >= count * replicas);
}

/** ClawManager's claims on Longhorn, by their keys in `storage.volumes`. */
export const longhornClaims = (config: Config) =>
  deployed(config, config.storage.volumes).filter(([name]) => !isOnCsi(config, name));

export const addOnVolumes = (addOns: Footprint[]): number[] => addOns.flatMap(({ volumesGib = [] }) => volumesGib);

/**
 * If the volumes do not fit, names the largest claim and a size for it at which they would. It names the next largest
 * too only if shrinking one claim cannot be enough.
 */
export function volumeProblems(
  config: Config,
  nodes: NodePlan[],
  storage: StoragePlan,
  addOns: Footprint[],
  catalog: Catalog,
): Problem[] {
  const disks = typed(nodes, catalog)
    .filter(({ node }) => node.storage && !(AGENTS.key in node.labels))
    .map(({ node, type }) => diskOn(node, type));
  const claims = longhornClaims(config).sort(([, a], [, b]) => b - a);
  function fitWith(blamed: number, most: number): boolean {
    const sizes = claims.map(([, gib], i) => (i < blamed ? Math.min(gib, most) : gib));
    return leftAfter([...sizes, ...addOnVolumes(addOns)], disks, storage.replicas).every((room) => room >= 0);
  }
  if (fitWith(0, 0)) return [];
  const blamed = claims.findIndex((_, i) => fitWith(i + 1, 1)) + 1 || claims.length;
  const room = largestFitting(claims[0]?.[1] ?? 0, (gib) => fitWith(blamed, gib));
  const fix =
    `which does not fit the fleet: with storage.replicas at ${storage.replicas} there is room for ${room}Gi beside the ` +
    "other volumes; use that size if the stack is new, add storage nodes, or give the pool a larger disk or volume";
  return claims
    .slice(0, blamed)
    .filter(([, gib]) => gib > room)
    .map(([name, gib]) => ({ key: `storage.volumes.${name}`, value: `${gib}Gi`, fix }));
}
