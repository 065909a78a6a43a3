import { z } from "zod";
import { locations } from "../core/catalog";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, parse, refuseIfProtected } from "../core/errors";
import { labels } from "../core/labels";
import { changeProtection, idOrName, named, resourceRoutes, shortName, type Routes } from "../core/routes";
import type { Location, Owned, PrimaryIp, Server } from "../core/types";
import { requireOff } from "./server-power";

type Family = PrimaryIp["type"];

const creation = z.object({
  name: shortName,
  labels: labels.optional(),
  type: z.enum(["ipv4", "ipv6"]),
  location: idOrName.optional(),
  datacenter: z.never("has been removed; use location").optional(),
  assignee_id: z.int().nullish(),
  auto_delete: z.boolean().default(false),
});

export function addPrimaryIp(cloud: Cloud, owned: Owned, type: Family, location: Location, auto: boolean): PrimaryIp {
  const ip: PrimaryIp = {
    ...owned,
    type,
    location,
    ip: type === "ipv4" ? cloud.publicIpv4() : `${cloud.addresses.ipv6()}/64`,
    assignee_id: null,
    assignee_type: "unassigned",
    auto_delete: auto,
    blocked: false,
    dns_ptr: [],
    protection: { delete: false },
  };
  cloud.project.primaryIps.set(ip.id, ip);
  return ip;
}

export function assign(primary: PrimaryIp, server: Server): void {
  primary.assignee_id = server.id;
  primary.assignee_type = "server";
  const { id, ip } = primary;
  if (primary.type === "ipv4") server.public_net.ipv4 = { id, ip, blocked: false, dns_ptr: `ip-${id}.invalid` };
  else server.public_net.ipv6 = { id, ip, blocked: false, dns_ptr: [] };
}

export function unassign(primary: PrimaryIp): void {
  primary.assignee_id = null;
  primary.assignee_type = "unassigned";
}

export function requireLocation(primary: PrimaryIp, location: Location): void {
  if (primary.location === location) return;
  throw new ApiError("primary_ip_datacenter_mismatch", `primary IP ${primary.name} is in ${primary.location.name}`);
}

export function primaryIpRoutes(cloud: Cloud): Routes {
  function assignee(id: number, type: Family): Server {
    const server = cloud.referenced("servers", id, "assignee_id");
    requireOff(server);
    if (server.public_net[type]) throw new ApiError(`server_has_${type}`, `the server already has an ${type} address`);
    return server;
  }

  return resourceRoutes(cloud, "primaryIps", {
    name: shortName,
    editable: { auto_delete: z.boolean() },
    filters: ["ip"],
    create(body) {
      const input = parse(creation, body);
      if (!input.location === !input.assignee_id) throw invalid("location", "give either it or assignee_id");
      const server = input.assignee_id ? assignee(input.assignee_id, input.type) : undefined;
      const location = server?.location ?? named(locations, input.location ?? "", "location");
      const ip = addPrimaryIp(cloud, cloud.admit("primaryIps", input), input.type, location, input.auto_delete);
      if (!server) return { primary_ip: ip };
      const subject = { type: "primary_ip", id: ip.id };
      const action = cloud.actions.run("create_primary_ip", subject, { start: () => assign(ip, server) });
      return { primary_ip: ip, action };
    },
    remove(ip) {
      refuseIfProtected(ip);
      if (ip.assignee_id !== null) throw new ApiError("must_be_unassigned", `primary IP ${ip.name} is assigned`);
      cloud.project.primaryIps.delete(ip.id);
      return undefined;
    },
    actions: {
      change_protection: changeProtection,
      assign(ip, body) {
        if (ip.assignee_id !== null) throw new ApiError("primary_ip_already_assigned", `${ip.name} is assigned`);
        const server = assignee(parse(z.object({ assignee_id: z.int() }), body).assignee_id, ip.type);
        requireLocation(ip, server.location);
        return { start: () => assign(ip, server) };
      },
      unassign(ip) {
        if (ip.assignee_id === null) return {};
        const server = cloud.referenced("servers", ip.assignee_id);
        requireOff(server);
        return {
          start() {
            unassign(ip);
            server.public_net[ip.type] = null;
          },
        };
      },
    },
  });
}
