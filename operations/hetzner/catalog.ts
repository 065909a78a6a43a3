/** Hetzner's server types and prices. */
import { z } from "zod";
import type { Catalog, ServerType } from "../../plan/fleet/project";
import type { HetznerApi } from "./api";

const prices = z
  .array(z.object({ location: z.string(), price_monthly: z.object({ net: z.coerce.number() }) }))
  .transform((all) => Object.fromEntries(all.map((price) => [price.location, price.price_monthly.net])));
const pricesByName = z
  .array(z.object({ name: z.string(), prices }))
  .transform((all) => Object.fromEntries(all.map((type) => [type.name, type.prices])));
const pricing = z.object({
  pricing: z.object({
    currency: z.string(),
    server_types: pricesByName,
    load_balancer_types: pricesByName,
    primary_ips: z.array(z.object({ type: z.string(), prices })),
    volume: z.object({ price_per_gb_month: z.object({ net: z.coerce.number() }) }),
  }),
});

export const serverType = z.object({
  name: z.string(),
  architecture: z.string(),
  cores: z.number(),
  memory: z.number(),
  disk: z.number(),
  locations: z
    .array(
      z.object({
        name: z.string(),
        // This may be missing where the type is embedded in a server's own description.
        available: z.boolean().optional(),
        deprecation: z.object({ unavailable_after: z.string() }).nullish(),
      }),
    )
    .default([]),
});

/** @param now in seconds since 1970 */
export function describeType(type: z.output<typeof serverType>, now: number): ServerType {
  const { name, architecture, cores, memory, disk, locations } = type;
  const stock: ServerType["stock"] = {};
  for (const { name: location, available, deprecation } of locations) {
    const retired = deprecation && Date.parse(deprecation.unavailable_after) / 1000 < now;
    const supply = available === undefined ? "unknown" : available ? "available" : "sold out";
    stock[location] = retired ? "retired" : supply;
  }
  return { name, architecture, cores, memoryGb: memory, diskGb: disk, stock };
}

export async function readPrices(api: HetznerApi): Promise<Omit<Catalog, "serverTypes">> {
  const reply = pricing.parse(await api.call("GET", "/pricing")).pricing;
  return {
    currency: reply.currency,
    serverPrices: reply.server_types,
    balancerPrices: reply.load_balancer_types,
    ipv4Prices: reply.primary_ips.find(({ type }) => type === "ipv4")?.prices ?? {},
    volumePricePerGb: reply.volume.price_per_gb_month.net,
  };
}
