/**
 * Reads what the planner needs to know of the Hetzner project, in at most ten requests unless a server is to be made.
 */
import { z } from "zod";
import type { HetznerAccess } from "../../config/environment/hetzner";
import type { Config } from "../../config/schema";
import { allPools } from "../../config/schema/pools";
import { ConfigError, HIDDEN } from "../../config/values/problems";
import { planFleet } from "../../plan/fleet";
import { objectKey, type HetznerProject, type LiveFleet } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";
import { HetznerApi, HetznerError } from "./api";
import { describeType, readPrices, serverType } from "./catalog";

const labelled = z.object({ id: z.number(), name: z.string(), labels: z.record(z.string(), z.string()) });
const ipv4 = z.object({ ip: z.string().nullish() }).nullish();
const server = labelled.extend({
  server_type: serverType,
  public_net: z.object({ ipv4, firewalls: z.array(z.unknown()).default([]) }),
});
const volume = labelled.extend({ size: z.number() });
const network = labelled.extend({
  subnets: z.array(z.object({ ip_range: z.string() })),
  routes: z.array(z.object({ destination: z.string(), gateway: z.string() })),
});
const balancer = labelled.extend({
  services: z.array(z.object({ listen_port: z.number(), protocol: z.string() })),
  location: z.object({ name: z.string() }),
  public_net: z.object({ enabled: z.boolean(), ipv4 }),
  private_net: z.array(z.object({ ip: z.string() })),
});
type Server = z.output<typeof server>;

/** `init` has no whole config yet. It passes only a name, and gets the whole catalog. */
type Wanted = Config | Pick<Config, "name" | "dns">;

const withRole = (fleet: string, role: string): string => `${LABELS.cluster}=${fleet},${LABELS.role}=${role}`;

export async function isFounded(api: HetznerApi, fleet: string): Promise<boolean> {
  return (await api.list("placement_groups", labelled, withRole(fleet, "founded"))).length > 0;
}

const hasRole =
  (role: string) =>
  ({ labels }: z.output<typeof labelled>) =>
    labels[LABELS.role] === role;

function findApiAddress(balancers: z.output<typeof balancer>[], servers: Server[]): string | undefined {
  const open = balancers.filter(hasRole("api")).find(({ public_net }) => public_net.enabled);
  return (open ?? servers.find(hasRole("gateway")))?.public_net.ipv4?.ip ?? undefined;
}

export async function readApiAddress(api: HetznerApi, fleet: string): Promise<string | undefined> {
  const balancers = await api.list("load_balancers", balancer, withRole(fleet, "api"));
  return (
    findApiAddress(balancers, []) ?? findApiAddress([], await api.list("servers", server, withRole(fleet, "gateway")))
  );
}

const keysOf = (objects: Record<string, { name: string }[]>): string[] =>
  Object.entries(objects).flatMap(([kind, all]) => all.map(({ name }) => objectKey(kind, name)));

async function readFleet(api: HetznerApi, fleet: string, config?: Config): Promise<[LiveFleet, Server[]]> {
  const ours = `${LABELS.cluster}=${fleet}`;
  const hasVolumes = config && allPools(config).some((pool) => pool.volume);
  const hasHttps = Object.values(config?.loadBalancers.extra ?? {}).some(({ listeners }) =>
    listeners.some(({ protocol }) => protocol === "https"),
  );
  const [servers, balancers, groups, networks, volumes, certificates] = await Promise.all([
    api.list("servers", server, ours),
    api.list("load_balancers", balancer, ours),
    api.list("placement_groups", labelled, ours),
    api.list("networks", network, ours),
    hasVolumes ? api.list("volumes", volume, `${ours},${LABELS.volume}`) : [],
    hasHttps ? api.list("certificates", labelled) : [],
  ]);
  const objects = keysOf({
    Server: servers,
    LoadBalancer: balancers,
    PlacementGroup: groups,
    Network: networks,
    Volume: volumes,
    ManagedCertificate: certificates,
    NetworkSubnet: networks.flatMap(({ name, subnets }) =>
      subnets.map(({ ip_range }) => ({ name: `${name} ${ip_range}` })),
    ),
    NetworkRoute: networks.flatMap(({ name, routes }) =>
      routes.map(({ destination, gateway }) => ({ name: `${name} ${destination} via ${gateway}` })),
    ),
    LoadBalancerService: balancers.flatMap(({ name, services }) =>
      services.map(({ listen_port, protocol }) => ({ name: `${name} ${listen_port}/${protocol}` })),
    ),
  });
  const live = {
    servers: servers.map(({ id, name, labels }) => ({ id, name, labels })),
    objects,
    founded: groups.some(hasRole("founded")),
    networkId: networks.find(({ name }) => name === `${fleet}-network`)?.id.toString(),
    balancerLocation: balancers.find(hasRole("api"))?.location.name,
    apiAddress: findApiAddress(balancers, servers),
    apiIsPublic: findApiAddress(balancers, []) !== undefined,
    routes: networks.flatMap(({ routes }) => routes.map(({ destination }) => destination)),
    balancerAddresses: Object.fromEntries(
      balancers.flatMap(({ name, private_net }) => private_net.map(({ ip }) => [ip, name] as const)),
    ),
    volumesGib: Object.fromEntries(volumes.map(({ name, size }) => [name, size])),
    certificates: Object.fromEntries(certificates.map(({ name, id }) => [name, id])),
  };
  return [live, servers];
}

