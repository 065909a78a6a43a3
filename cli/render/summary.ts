/** A stack file on one screen: its servers, room, cost and problems. */
import type { LoadedPlan } from "../../components/program/load-plan";
import { autoscaledPools } from "../../config/schema/pools";
import { describeCapacity, describeRoom, countOf } from "../../plan/capacity/output";
import type { StackPlan } from "../../plan/stack";
import { describeCost } from "../shared/cost";
import { looseEnds } from "../shared/loose-ends";
import { alignColumns, bulleted, indent } from "../shared/table";

/** A row for each pool, or for each server type where a pool has several. */
function serverRows({ fleet: { nodes, gateway } }: StackPlan): string[][] {
  const rows = new Map<string, { pool: string; serverType: string; locations: string[] }>();
  for (const { pool, serverType, location } of gateway ? [...nodes, gateway] : nodes) {
    const key = `${pool} ${serverType}`;
    rows.set(key, { pool, serverType, locations: [...(rows.get(key)?.locations ?? []), location] });
  }
  return [...rows.values()].map(({ pool, serverType, locations }) => [
    pool,
    `${locations.length} x ${serverType}`,
    [...new Set(locations)].join(", "),
  ]);
}

const autoscaledRows = (config: LoadedPlan["config"]): string[][] =>
  autoscaledPools(config).map(({ name, serverType, locations, autoscale: { min, max, fallbackType } }) => [
    name,
    `${min} to ${max} x ${serverType}${fallbackType ? ` or ${fallbackType}` : ""}`,
    [...new Set(locations.slice(0, max))].join(", "),
  ]);

function fleetLines(plan: StackPlan, config: LoadedPlan["config"]): string[] {
  return [
    ...["", "Servers:", ...alignColumns([...serverRows(plan), ...autoscaledRows(config)]).map(indent)],
    ...["", "Room:", indent(describeRoom(describeCapacity(plan.site, config.capacity)))],
    ...["", "Cost, by recorded prices:", indent(describeCost(plan.cost))],
  ];
}

export function summarise(file: string, { config, plan }: Pick<LoadedPlan, "config" | "plan">, warnings: string[]) {
  const ends = looseEnds({ domain: config.domain, addOns: plan.addOns, hasBackups: config.backups !== undefined });
  return [
    `${file} has no errors, and ${warnings.length > 0 ? countOf(warnings.length, "warning") : "no warnings"}.`,
    ...(plan.kind === "fleet"
      ? fleetLines(plan, config)
      : ["", "It deploys to your own cluster, so it orders no servers. Only a preview can tell whether it fits."]),
    ...bulleted("Warnings:", warnings),
    ...bulleted("Before people rely on it:", ends),
  ].join("\n");
}
