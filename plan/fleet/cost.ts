import { LABELS } from "../names/labels";
import type { FleetPlan } from ".";
import type { GroupPlan } from "./groups";
import type { Catalog } from "./project";

export interface CostItem {
  item: string;
  quantity: number;
  unitPrice: number;
  total: number;
}

/** The cost net of VAT, at today's list prices, without traffic beyond the included amount. */
export interface MonthlyCost {
  currency: string;
  /** With every autoscaled pool at its maximum, in the dearer of its types. */
  total: number;
  /** With every autoscaled pool at its minimum. It is absent if there is no such pool. */
  least?: number;
  items: CostItem[];
  /** What still runs but has left the price list, and so is missing from the total. */
  unpriced?: string[];
}

const toCents = (amount: number): number => Math.round(amount * 100) / 100;

/** Adds lines to a cost, except for those whose quantity is zero. */
export function withItems(cost: MonthlyCost, items: Omit<CostItem, "total">[]): MonthlyCost {
  const added = items
    .filter(({ quantity }) => quantity > 0)
    .map((line) => ({ ...line, total: toCents(line.quantity * line.unitPrice) }));
  const total = toCents(added.reduce((sum, line) => sum + line.total, cost.total));
  const least = cost.least === undefined ? {} : { least: toCents(cost.least + total - cost.total) };
  return { ...cost, total, ...least, items: [...cost.items, ...added] };
}

/** One line for each autoscaled server and address that there can be, or that there is at least. */
function autoscaledUnits(groups: GroupPlan[], catalog: Catalog, bound: "min" | "max") {
  const priceOf = ({ serverType, location }: GroupPlan) => catalog.serverPrices[serverType]?.[location];
  return groups
    .filter(({ fallback }) => !fallback)
    .flatMap((first) => {
      const { pool, location } = first;
      const second = groups.find((one) => one.fallback && one.pool === pool && one.location === location);
      const dearer = bound === "max" && second && (priceOf(second) ?? 0) > (priceOf(first) ?? 0) ? second : first;
      const units = [
        { item: `${pool}, at most: ${dearer.serverType} in ${location}`, price: priceOf(dearer) },
        ...(first.private
          ? []
          : [{ item: `${pool}, at most: IPv4 address in ${location}`, price: catalog.ipv4Prices[location] }]),
      ];
      return Array.from({ length: first[bound] }, () => units).flat();
    });
}

export function planCost({ nodes, groups, gateway, balancers }: FleetPlan, catalog: Catalog): MonthlyCost {
  const servers = gateway ? [...nodes, gateway] : nodes;
  const { location } = balancers;
  const units = [
    ...servers.map((server) => ({
      item: `${server.pool}: ${server.serverType} in ${server.location}`,
      price: catalog.serverPrices[server.serverType]?.[server.location],
    })),
    ...servers
      .filter((server) => !(LABELS.private in server.serverLabels))
      .map((server) => ({
        item: `IPv4 address in ${server.location}`,
        price: catalog.ipv4Prices[server.location],
      })),
    ...(["api", "web"] as const).map((role) => ({
      item: `${role} balancer: ${balancers[role]} in ${location}`,
      price: catalog.balancerPrices[balancers[role]]?.[location],
    })),
    ...balancers.extra.map(({ name, type }) => ({
      item: `balancer ${name}: ${type} in ${location}`,
      price: catalog.balancerPrices[type]?.[location],
    })),
    ...nodes.flatMap(({ pool, volumeGib }) =>
      volumeGib
        ? { item: `${pool}: volume of ${volumeGib} GB`, price: toCents(volumeGib * catalog.volumePricePerGb) }
        : [],
    ),
  ];
  const items = new Map<string, CostItem>();
  const unpriced = new Set<string>();
  for (const { item, price } of [...units, ...autoscaledUnits(groups, catalog, "max")]) {
    const quantity = (items.get(item)?.quantity ?? 0) + 1;
    if (price === undefined) unpriced.add(item);
    else items.set(item, { item, quantity, unitPrice: price, total: toCents(quantity * price) });
  }
  const least = [...units, ...autoscaledUnits(groups, catalog, "min")].reduce((sum, { price = 0 }) => sum + price, 0);
  return {
    currency: catalog.currency,
    total: toCents([...items.values()].reduce((sum, { total }) => sum + total, 0)),
    ...(groups.length > 0 && { least: toCents(least) }),
    items: [...items.values()],
    ...(unpriced.size > 0 && { unpriced: [...unpriced] }),
  };
}
