import { createHash } from "node:crypto";
import { z } from "zod";
import type { Deprecation, LoadBalancerType, Location, ServerType, SshKey } from "../../hetzner/core/types";
import type { Props } from "../protocol/serve";
import type { Client, Objects, Query } from "./core/client";

const lookupArgs = z
  .strictObject({
    id: z.number(),
    name: z.string(),
    fingerprint: z.string(),
    withSelector: z.string(),
    withArchitecture: z.string(),
    includeDeprecated: z.boolean(),
  })
  .partial();
type Args = z.infer<typeof lookupArgs>;

const idsOf = (items: { id: number }[]) => items.map(({ id }) => String(id));
const listId = (items: { id: number }[]) => createHash("sha1").update(idsOf(items).join("")).digest("hex");
const namesOf = (items: { name: string; description: string }[]) => ({
  names: items.map(({ name }) => name),
  descriptions: items.map(({ description }) => description),
});

const deprecationOf = (deprecation: Deprecation | null) => ({
  isDeprecated: deprecation !== null,
  deprecationAnnounced: deprecation?.announced ?? "",
  unavailableAfter: deprecation?.unavailable_after ?? "",
});

const serverType = (type: ServerType) => ({
  id: type.id,
  name: type.name,
  description: type.description,
  architecture: type.architecture,
  category: type.category,
  cores: type.cores,
  cpuType: type.cpu_type,
  disk: type.disk,
  memory: type.memory,
  storageType: type.storage_type,
  includedTraffic: 0,
  ...deprecationOf(type.deprecation),
  locations: type.locations.map(({ deprecation, ...offer }) => ({ ...offer, ...deprecationOf(deprecation) })),
});

const balancerType = (type: LoadBalancerType) => ({
  id: type.id,
  name: type.name,
  description: type.description,
  maxAssignedCertificates: type.max_assigned_certificates,
  maxConnections: type.max_connections,
  maxServices: type.max_services,
  maxTargets: type.max_targets,
});

const location = ({ network_zone, ...rest }: Location) => ({ ...rest, networkZone: network_zone });

const sshKey = ({ id, name, labels, fingerprint, public_key }: SshKey) => ({
  id,
  name,
  labels,
  fingerprint,
  publicKey: public_key,
});

function missing(noun: string, how: string): never {
  throw new Error(`Resource not found: Resource (${noun.replaceAll("_", " ")}) was not found${how}`);
}

async function one<N extends keyof Objects>(client: Client, noun: N, { id, name, fingerprint }: Args) {
  const query: Query = name ? { name } : { fingerprint };
  const [key, value] = id ? ["id", id] : name ? ["name", name] : ["fingerprint", fingerprint];
  if (!value) throw new Error(`A lookup of a ${noun} needs an id or a name.`);
  return (await (id ? client.find(noun, id) : client.first(noun, query))) ?? missing(noun, `: ${key}="${value}"`);
}

const LOOKUPS: Partial<Record<string, (client: Client, args: Args) => Promise<Props>>> = {
  getServerType: async (client, args) => serverType(await one(client, "server_type", args)),
  getLoadBalancerType: async (client, args) => balancerType(await one(client, "load_balancer_type", args)),
  getLocation: async (client, args) => location(await one(client, "location", args)),
  getSshKey: async (client, args) => sshKey(await one(client, "ssh_key", args)),

  async getServerTypes(client) {
    const all = await client.all("server_type");
    return { id: listId(all), ...namesOf(all), serverTypeIds: idsOf(all), serverTypes: all.map(serverType) };
  },
  async getLoadBalancerTypes(client) {
    const all = await client.all("load_balancer_type");
    return { id: listId(all), loadBalancerTypes: all.map(balancerType) };
  },
  async getLocations(client) {
    const all = await client.all("location");
    return { id: listId(all), ...namesOf(all), locationIds: idsOf(all), locations: all.map(location) };
  },
  async getSshKeys(client, { withSelector }) {
    const all = await client.all("ssh_key", { label_selector: withSelector });
    return { id: idsOf(all).join("-"), sshKeys: all.map(sshKey) };
  },

  async getImage(client, args) {
    const { name, withArchitecture: architecture = "x86", includeDeprecated } = args;
    const image = name
      ? ((await client.first("image", { name, architecture, include_deprecated: includeDeprecated })) ??
        missing("image", ` using name: ${name} Query parameters: architecture=${architecture} name=${name}`))
      : await one(client, "image", args);
    return {
      id: image.id,
      name: image.name,
      type: image.type,
      labels: image.labels,
      created: image.created,
      description: image.description,
      architecture: image.architecture,
      osFlavor: image.os_flavor,
      osVersion: image.os_version,
      rapidDeploy: image.rapid_deploy,
    };
  },
  async getZone(client, args) {
    const key = args.id ?? args.name ?? "";
    const zone = (await client.find("zone", key)) ?? missing("zone", `: ${args.id ? "id" : "name"}="${key}"`);
    const { id, name, labels, mode, registrar, ttl } = zone;
    return {
      ...{ id, name, labels, mode, registrar, ttl },
      authoritativeNameservers: { assigneds: zone.authoritative_nameservers.assigned },
      deleteProtection: zone.protection.delete,
      primaryNameservers: [],
    };
  },
};

export async function lookup(client: Client, token: string, args: Props): Promise<Props> {
  const run = LOOKUPS[token.slice(token.lastIndexOf(":") + 1)];
  if (!run) throw new Error(`The sandbox has no stand-in for ${token}.`);
  const parsed = lookupArgs.safeParse(args);
  if (!parsed.success) throw new Error(`The sandbox's ${token} does not take this: ${z.prettifyError(parsed.error)}`);
  return { ...args, ...(await run(client, parsed.data)) };
}
