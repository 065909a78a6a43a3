/** Checks that the workloads and their volumes fit the fleet. */
import type { Config, WorkloadName } from "../../config/schema";
import { allPools, poolsFor } from "../../config/schema/pools";
import { HIDDEN, type Problem } from "../../config/values/problems";
import { showCpu, showMib } from "../../config/values/quantities";
import type { NodePlan } from "../fleet/nodes";
import { findType, type Catalog, type ServerType } from "../fleet/project";
import { keptBack, reservingFlags, type Room } from "../fleet/reservations";
import type { Footprint } from "./add-on";
import { isOnCsi } from "./csi";
import { deployed, SINGLE_WRITERS, type StoragePlan, type WorkloadPlan } from "./workloads";

/** The room for Longhorn's pods on each node. Only its instance manager requests anything, which is 12 % of the CPU. */
const LONGHORN = { cpuShare: 0.12, memoryMib: 512 };
/** CoreDNS and metrics-server, which k3s deploys and which may land on any node. */
const K3S_PODS: Room = { cpuMilli: 200, memoryMib: 140 };
/** The kernel and firmware take a little of the advertised memory. */
const MIB_PER_GB = 1024 * 0.95;
/** Longhorn leaves 30 % of a root disk to the system. */
const VOLUME_GIB_PER_DISK_GB = (1e9 / 2 ** 30) * 0.7;
/** Nothing is reserved on a Hetzner Volume, but ext4 takes a little. */
const USABLE_SHARE_OF_VOLUME = 0.97;

function roomOn(config: Config, node: NodePlan, type: ServerType, addOns: Footprint[]): Room {
  const memoryMib = Math.floor(type.memoryGb * MIB_PER_GB);
  const daemons = addOns.flatMap(({ workloads }) => workloads).filter(({ kind }) => kind === "DaemonSet");
  const taken = [keptBack(config, node.role, memoryMib), K3S_PODS, ...daemons.map(({ requests }) => requests)];
  const total = (resource: keyof Room) => taken.reduce((sum, room) => sum + room[resource], 0);
  return {
    cpuMilli: Math.floor(type.cores * 1000 * (1 - LONGHORN.cpuShare)) - total("cpuMilli"),
    memoryMib: memoryMib - LONGHORN.memoryMib - total("memoryMib"),
  };
}

function typed(nodes: NodePlan[], catalog: Catalog): { node: NodePlan; type: ServerType }[] {
  return nodes.flatMap((node) => {
    const type = findType(catalog, node.serverType);
    return type ? [{ node, type }] : [];
  });
}

/** Takes the requests of the add-ons' Deployments out of `rooms`, and reports those for which none is large enough. */
function placeAddOns(addOns: Footprint[], rooms: Room[]): Problem[] {
  return addOns.flatMap(({ key, workloads }) =>
    workloads.flatMap(({ kind, name, requests: { cpuMilli, memoryMib } }) => {
      // A fleet with no untainted node is already refused by a config rule.
      if (kind === "DaemonSet" || rooms.length === 0) return [];
      const emptiestFirst = rooms.toSorted((a, b) => b.memoryMib - a.memoryMib);
      const room = emptiestFirst.find((one) => one.cpuMilli >= cpuMilli && one.memoryMib >= memoryMib);
      if (room) {
        room.cpuMilli -= cpuMilli;
        room.memoryMib -= memoryMib;
        return [];
      }
      const fix =
        `but its ${name} needs ${showCpu(cpuMilli)} of CPU and ${showMib(memoryMib)} of memory, which no node has left ` +
        "beside the workloads; add a node, or choose a larger serverType";
      return { key, value: HIDDEN, fix };
    }),
  );
}

