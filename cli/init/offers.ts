/** The fleets that a Hetzner project can have today. The planner decides what fits. */
import { ADD_ONS } from "../../components/add-ons";
import { parseConfig } from "../../config/parse";
import { BALANCER_LIMITS } from "../../config/schema/balancers";
import { ZONES, type Location } from "../../config/schema/fleet";
import { isRecord } from "../../config/values";
import type { Problem } from "../../config/values/problems";
import { volumeProblems } from "../../plan/capacity/disks";
import { balancerFor, demandOf, workspacesFor } from "../../plan/capacity/edit";
import { holds } from "../../plan/capacity/fit";
import { describeCapacity } from "../../plan/capacity/output";
import { capacityProblems } from "../../plan/capacity/problems";
import { requestProblems } from "../../plan/capacity/requests";
import { siteOf } from "../../plan/capacity/site";
import { planFleet } from "../../plan/fleet";
import { planCost, type MonthlyCost } from "../../plan/fleet/cost";
import { fullestNodes } from "../../plan/fleet/fullest";
import { planGroups } from "../../plan/fleet/groups";
import { planNodes } from "../../plan/fleet/nodes";
import type { HetznerProject, ServerType } from "../../plan/fleet/project";
import { stockProblems } from "../../plan/fleet/stock";
import { footprintsOf } from "../../plan/services/add-on";
import { planStorage, planWorkloads } from "../../plan/services/workloads";
import { planStack } from "../../plan/stack";
import { alignColumns, indent } from "../shared/table";
import type { Needs } from "./needs";

export type Settings = Record<string, unknown>;

export interface Layout {
  location: Location;
  /** With none, one server does everything. */
  workers: number;
  /** The type of the servers that run the workloads. */
  serverType: string;
  /** The type of the three control-plane servers that come with workers. @default serverType */
  controlType?: string;
}

export interface Offer extends ServerType {
  price: number;
}

/** `settings` with each dotted key set. */
function withKeys(settings: Settings, changes: Settings): Settings {
  return Object.entries(changes).reduce((all, [dotted, value]) => {
    const [key = "", ...rest] = dotted.split(".");
    const inner = isRecord(all[key]) ? all[key] : {};
    return { ...all, [key]: rest.length > 0 ? withKeys(inner, { [rest.join(".")]: value }) : value };
  }, settings);
}

/** Monitoring is switched on after `init`, and a fleet that was cut to its numbers would then be refused. */
const ROOM_FOR = { monitoring: { webhook: "https://receiver.invalid" } };

export class Offers {
  /** What follows from the numbers, whatever the layout. */
  private readonly sized: Settings;

  /**
   * @param kept the stack's other settings, which may take room or cost money
   * @param needs what the fleet must hold
   */
  constructor(
    readonly hetzner: HetznerProject,
    private readonly kept: Settings,
    readonly needs?: Needs,
  ) {
    const given = Object.entries<number | undefined>({ ...needs }).filter(([, count]) => count !== undefined);
    const numbers = Object.fromEntries(given.map(([key, count]) => [`capacity.${key}`, count]));
    const { config } = parseConfig(withKeys(kept, numbers));
    const workspaces = workspacesFor(config);
    this.sized = {
      ...numbers,
      ...(workspaces > config.storage.volumes.workspaces && { "storage.volumes.workspaces": `${workspaces}Gi` }),
      // It names pools that are being replaced.
      ...(config.app.agentPools.length > 0 && { "app.agentPools": undefined }),
    };
  }

  /** What to write to the stack file for a layout, by dotted key. `undefined` removes the key. */
  settings(layout: Layout): Settings {
    const settings = { ...this.servers(layout), ...this.sized };
    // The smallest balancer takes that many.
    if (layout.workers <= BALANCER_LIMITS.lb11.targets) return settings;
    return { ...settings, "loadBalancers.web.type": balancerFor(parseConfig(withKeys(this.kept, settings)).config) };
  }

