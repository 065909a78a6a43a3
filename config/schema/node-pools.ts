/** The pools of worker nodes. */
import { z } from "zod";
import { dictionary, flag, integer, section } from "../values";
import { autoscale } from "./autoscale";
import { CONTROL_PLANE, servers } from "./fleet";
import { maxUnavailable } from "./max-unavailable";
import { allPools, POOL_KEYS } from "./pools";
import { rule, type Rule } from "./rule";

const RESERVED_POOLS = [CONTROL_PLANE, "gateway"];

function checkPoolName(name: string): string | undefined {
  if (RESERVED_POOLS.includes(name)) return "a name that clawfleet uses for servers of its own; choose another";
  if (/^[a-z]([a-z0-9-]{0,18}[a-z0-9])?$/.test(name)) return undefined;
  return "but a pool's name goes into host names; use up to 20 lower-case letters, digits and hyphens, a letter first";
}

export const pool = section({
  count: integer(0, 1000).optional().describe("How many nodes the pool has. By default 1."),
  autoscale,
  ...servers,
  storage: flag.optional().describe("Whether its nodes hold volume replicas; by default they do, unless autoscaled."),
  maxUnavailable: maxUnavailable.describe(
    "How many nodes of a pool without storage are updated or removed at once, after one has gone first. By default 1.",
  ),
}).transform(({ count, storage, ...rest }) => ({
  ...rest,
  // The count is that of the servers that Pulumi makes, and an autoscaled pool has none.
  count: count ?? (rest.autoscale ? 0 : 1),
  storage: storage ?? !rest.autoscale,
}));
export type Pool = z.output<typeof pool>;

export const nodePools = dictionary("{ workers: { count: 3 } }, keyed by pool name", checkPoolName, pool).describe(
  "Pools of worker nodes, keyed by name.",
);

const volumesHaveUse = rule([...POOL_KEYS], function* (config) {
  for (const { key, volume, storage, autoscale } of allPools(config)) {
    if (volume === undefined || storage || autoscale) continue;
    const fix = `but only a storage node has a use for one; set ${key}.storage to true, or remove it`;
    yield { key: `${key}.volume`, value: `${volume}Gi`, fix };
  }
});

const dataMovesSingly = rule([...POOL_KEYS], function* (config) {
  for (const { name, key, storage, maxUnavailable = 1 } of allPools(config)) {
    if (maxUnavailable === 1 || !(storage || name === CONTROL_PLANE)) continue;
    const fix =
      name === CONTROL_PLANE
        ? "but etcd needs a majority of these nodes up, and changes its members one at a time; remove it"
        : "but this pool stores volume replicas, and nodes that are out together may hold all of one volume's; " +
          `remove it, or set ${key}.storage to false`;
    yield { key: `${key}.maxUnavailable`, value: maxUnavailable, fix };
  }
});

export const NODE_POOL_RULES: Rule[] = [volumesHaveUse, dataMovesSingly];
