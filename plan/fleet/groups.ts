/** The autoscaler's node groups. A group has one server type and one location, so a pool can be several. */
import { z } from "zod";
import type { Config } from "../../config/schema";
import { autoscaledPools, type AutoscaledPool, type PoolConfig } from "../../config/schema/pools";
import type { Taint } from "../../config/values/scheduling";
import { fingerprint } from "./nodes";

/** A host name has 63 characters. The autoscaler adds 17 to a group's name, and we add 6 to this part of it. */
const NAME_ROOM = 40;

export interface GroupPlan {
  /** It is unique in the Hetzner project, and its servers' names begin with it. Other hardware is another group. */
  name: string;
  /** The config keys that describe its servers and that set their type, for messages. */
  key: string;
  typeKey: string;
  pool: string;
  serverType: string;
  image: string;
  location: string;
  /** Whether it grows only while the pool's first type cannot. */
  fallback: boolean;
  /** Its location's share of the pool's limits. */
  min: number;
  max: number;
  labels: Record<string, string>;
  taints: Taint[];
  private: boolean;
}

function planPool(fleet: string, pool: AutoscaledPool): GroupPlan[] {
  const { name, key, image, generation, locations, labels, taints, autoscale } = pool;
  // As with the slots of any pool, the locations take the nodes in turn.
  const share = (count: number, location: string) =>
    Array.from({ length: count }, (_, i) => locations[i % locations.length]).filter((one) => one === location).length;
  const types = [pool.serverType, ...(autoscale.fallbackType ? [autoscale.fallbackType] : [])];
  return types.flatMap((serverType, rank) =>
    [...new Set(locations.slice(0, autoscale.max))].map((location) => {
      const hash = fingerprint(`${fleet} ${name}`, { serverType, image, location, generation });
      const fallback = rank > 0;
      return {
        name: `${`${fleet}-${name}`.slice(0, NAME_ROOM)}-${hash}`,
        key,
        typeKey: `${key}.${fallback ? "autoscale.fallbackType" : "serverType"}`,
        pool: name,
        serverType,
        image,
        location,
        fallback,
        min: fallback ? 0 : share(autoscale.min, location),
        max: share(autoscale.max, location),
        labels,
        taints,
        private: pool.private,
      };
    }),
  );
}

export const planGroups = (config: PoolConfig & Pick<Config, "name">): GroupPlan[] =>
  autoscaledPools(config).flatMap((pool) => planPool(config.name, pool));

/** How many servers the groups can have together. A fallback only stands in for its pool's first type. */
export const mostServers = (groups: GroupPlan[]): number =>
  groups.reduce((sum, { max, fallback }) => sum + (fallback ? 0 : max), 0);

/** The stack output `autoscaled`, which lists such pools. Their nodes are not in the output `nodes`. */
export const autoscaledOutput = z.array(
  z.object({ pool: z.string(), min: z.number(), max: z.number(), groups: z.array(z.string()) }),
);
export type AutoscaledOutput = z.output<typeof autoscaledOutput>;

export function describeGroups(groups: GroupPlan[]): AutoscaledOutput {
  return [...new Set(groups.map(({ pool }) => pool))].map((pool) => {
    const own = groups.filter((group) => group.pool === pool);
    const min = own.reduce((sum, group) => sum + group.min, 0);
    return { pool, min, max: mostServers(own), groups: own.map(({ name }) => name) };
  });
}