  private servers({ location, workers, serverType, controlType = serverType }: Layout): Settings {
    if (workers === 0) {
      const controlPlane = { count: 1, serverType, locations: [location], schedulable: true };
      return { controlPlane, nodePools: undefined, nodes: undefined, "storage.replicas": 1 };
    }
    const stock = this.hetzner.catalog.serverTypes.find(({ name }) => name === controlType)?.stock ?? {};
    const nearby = (Object.keys(ZONES) as Location[]).filter(
      (other) => other !== location && ZONES[other] === ZONES[location] && stock[other] === "available",
    );
    // Of three members in two locations, one location holds the quorum anyway.
    const locations = nearby.length >= 2 ? [location, ...nearby] : [location];
    return {
      controlPlane: { count: 3, serverType: controlType, locations, schedulable: false },
      nodePools: { workers: { count: workers, serverType, locations: [location], storage: true } },
      nodes: undefined,
      "storage.replicas": Math.min(workers, 3),
    };
  }

  private parse(layout: Layout, assumed: Settings = {}) {
    return parseConfig(withKeys({ ...assumed, ...this.kept }, this.settings(layout)));
  }

  /** Throws a ConfigError if the planner refuses the stack. */
  plan(layout: Layout) {
    const { config, ruleProblems } = this.parse(layout);
    const { cost, site } = planStack(config, this.hetzner, ADD_ONS, ruleProblems);
    return { config, cost, capacity: describeCapacity(site, config.capacity) };
  }

  /** Of the servers and balancers, a month. */
  priceOf(layout: Layout): number {
    return planCost(planFleet(this.parse(layout).config, this.hetzner.fleet), this.hetzner.catalog).total;
  }

  private sizeUp(layout: Layout) {
    const { config } = this.parse(layout, this.needs && ROOM_FOR);
    const { catalog } = this.hetzner;
    const [nodes, addOns] = [fullestNodes(config), footprintsOf(ADD_ONS, config)];
    const problems = () => [
      ...stockProblems([...planNodes(config), ...planGroups(config)], this.hetzner),
      ...requestProblems(config, nodes, planWorkloads(config), addOns, catalog),
      ...volumeProblems(config, nodes, planStorage(config), addOns, catalog),
    ];
    return { config, problems, addOns, site: siteOf(config, nodes, addOns, catalog) };
  }

  layoutProblems(layout: Layout): Problem[] {
    const { config, problems, addOns, site } = this.sizeUp(layout);
    return [...problems(), ...capacityProblems(config, site, this.hetzner, addOns)];
  }

  /** Only the planner's checks that depend on a type: a whole plan for each one in stock would keep people waiting. */
  fits(layout: Layout): boolean {
    const { config, problems, site } = this.sizeUp(layout);
    return (!this.needs || holds(site, demandOf(config))) && problems().length === 0;
  }

  holdsDesktop(layout: Layout): boolean {
    return holds(this.sizeUp(layout).site, { liteInstances: 0, desktops: 1 });
  }

  /** The types that can be ordered in a location, the cheapest first. */
  inStock(location: Location): Offer[] {
    const { serverTypes, serverPrices } = this.hetzner.catalog;
    return serverTypes
      .flatMap((type) => {
        const price = serverPrices[type.name]?.[location];
        return price !== undefined && type.stock[location] === "available" ? [{ ...type, price }] : [];
      })
      .sort((a, b) => a.price - b.price);
  }
}

export function showOffers(offers: Offer[], currency: string): string[] {
  const rows = offers.map(({ name, architecture, cores, memoryGb, diskGb, price }) => [
    name,
    architecture,
    `${cores} vCPU`,
    `${memoryGb} GB`,
    `${diskGb} GB disk`,
    `${price.toFixed(2)} ${currency} a month`,
  ]);
  return alignColumns(rows, [2, 3, 4, 5]).map(indent);
}

export function showCost({ items, total, least, currency }: MonthlyCost): string[] {
  const row = (label: string, amount: number) => [label, `${amount.toFixed(2)} ${currency}`];
  const rows = items.map((one) => row(`${one.quantity} x ${one.item}`, one.total));
  const idle = least === undefined ? [] : [row("With the autoscaled pools at their minimum", least)];
  return alignColumns([...rows, row("Total a month, net of VAT", total), ...idle], [1]).map(indent);
}
