/** The fleets that a Hetzner project can have today. The planner decides what fits. */
import { ADD_ONS } from "../../components/add-ons";
import { parseConfig } from "../../config/parse";
import { ZONES, type Location } from "../../config/schema/fleet";
import type { Problem } from "../../config/values/problems";
import type { MonthlyCost } from "../../plan/fleet/cost";
import { planNodes } from "../../plan/fleet/nodes";
import type { HetznerProject, ServerType } from "../../plan/fleet/project";
import { stockProblems } from "../../plan/fleet/stock";
import { footprintsOf } from "../../plan/services/add-on";
import { requestProblems, volumeProblems } from "../../plan/services/capacity";
import { planStorage, planWorkloads } from "../../plan/services/workloads";
import { planStack } from "../../plan/stack";
import { alignColumns, indent } from "../shared/table";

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

export class Offers {
  /** @param kept the stack's other settings, which may take room or cost money */
  constructor(
    readonly hetzner: HetznerProject,
    private readonly kept: Settings,
  ) {}

  /** What to write to the stack file for a layout, by dotted key. `undefined` removes the key. */
  settings({ location, workers, serverType, controlType = serverType }: Layout): Settings {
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

  private parse(layout: Layout) {
    const { "storage.replicas": replicas, ...servers } = this.settings(layout);
    const storage = { ...(this.kept.storage as object | undefined), replicas };
    return parseConfig({ ...this.kept, ...servers, storage });
  }

  /** Throws a ConfigError if the planner refuses the stack. */
  plan(layout: Layout) {
    const { config, ruleProblems } = this.parse(layout);
    return { config, cost: planStack(config, this.hetzner, ADD_ONS, ruleProblems).cost };
  }

  /** Only the planner's checks that depend on a type: a whole plan for each one in stock would keep people waiting. */
  layoutProblems(layout: Layout): Problem[] {
    const { config } = this.parse(layout);
    const { catalog } = this.hetzner;
    const nodes = planNodes(config);
    return [
      ...stockProblems(nodes, this.hetzner),
      ...requestProblems(config, nodes, planWorkloads(config), footprintsOf(ADD_ONS, config), catalog),
      ...volumeProblems(config, nodes, planStorage(config), catalog),
    ];
  }

  fits(layout: Layout): boolean {
    return this.layoutProblems(layout).length === 0;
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

export function showCost({ items, total, currency }: MonthlyCost): string[] {
  const row = (label: string, amount: number) => [label, `${amount.toFixed(2)} ${currency}`];
  const rows = items.map((one) => row(`${one.quantity} x ${one.item}`, one.total));
  return alignColumns([...rows, row("Total a month, net of VAT", total)], [1]).map(indent);
}
