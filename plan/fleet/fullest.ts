import type { Config } from "../../config/schema";
import { mostOf } from "../../config/schema/pools";
import { planNodes, type NodePlan } from "./nodes";

/** The nodes that the fleet has with every autoscaled pool at its maximum, and in its first type. */
export function fullestNodes(config: Config): NodePlan[] {
  const pools = Object.entries(config.nodePools).map(
    ([name, pool]) => [name, { ...pool, count: mostOf(pool) }] as const,
  );
  return planNodes({ ...config, nodePools: Object.fromEntries(pools) });
}
