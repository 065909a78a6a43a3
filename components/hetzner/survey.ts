/** Reads what the planner needs to know of the project. */
import { z } from "zod";
import type { HetznerAccess } from "../../config/hetzner";
import { ConfigError, HIDDEN } from "../../config/problems";
import type { Config } from "../../config/schema";
import { LABELS } from "../../plan/labels";
import type { Catalog, LiveFleet, Project, ServerType } from "../../plan/project";
import { HetznerApi, HetznerError } from "./api";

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
  }),
});

const serverType = z.object({
  name: z.string(),
  architecture: z.string(),
  cores: z.number(),
  memory: z.number(),
  disk: z.number(),
  locations: z.array(
    z.object({
      name: z.string(),
      available: z.boolean(),
      deprecation: z.object({ unavailable_after: z.string() }).nullish(),
    }),
  ),
});

const labelled = z.object({ id: z.number(), name: z.string(), labels: z.record(z.string(), z.string()) });
const ipv4 = z.object({ ip: z.string().nullish() }).nullish();
const server = labelled.extend({ public_net: z.object({ ipv4 }) });
const balancer = labelled.extend({
  location: z.object({ name: z.string() }),
  public_net: z.object({ enabled: z.boolean(), ipv4 }),
});

async function readCatalog(api: HetznerApi): Promise<Catalog> {
  const [types, reply] = await Promise.all([api.list("server_types", serverType), api.call("GET", "/pricing")]);
  const { currency, server_types, load_balancer_types, primary_ips } = pricing.parse(reply).pricing;
  return {
    serverTypes: types.map(({ name, architecture, cores, memory, disk, locations }) => {
      const stock: ServerType["stock"] = {};
      for (const { name: location, available, deprecation } of locations) {
        const retired = deprecation && Date.parse(deprecation.unavailable_after) / 1000 < api.now;
        stock[location] = retired ? "retired" : available ? "available" : "sold out";
      }
      return { name, architecture, cores, memoryGb: memory, diskGb: disk, stock };
    }),
    currency,
    serverPrices: server_types,
    balancerPrices: load_balancer_types,
    ipv4Prices: primary_ips.find(({ type }) => type === "ipv4")?.prices ?? {},
  };
}

export async function isFounded(api: HetznerApi, fleet: string): Promise<boolean> {
  const markers = await api.list("placement_groups", labelled, `${LABELS.cluster}=${fleet},${LABELS.role}=founded`);
  return markers.length > 0;
}

export async function readFleet(api: HetznerApi, fleet: string): Promise<LiveFleet> {
  const ours = `${LABELS.cluster}=${fleet}`;
  const [servers, [apiBalancer], founded] = await Promise.all([
    api.list("servers", server, ours),
    api.list("load_balancers", balancer, `${ours},${LABELS.role}=api`),
    isFounded(api, fleet),
  ]);
  const gateway = servers.find(({ labels }) => labels[LABELS.role] === "gateway");
  const door = apiBalancer?.public_net.enabled ? apiBalancer : gateway;
  return {
    servers: servers.map(({ id, name, labels }) => ({ id, name, labels })),
    founded,
    balancerLocation: apiBalancer?.location.name,
    apiAddress: door?.public_net.ipv4?.ip ?? undefined,
  };
}

async function checkZone(api: HetznerApi, zone: string): Promise<void> {
  await api.call("GET", `/zones/${zone}`).catch((error: unknown) => {
    if (!(error instanceof HetznerError && error.code === "not_found")) throw error;
    const fix = "but this Hetzner project has no such zone; add it under DNS in the console, or remove dns";
    throw new ConfigError([{ key: "dns.zone", value: zone, fix }]);
  });
}

export async function surveyProject(
  access: HetznerAccess,
  { name, dns }: Pick<Config, "name" | "dns">,
): Promise<Project> {
  const api = new HetznerApi(access);
  try {
    const [catalog, live] = await Promise.all([
      readCatalog(api),
      readFleet(api, name),
      dns && checkZone(api, dns.zone),
    ]);
    return { catalog, fleet: live, now: api.now };
  } catch (error) {
    if (!(error instanceof HetznerError && error.code === "unauthorized")) throw error;
    const fix = "but Hetzner does not accept it; make a new one and run `pulumi config set --secret hcloud:token`";
    throw new ConfigError([{ key: "hcloud:token", value: HIDDEN, fix }]);
  }
}