/** Whether every planned server is there, behind its firewall if it is public. */
function isComplete(config: Config, live: LiveFleet, servers: Server[]): boolean {
  const { nodes, groups, gateway } = planFleet(config, live);
  // An autoscaled pool always has servers still to be made.
  if (groups.length > 0) return false;
  return [...nodes, ...(gateway ? [gateway] : [])].every((planned) => {
    const found = servers.find(({ name }) => name === planned.name);
    const isGuarded = !found?.public_net.ipv4 || found.public_net.firewalls.length > 0;
    return found?.server_type.name === planned.serverType && isGuarded;
  });
}

/**
 * Reads the server types, firewalls and SSH keys, which matter only to a server that is still to be made. If the fleet
 * is complete, they are inferred from its servers without a request.
 */
async function readSupplies(api: HetznerApi, fleet: string, complete?: Server[]) {
  if (complete) {
    const named = (...suffixes: string[]) => suffixes.map((suffix) => ({ name: `${fleet}-${suffix}` }));
    const firewalls = named("nodes", ...(complete.some(hasRole("gateway")) ? ["gateway"] : []));
    const types = new Map(complete.map(({ server_type }) => [server_type.name, server_type]));
    return { types: [...types.values()], objects: keysOf({ Firewall: firewalls, SshKey: named("placeholder") }) };
  }
  const ours = `${LABELS.cluster}=${fleet}`;
  const [types, firewalls, keys] = await Promise.all([
    api.list("server_types", serverType),
    api.list("firewalls", labelled, ours),
    api.list("ssh_keys", labelled, ours),
  ]);
  return { types, objects: keysOf({ Firewall: firewalls, SshKey: keys }) };
}

async function checkZone(api: HetznerApi, zone: string): Promise<void> {
  if (await api.find(`/zones/${zone}`)) return;
  const fix = "but this Hetzner project has no such zone; add it under DNS in the console, or remove dns";
  throw new ConfigError([{ key: "dns.zone", value: zone, fix }]);
}

export async function lookUpProject(access: HetznerAccess, wanted: Wanted): Promise<HetznerProject> {
  const api = new HetznerApi(access);
  const { name, dns } = wanted;
  const config = "nodePools" in wanted ? wanted : undefined;
  try {
    const [prices, [live, servers]] = await Promise.all([
      readPrices(api),
      readFleet(api, name, config),
      dns && checkZone(api, dns.zone),
    ]);
    const complete = config && isComplete(config, live, servers) ? servers : undefined;
    const { types, objects } = await readSupplies(api, name, complete);
    return {
      catalog: { ...prices, serverTypes: types.map((type) => describeType(type, api.now)) },
      fleet: { ...live, objects: [...live.objects, ...objects] },
      now: api.now,
    };
  } catch (error) {
    if (!(error instanceof HetznerError && error.code === "unauthorized")) throw error;
    const fix = "but Hetzner does not accept it; make a new one and run `pulumi config set --secret hcloud:token`";
    throw new ConfigError([{ key: "hcloud:token", value: HIDDEN, fix }]);
  }
}
