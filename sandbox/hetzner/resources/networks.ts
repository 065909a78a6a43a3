import { z } from "zod";
import { locations } from "../core/catalog";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, notFound, parse, refuseIfProtected } from "../core/errors";
import { labels } from "../core/labels";
import { contains, firstHost, ipv4Range, isPrivate, overlap } from "../core/ranges";
import { changeProtection, resourceRoutes, shortName, type Routes } from "../core/routes";
import type { Network, Subnet } from "../core/types";
import { leave, membersOf } from "./membership";

const MAX_SUBNETS = 50;
const MAX_ROUTES = 100;
const DEFAULT_ROUTE = "0.0.0.0/0";

const subnet = z.object({
  type: z.enum(["cloud", "server", "vswitch"]),
  ip_range: ipv4Range(30),
  network_zone: z.enum(locations.map(({ network_zone }) => network_zone)),
  vswitch_id: z.int().nullable().default(null),
});
const route = z.object({
  destination: ipv4Range(32).refine((range) => range === DEFAULT_ROUTE || isPrivate(range), "must be private"),
  gateway: z.ipv4(),
});
const creation = z.object({
  name: shortName,
  labels: labels.optional(),
  ip_range: ipv4Range(24).refine(isPrivate, "must be private"),
  subnets: z.array(subnet).default([]),
  routes: z.array(route).default([]),
  expose_routes_to_vswitch: z.boolean().default(false),
});

function requireNoOverlap(network: Network, field: string, range: string): void {
  const others = [...network.subnets.map((one) => one.ip_range), ...network.routes.map((one) => one.destination)];
  // A default route covers everything, and clashes only with another.
  const clash = others.find((other) =>
    [other, range].includes(DEFAULT_ROUTE) ? other === range : overlap(other, range),
  );
  if (clash) throw invalid(field, `overlaps ${clash}`);
}

function checkedSubnet(network: Network, input: z.infer<typeof subnet>): Subnet {
  if (network.subnets.length >= MAX_SUBNETS) throw new ApiError("resource_limit_exceeded", "too many subnets");
  if (!contains(network.ip_range, input.ip_range)) throw invalid("ip_range", `is outside ${network.ip_range}`);
  if (network.subnets.some(({ network_zone }) => network_zone !== input.network_zone)) {
    throw invalid("network_zone", "a network stays in one zone");
  }
  requireNoOverlap(network, "ip_range", input.ip_range);
  return { ...input, gateway: firstHost(network.ip_range) };
}

function checkedRoute(network: Network, input: z.infer<typeof route>): z.infer<typeof route> {
  if (network.routes.length >= MAX_ROUTES) throw new ApiError("resource_limit_exceeded", "too many routes");
  if ([firstHost(network.ip_range), "172.31.1.1"].includes(input.gateway)) throw invalid("gateway", "is reserved");
  if (!contains(network.ip_range, input.gateway)) throw invalid("gateway", `is outside ${network.ip_range}`);
  requireNoOverlap(network, "destination", input.destination);
  return input;
}

export function networkRoutes(cloud: Cloud): Routes {
  return resourceRoutes(cloud, "networks", {
    name: shortName,
    create(body) {
      const input = parse(creation, body);
      const network: Network = {
        ...cloud.admit("networks", input),
        ip_range: input.ip_range,
        expose_routes_to_vswitch: input.expose_routes_to_vswitch,
        subnets: [],
        routes: [],
        servers: [],
        load_balancers: [],
        protection: { delete: false },
      };
      for (const one of input.subnets) network.subnets.push(checkedSubnet(network, one));
      for (const one of input.routes) network.routes.push(checkedRoute(network, one));
      cloud.project.networks.set(network.id, network);
      return { network };
    },
    remove(network) {
      refuseIfProtected(network);
      for (const member of [...cloud.all("servers"), ...cloud.all("loadBalancers")]) leave(cloud, member, network.id);
      cloud.project.networks.delete(network.id);
      return undefined;
    },
    actions: {
      change_protection: changeProtection,
      add_subnet(network, body) {
        const added = checkedSubnet(network, parse(subnet, body));
        return { finish: () => network.subnets.push(added) };
      },
      delete_subnet(network, body) {
        const { ip_range } = parse(subnet.pick({ ip_range: true }), body);
        const found = network.subnets.find((one) => one.ip_range === ip_range) ?? notFound("subnet");
        if (membersOf(cloud, network).some(({ ip }) => contains(ip_range, ip))) {
          throw new ApiError("service_error", `subnet ${ip_range} still has members`);
        }
        return { finish: () => (network.subnets = network.subnets.filter((one) => one !== found)) };
      },
      add_route(network, body) {
        const added = checkedRoute(network, parse(route, body));
        return { finish: () => network.routes.push(added) };
      },
      delete_route(network, body) {
        const { destination, gateway } = parse(route, body);
        const found =
          network.routes.find((one) => one.destination === destination && one.gateway === gateway) ?? notFound("route");
        return { finish: () => (network.routes = network.routes.filter((one) => one !== found)) };
      },
    },
  });
}
