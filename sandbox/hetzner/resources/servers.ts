import { randomBytes } from "node:crypto";
import { z } from "zod";
import { locations } from "../core/catalog";
import type { Cloud } from "../core/cloud";
import { parse, refuseIfProtected } from "../core/errors";
import { labels } from "../core/labels";
import { idOrName, named, resourceRoutes, type Routes } from "../core/routes";
import type { Server } from "../core/types";
import { MAX_FIREWALLS_PER_SERVER, privateOnly } from "./firewalls";
import { chooseAddress } from "./membership";
import { groupWithRoom } from "./placement-groups";
import { addPrimaryIp } from "./primary-ips";
import { MAX_NETWORKS, privateNet, serverActions } from "./server-actions";
import { imageFor, requireInStock, userData } from "./server-offers";
import { noInterface, start } from "./server-power";

const HOST_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/i;
const name = z
  .string()
  .max(253)
  .refine((text) => text.split(".").every((label) => HOST_LABEL.test(label)), "must be a valid hostname");

const creation = z.object({
  name,
  labels: labels.optional(),
  server_type: idOrName,
  image: idOrName,
  location: idOrName.default("fsn1"),
  datacenter: z.never("has been removed; use location").optional(),
  volumes: z.never("is not simulated; attach volumes afterwards").optional(),
  user_data: userData.default(""),
  ssh_keys: z.array(idOrName).default([]),
  firewalls: z
    .array(z.object({ firewall: z.int() }))
    .max(MAX_FIREWALLS_PER_SERVER)
    .default([]),
  networks: z.array(z.int()).max(MAX_NETWORKS).default([]),
  placement_group: z.int().optional(),
  start_after_create: z.boolean().default(true),
  public_net: z
    .object({
      enable_ipv4: z.boolean().default(true),
      enable_ipv6: z.boolean().default(true),
      ipv4: z.null("is not simulated").optional(),
      ipv6: z.null("is not simulated").optional(),
    })
    .prefault({}),
});

/** JSON leaves out what is undefined. */
const view = (server: Server) => ({ ...server, user_data: undefined, authorized_keys: undefined, disks: undefined });

function create(cloud: Cloud, body: unknown): object {
  const input = parse(creation, body);
  const type = named(cloud.serverTypes, input.server_type, "server_type");
  const location = named(locations, input.location, "location");
  const image = imageFor(type, input.image);
  const keys = input.ssh_keys.map((key) => named(cloud.all("sshKeys"), key, "ssh_keys"));
  const firewalls = input.firewalls.map(({ firewall }) => cloud.referenced("firewalls", firewall));
  const group = input.placement_group ? groupWithRoom(cloud, input.placement_group) : null;
  const nets = input.networks.map((network) => ({ network, ip: chooseAddress(cloud, location, { network }) }));
  const addresses = (["ipv4", "ipv6"] as const).filter((family) => input.public_net[`enable_${family}`]);
  if (addresses.length === 0 && firewalls.length > 0) throw privateOnly();
  if (addresses.length + nets.length === 0 && input.start_after_create) throw noInterface();
  const owned = cloud.admit("servers", input);
  cloud.requireRoom("primaryIps", addresses.length);
  requireInStock(type, location);

  const { id } = owned;
  const server: Server = {
    ...owned,
    status: "off",
    server_type: type,
    location,
    image,
    public_net: { ipv4: null, ipv6: null, floating_ips: [], firewalls: [] },
    private_net: nets.map(({ network, ip }) => privateNet(id, network, ip)),
    placement_group: group,
    protection: { delete: false, rebuild: false },
    primary_disk_size: type.disk,
    volumes: [],
    load_balancers: [],
    backup_window: null,
    iso: null,
    locked: false,
    rescue_enabled: false,
    included_traffic: type.prices.find((price) => price.location === location.name)?.included_traffic ?? 0,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
    user_data: input.user_data,
    authorized_keys: keys.map(({ public_key }) => public_key),
  };
  for (const family of addresses) addPrimaryIp(cloud, server, family);
  for (const firewall of firewalls) firewall.applied_to.push({ type: "server", server: { id } });
  cloud.project.servers.set(id, server);

  const subject = { type: "server", id };
  const action = cloud.actions.run("create_server", subject, {
    start: () => (server.status = "initializing"),
    finish: () => (server.status = "off"),
  });
  const next_actions = input.start_after_create
    ? [cloud.actions.run("start_server", subject, { finish: () => start(cloud, server) }, "create_server")]
    : [];
  const root_password = keys.length > 0 ? null : randomBytes(15).toString("base64url");
  return { server: view(server), action, next_actions, root_password };
}

function remove(cloud: Cloud, server: Server): object {
  refuseIfProtected(server);
  const finish = () => {
    const { ipv4, ipv6 } = server.public_net;
    for (const address of [ipv4, ipv6]) if (address) cloud.project.primaryIps.delete(address.id);
    cloud.project.servers.delete(server.id);
    cloud.announce("server.deleted", server);
  };
  return { action: cloud.actions.run("delete_server", { type: "server", id: server.id }, { finish }) };
}

export function serverRoutes(cloud: Cloud): Routes {
  return resourceRoutes(cloud, "servers", {
    name,
    view,
    filters: ["status"],
    create: (body) => create(cloud, body),
    remove: (server) => remove(cloud, server),
    actions: serverActions(cloud),
  });
}
