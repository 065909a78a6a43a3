/** A stack file on one screen: its servers, room, cost and problems. */
import type { LoadedPlan } from "../../components/program/load-plan";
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

function fleetLines(plan: StackPlan, { capacity }: LoadedPlan["config"]): string[] {
  return [
    ...["", "Servers:", ...alignColumns(serverRows(plan)).map(indent)],
    ...["", "Room:", indent(describeRoom(describeCapacity(plan.site, capacity)))],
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
