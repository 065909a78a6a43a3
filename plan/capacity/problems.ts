/** Refuses a fleet that does not hold what `capacity` asks for. */
import type { Config } from "../../config/schema";
import { MAX_SERVERS } from "../../config/schema/fleet";
import { HIDDEN, type Problem } from "../../config/values/problems";
import type { HetznerProject } from "../fleet/project";
import type { Footprint } from "../services/add-on";
import { demandOf, smallestEdit, type Edit } from "./edit";
import { mostHeld, shortagesOf, sparesNode, type Shortage } from "./fit";
import { countOf, sentenceOf } from "./output";
import type { Site } from "./site";

const RESOURCES: Record<Shortage["resource"], string> = {
  cpuMilli: "CPU",
  memoryMib: "memory",
  pods: "room for pods",
  disk: "disk for replicas",
  workspaces: "room in storage.volumes.workspaces",
};

function advice(edit: Edit | undefined, currency: string): string {
  if (!edit) return `no larger pool or server type in stock holds that within ${MAX_SERVERS} servers, so lower it`;
  const settings = sentenceOf(Object.entries(edit.settings).map(([key, value]) => `${key} to ${value}`));
  const amount = `${Math.abs(edit.price).toFixed(2)} ${currency} a month`;
  const price = Math.abs(edit.price) < 0.005 ? "costs nothing" : `${edit.price > 0 ? "adds" : "saves"} ${amount}`;
  return `set ${settings}, which ${price}`;
}

export function capacityProblems(config: Config, site: Site, project: HetznerProject, addOns: Footprint[]): Problem[] {
  if (config.capacity.liteInstances === undefined && config.capacity.desktops === undefined) return [];
  const wanted = demandOf(config);
  const shortages = [...shortagesOf(site, wanted)];
  if (shortages.length === 0) return [];
  const fix = advice(smallestEdit(config, project, addOns), project.catalog.currency);

  const liteHeld = mostHeld(site, (liteInstances) => ({ liteInstances, desktops: 0 }));
  if (shortages.every(({ of }) => of === "platform")) {
    const parts = shortages.map(({ resource }) => (resource === "disk" ? "volumes" : "pods"));
    const reason = `but with one node lost the platform's own ${sentenceOf(parts)} do not fit`;
    return [{ key: "capacity", value: HIDDEN, fix: `${reason}; ${fix}` }];
  }
  const isLite = liteHeld < wanted.liteInstances;
  const key = isLite ? "liteInstances" : "desktops";
  const held = isLite ? liteHeld : mostHeld(site, (desktops) => ({ ...wanted, desktops }));
  const beside = !isLite && wanted.liteInstances > 0 ? ` beside ${countOf(wanted.liteInstances, "Lite instance")}` : "";
  const lacking = shortages.filter(({ of }) => of === "liteInstances" || (of === "desktops" && !isLite));
  const scarce = sentenceOf([...new Set(lacking.map(({ resource }) => RESOURCES[resource]))]);
  const reason = `but ${sparesNode(site) ? "with one node lost " : ""}the fleet holds ${held}${beside}, for lack of ${scarce}`;
  return [{ key: `capacity.${key}`, value: wanted[key], fix: `${reason}; ${fix}` }];
}
