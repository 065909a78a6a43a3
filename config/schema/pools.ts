import { coverIpv4 } from "../values/addresses";
import type { Config } from ".";
import { CONTROL_PLANE } from "./fleet";
import type { Pool } from "./node-pools";

/** A node pool, or the control plane seen as one. */
export interface NamedPool extends Pool {
  name: string;
  /** Its place in config, for messages. */
  key: string;
  /** Whether workloads that name no pool may run here. */
  open: boolean;
  /** Whether `app.agentPools` sets it aside for the users' agents. */
  agents: boolean;
}

export type AutoscaledPool = NamedPool & { autoscale: NonNullable<Pool["autoscale"]> };

/** The keys that `allPools` reads. */
export const POOL_KEYS = ["controlPlane", "nodePools", "app"] as const;
export type PoolConfig = Pick<Config, "controlPlane" | "nodePools"> & { app: Pick<Config["app"], "agentPools"> };

/** The taint of an agent pool's nodes. They have a label of the same key and value. */
export const AGENTS = { key: "clawfleet/agents", value: "true", effect: "NoSchedule" };
/** The workloads in which Lite instances run. */
export const RUNS_AGENTS = ["openclaw", "hermes"];

const CONTROL_PLANE_TAINT = { key: "node-role.kubernetes.io/control-plane", value: "true", effect: "NoSchedule" };

const setAside = (pool: Pool) => ({
  agents: true,
  labels: { ...pool.labels, [AGENTS.key]: AGENTS.value },
  taints: [...pool.taints, AGENTS],
});

/** The control plane first, then the pools by name. */
export function allPools(config: PoolConfig): NamedPool[] {
  const { schedulable, ...plane } = config.controlPlane;
  const taints = schedulable ? plane.taints : [...plane.taints, CONTROL_PLANE_TAINT];
  return [
    { ...plane, taints, name: CONTROL_PLANE, key: "controlPlane", agents: false },
    ...Object.entries(config.nodePools)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, pool]) => ({
        ...pool,
        name,
        key: `nodePools.${name}`,
        ...(config.app.agentPools.includes(name) ? setAside(pool) : { agents: false }),
      })),
  ].map((pool) => ({ ...pool, open: pool.taints.every(({ effect }) => effect === "PreferNoSchedule") }));
}

/** The pools in which a workload may run, given the one that it is pinned to. */
export function poolsFor(pools: NamedPool[], pinned: string | undefined): NamedPool[] {
  return pools.filter((pool) => (pinned === undefined ? pool.open : pool.name === pinned));
}

export const agentPools = (config: PoolConfig): NamedPool[] => allPools(config).filter(({ agents }) => agents);

/** The pools in which desktops run, and the runtimes unless they are pinned. */
export function poolsForAgents(pools: NamedPool[]): NamedPool[] {
  const theirs = pools.filter(({ agents }) => agents);
  return theirs.length > 0 ? theirs : poolsFor(pools, undefined);
}

/** The pools that may hold replicas of the platform's volumes. */
export const platformStorage = (pools: NamedPool[]): NamedPool[] =>
  pools.filter(({ storage, agents }) => storage && !agents);

export const autoscaledPools = (config: PoolConfig): AutoscaledPool[] =>
  allPools(config).filter((pool): pool is AutoscaledPool => pool.autoscale !== undefined);

/** How many nodes a pool can come to have. */
export const mostOf = ({ count, autoscale }: Pool): number => autoscale?.max ?? count;
export const sizeKeyOf = ({ key, autoscale }: NamedPool): string => `${key}.${autoscale ? "autoscale.max" : "count"}`;
export const mostNodes = (pools: Pool[]): number => pools.reduce((sum, pool) => sum + mostOf(pool), 0);

/** How many nodes Pulumi makes, which are always there. */
export const countNodes = (pools: NamedPool[]): number => pools.reduce((sum, pool) => sum + pool.count, 0);

/** Drops an allow-list for the API that keeps no one out. Only IPv4 counts, since the API is not reached over IPv6. */
export function withoutOpenList<T extends Pick<Config, "access">>(config: T): T {
  return coverIpv4(config.access.apiCidrs) ? { ...config, access: { ...config.access, apiCidrs: [] } } : config;
}

/** The gateway enforces the API's allow-list, and is the private pools' way out. */
export function needsGateway(config: PoolConfig & Pick<Config, "access">): boolean {
  return config.access.apiCidrs.length > 0 || allPools(config).some((pool) => pool.private && mostOf(pool) > 0);
}