/** Places pods as the scheduler does, on the emptiest node that has room: pinned ones first, then the largest. */
export function requestProblems(
  config: Config,
  nodes: NodePlan[],
  workloads: Record<WorkloadName, WorkloadPlan>,
  addOns: Footprint[],
  catalog: Catalog,
): Problem[] {
  const open = nodes.filter(({ actions }) => !actions.drain);
  const rooms = typed(open, catalog).map(({ node, type }) => ({ node, ...roomOn(config, node, type, addOns) }));
  const problems = new Map<WorkloadName, Problem>();

  function findRoom(name: WorkloadName, pod: WorkloadPlan, when: string): Room | undefined {
    const allowed = rooms.filter(({ node }) => pod.pools.includes(node.pool)).sort((a, b) => b.memoryMib - a.memoryMib);
    const room = allowed.find(({ cpuMilli, memoryMib }) => cpuMilli >= pod.cpuMilli && memoryMib >= pod.memoryMib);
    const [best] = allowed;
    // A workload that has no nodes at all is already refused by a config rule.
    if (room || problems.has(name) || !nodes.some(({ pool }) => pod.pools.includes(pool))) return room;
    if (!best) {
      const fix = `but every node there is drained, and ${name} would have nowhere to run; undo a drain, or add a node`;
      problems.set(name, { key: `workloads.${name}.pool`, value: pod.pools.join(", "), fix });
      return undefined;
    }
    const [resource, value, left] =
      best.memoryMib < pod.memoryMib
        ? ["memory", showMib(pod.memoryMib), `${Math.max(0, best.memoryMib)}Mi`]
        : ["cpu", showCpu(pod.cpuMilli), `${Math.max(0, best.cpuMilli)}m`];
    const fix =
      `which does not fit the fleet${when}: the emptiest node, a ${best.node.serverType}, has ${left} left; ` +
      `lower the requests${reservingFlags(config).length > 0 ? " or what k3s.kubelet-arg reserves" : ""}, add nodes, or choose a larger ${best.node.typeKey}`;
    problems.set(name, { key: `workloads.${name}.${resource}`, value, fix });
    return undefined;
  }

  const queue = deployed(config, workloads).sort(
    ([, a], [, b]) => a.pools.length - b.pools.length || b.memoryMib - a.memoryMib,
  );
  for (const [name, pod] of queue) {
    for (let replica = 0; replica < pod.replicas; replica++) {
      const room = findRoom(name, pod, "");
      if (!room) break;
      room.cpuMilli -= pod.cpuMilli;
      room.memoryMib -= pod.memoryMib;
    }
  }
  if (problems.size > 0) return [...problems.values()];
  const pools = poolsFor(allPools(config), undefined).map(({ name }) => name);
  const homeless = placeAddOns(
    addOns,
    rooms.filter(({ node }) => pools.includes(node.pool)),
  );
  if (homeless.length > 0) return homeless;
  for (const [name, pod] of queue.filter(([workload]) => !SINGLE_WRITERS.includes(workload))) {
    findRoom(name, pod, " during an update, when one more of its pods runs");
  }
  return [...problems.values()];
}

/** Places each replica of a volume on a disk of its own, the largest volume first. */
function volumesFit(sizes: number[], disks: number[], replicas: number): boolean {
  let free = disks;
  for (const gib of sizes.toSorted((a, b) => b - a)) {
    free = free.toSorted((a, b) => b - a).map((room, i) => (i < replicas ? room - gib : room));
  }
  return free.every((room) => room >= 0);
}

/** The largest size below `tooLarge` that fits, or 0. */
function largestFitting(tooLarge: number, fits: (gib: number) => boolean): number {
  let [low, high] = [0, tooLarge];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * If the volumes do not fit, names the largest claim and a size for it at which they would. It names the next largest
 * too only if shrinking one claim cannot be enough.
 */
export function volumeProblems(config: Config, nodes: NodePlan[], storage: StoragePlan, catalog: Catalog): Problem[] {
  const disks = typed(nodes, catalog)
    .filter(({ node }) => node.storage)
    .map(({ node: { volumeGib }, type }) =>
      Math.floor(volumeGib ? volumeGib * USABLE_SHARE_OF_VOLUME : type.diskGb * VOLUME_GIB_PER_DISK_GB),
    );
  const claims = deployed(config, storage.volumesGib)
    .filter(([name]) => !isOnCsi(config, name))
    .sort(([, a], [, b]) => b - a);
  const fitWith = (blamed: number, most: number): boolean =>
    volumesFit(
      claims.map(([, gib], i) => (i < blamed ? Math.min(gib, most) : gib)),
      disks,
      storage.replicas,
    );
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
