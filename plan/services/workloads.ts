import type { Config, VolumeName, WorkloadName } from "../../config/schema";
import {
  AGENTS,
  allPools,
  countNodes,
  mostNodes,
  platformStorage,
  poolsFor,
  poolsForAgents,
  RUNS_AGENTS,
  type NamedPool,
} from "../../config/schema/pools";
import { eachOf } from "../../config/values";
import { showTaint, type Taint } from "../../config/values/scheduling";
import { LABELS } from "../names/labels";

export interface WorkloadPlan {
  replicas: number;
  cpuMilli: number;
  memoryMib: number;
  cpuLimitMilli: number;
  memoryLimitMib: number;
  /** The pools in which it may run. */
  pools: string[];
  nodeSelector: Record<string, string>;
  tolerates: Taint[];
  /** Set if it could land on an autoscaled node: whether it must keep off those, or keep its node from being removed. */
  autoscaled?: "avoid" | "hold";
}

export interface StoragePlan {
  replicas: number;
  /** How many nodes may hold replicas of the platform's volumes. */
  storageNodes: number;
  volumesGib: Record<VolumeName, number>;
  /** The taints of every pool that holds or mounts volumes. */
  tolerates: Taint[];
}

/** Workloads that hold a single-writer volume, and so are stopped before they are replaced. */
export const SINGLE_WRITERS: WorkloadName[] = ["mysql", "objectStore", "redis", "teamRedis"];
const MOUNTS_VOLUMES: WorkloadName[] = [...SINGLE_WRITERS, "app", "openclaw", "hermes"];
const MOST_REPLICAS: Partial<Record<WorkloadName, number>> = { app: 3, edge: 3 };

export function taintsOf(pools: Pick<NamedPool, "taints">[]): Taint[] {
  return [...new Map(pools.flatMap((pool) => pool.taints).map((taint) => [showTaint(taint), taint])).values()];
}

export function planWorkloads(config: Config): Record<WorkloadName, WorkloadPlan> {
  const all = allPools(config);
  return eachOf(Object.keys(config.workloads) as WorkloadName[], (name): WorkloadPlan => {
    const size: Config["workloads"]["app"] = config.workloads[name];
    const runsAgents = RUNS_AGENTS.includes(name);
    const isApart = runsAgents && all.some(({ agents }) => agents);
    const allowed = runsAgents && !size.pool ? poolsForAgents(all) : poolsFor(all, size.pool);
    // The web balancer has no autoscaled server as a target, and to move a runtime restarts its Lite instances.
    const stance = name === "edge" ? "avoid" : runsAgents ? "hold" : undefined;
    const pools = allowed.filter(({ autoscale }) => !autoscale || stance !== "avoid");
    return {
      replicas: size.replicas ?? Math.min(MOST_REPLICAS[name] ?? 1, runsAgents ? mostNodes(pools) : countNodes(pools)),
      cpuMilli: size.cpu,
      memoryMib: size.memory,
      cpuLimitMilli: size.cpuLimit ?? Math.max(1000, size.cpu * 8),
      memoryLimitMib: size.memoryLimit ?? size.memory * 4,
      pools: pools.map((pool) => pool.name),
      nodeSelector: { ...(size.pool && { [LABELS.pool]: size.pool }), ...(isApart && { [AGENTS.key]: AGENTS.value }) },
      tolerates: size.pool || isApart ? taintsOf(pools) : [],
      ...(stance && allowed.some(({ autoscale }) => autoscale) && { autoscaled: stance }),
    };
  });
}

/** Leaves out what belongs to the built-in object store when the user brings their own. */
export function deployed<Key extends string, T>(config: Config, all: Record<Key, T>): [Key, T][] {
  return (Object.entries(all) as [Key, T][]).filter(([name]) => name !== "objectStore" || !config.objectStorage);
}

export function planStorage(config: Config): StoragePlan {
  const pools = allPools(config);
  const mounting = deployed(config, config.workloads).flatMap(([name, { pool }]) =>
    MOUNTS_VOLUMES.includes(name) ? [pool] : [],
  );
  const storageNodes = countNodes(platformStorage(pools));
  return {
    replicas: config.storage.replicas ?? Math.min(3, storageNodes),
    storageNodes,
    volumesGib: config.storage.volumes,
    tolerates: taintsOf(pools.filter((pool) => pool.storage || pool.agents || mounting.includes(pool.name))),
  };
}
