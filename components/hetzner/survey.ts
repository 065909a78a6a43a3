/** Reads what the planner needs to know of the project. */
import { z } from "zod";
import type { HetznerAccess } from "../../config/hetzner";
import { ConfigError, HIDDEN } from "../../config/problems";
import type { Config } from "../../config/schema";
import { LABELS } from "../../plan/labels";
import { objectKey, type Catalog, type LiveFleet, type Project, type ServerType } from "../../plan/project";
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
    volume: z.object({ price_per_gb_month: z.object({ net: z.coerce.number() }) }),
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
const network = labelled.extend({ subnets: z.array(z.object({ ip_range: z.string() })) });
const balancer = labelled.extend({
  services: z.array(z.object({ listen_port: z.number() })),
  location: z.object({ name: z.string() }),
  public_net: z.object({ enabled: z.boolean(), ipv4 }),
});

async function readCatalog(api: HetznerApi): Promise<Catalog> {
  const [types, reply] = await Promise.all([api.list("server_types", serverType), api.call("GET", "/pricing")]);
  const { currency, server_types, load_balancer_types, primary_ips, volume } = pricing.parse(reply).pricing;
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
    volumePricePerGb: volume.price_per_gb_month.net,
  };
}

const withRole = (fleet: string, role: string): string => `${LABELS.cluster}=${fleet},${LABELS.role}=${role}`;

export async function isFounded(api: HetznerApi, fleet: string): Promise<boolean> {
  return (await api.list("placement_groups", labelled, withRole(fleet, "founded"))).length > 0;
}

const hasRole =
  (role: string) =>
  ({ labels }: z.output<typeof labelled>) =>
    labels[LABELS.role] === role;

function findApiAddress(
  balancers: z.output<typeof balancer>[],
  servers: z.output<typeof server>[],
): string | undefined {
  const open = balancers.filter(hasRole("api")).find(({ public_net }) => public_net.enabled);
  return (open ?? servers.find(hasRole("gateway")))?.public_net.ipv4?.ip ?? undefined;
}

export async function readApiAddress(api: HetznerApi, fleet: string): Promise<string | undefined> {
  const balancers = await api.list("load_balancers", balancer, withRole(fleet, "api"));
  return (
    findApiAddress(balancers, []) ?? findApiAddress([], await api.list("servers", server, withRole(fleet, "gateway")))
  );
}

async function readFleet(api: HetznerApi, fleet: string): Promise<LiveFleet> {
  const ours = `${LABELS.cluster}=${fleet}`;
  const [servers, balancers, groups, networks, firewalls, keys] = await Promise.all([
    api.list("servers", server, ours),
    api.list("load_balancers", balancer, ours),
    api.list("placement_groups", labelled, ours),
    api.list("networks", network, ours),
    api.list("firewalls", labelled, ours),
    api.list("ssh_keys", labelled, ours),
  ]);
  const objects = {
    Server: servers,
    LoadBalancer: balancers,
    PlacementGroup: groups,
    Network: networks,
    Firewall: firewalls,
    SshKey: keys,
    NetworkSubnet: networks.flatMap(({ name, subnets }) =>
      subnets.map(({ ip_range }) => ({ name: `${name} ${ip_range}` })),
    ),
    LoadBalancerService: balancers.flatMap(({ name, services }) =>
      services.map(({ listen_port }) => ({ name: `${name} ${listen_port}` })),
    ),
  };
  return {
    servers: servers.map(({ id, name, labels }) => ({ id, name, labels })),
    objects: Object.entries(objects).flatMap(([kind, all]) => all.map(({ name }) => objectKey(kind, name))),
    founded: groups.some(hasRole("founded")),
    balancerLocation: balancers.find(hasRole("api"))?.location.name,
    apiAddress: findApiAddress(balancers, servers),
  };
}

async function checkZone(api: HetznerApi, zone: string): Promise<void> {
  if (await api.find(`/zones/${zone}`)) return;
  const fix = "but this Hetzner project has no such zone; add it under DNS in the console, or remove dns";
  throw new ConfigError([{ key: "dns.zone", value: zone, fix }]);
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
