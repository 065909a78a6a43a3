/** Whether the platform's workloads fit the fleet. */
import type { Config, WorkloadName } from "../../config/schema";
import { AGENTS, allPools, poolsFor } from "../../config/schema/pools";
import { HIDDEN, type Problem } from "../../config/values/problems";
import { showCpu, showMib } from "../../config/values/quantities";
import type { NodePlan } from "../fleet/nodes";
import type { Catalog, ServerType } from "../fleet/project";
import { reservingFlags, type Room } from "../fleet/reservations";
import type { Footprint } from "../services/add-on";
import { deployed, SINGLE_WRITERS, type WorkloadPlan } from "../services/workloads";
import { K3S_POD, spaceOn, typed } from "./room";

function roomOn(config: Config, node: NodePlan, type: ServerType, addOns: Footprint[]): Room {
  const { cpuMilli, memoryMib } = spaceOn(config, node, type, addOns);
  // CoreDNS and metrics-server may land on any node outside the agent pools.
  const pods = AGENTS.key in node.labels ? 0 : 2;
  return { cpuMilli: cpuMilli - pods * K3S_POD.cpuMilli, memoryMib: memoryMib - pods * K3S_POD.memoryMib };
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
