import { z } from "zod";
import type { Steps } from "../core/actions";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, parse } from "../core/errors";
import { isIn } from "../core/links";
import { firstHost, freeHost, isHost } from "../core/ranges";
import type { LoadBalancer, Location, Network, Server } from "../core/types";

/** Whether balancers count too is not confirmed. */
const MAX_SERVERS = 100;

export const attachment = z.object({
  network: z.int(),
  ip: z.ipv4().optional(),
  ip_range: z.cidrv4().optional(),
  alias_ips: z.array(z.unknown()).max(0, "is not simulated").optional(),
});

export interface Member {
  type: "server" | "load_balancer";
  ip: string;
}

export function membersOf(cloud: Cloud, network: Network): Member[] {
  const of = (type: Member["type"], { private_net }: Server | LoadBalancer) =>
    private_net.filter((net) => net.network === network.id).map(({ ip }) => ({ type, ip }));
  return [
    ...cloud.all("servers").flatMap((server) => of("server", server)),
    ...cloud.all("loadBalancers").flatMap((balancer) => of("load_balancer", balancer)),
  ];
}

const joiningTo = (cloud: Cloud, { id }: Network) => [...cloud.joining].filter(({ network }) => network === id);

function usedAddresses(cloud: Cloud, network: Network): Set<string> {
  return new Set([
    firstHost(network.ip_range),
    "172.31.1.1",
    ...membersOf(cloud, network).map(({ ip }) => ip),
    ...joiningTo(cloud, network).map(({ ip }) => ip),
  ]);
}

function requireFree(cloud: Cloud, network: Network, ip: string): void {
  if (!usedAddresses(cloud, network).has(ip) && network.subnets.some(({ ip_range }) => isHost(ip_range, ip))) return;
  throw new ApiError("ip_not_available", `${ip} is taken or in no subnet`);
}

/** The address that a new member gets: the one it asks for, or the lowest free one of its subnet or the last. */
export function chooseAddress(
  cloud: Cloud,
  location: Location,
  wanted: z.infer<typeof attachment>,
  type: Member["type"] = "server",
): string {
  const network = cloud.referenced("networks", wanted.network);
  const servers = [...membersOf(cloud, network), ...joiningTo(cloud, network)].filter((one) => one.type === "server");
  if (type === "server" && servers.length >= MAX_SERVERS) {
    throw new ApiError("resource_limit_exceeded", `a network takes ${MAX_SERVERS} servers`);
  }
  const ranges = network.subnets
    .filter((subnet) => subnet.type !== "vswitch" && subnet.network_zone === location.network_zone)
    .map(({ ip_range }) => ip_range)
    .filter((range) => range === (wanted.ip_range ?? range));

  const { ip } = wanted;
  if (ip && ranges.length > 0) {
    requireFree(cloud, network, ip);
    if (!ranges.some((range) => isHost(range, ip))) throw invalid("ip", "is outside ip_range");
    return ip;
  }
  const used = usedAddresses(cloud, network);
  const free = ranges.map((range) => freeHost(range, used)).findLast(Boolean);
  if (!free) throw new ApiError("no_subnet_available", `no subnet in ${location.network_zone} has a free address`);
  return free;
}

/** Holds the address while the action runs, then calls `join`, unless the network has gone meanwhile. */
export function joinSteps(
  cloud: Cloud,
  network: number,
  ip: string,
  join: () => void,
  type: Member["type"] = "server",
): Steps {
  const promise = { network, ip, type };
  return {
    start: () => cloud.joining.add(promise),
    finish() {
      cloud.joining.delete(promise);
      if (cloud.project.networks.has(network)) join();
    },
  };
}

export function leave(cloud: Cloud, member: Server | LoadBalancer, network: number): void {
  const index = member.private_net.findIndex((net) => net.network === network);
  if (index < 0) return;
  member.private_net.splice(index, 1);
  if ("server_type" in member) cloud.announce("server.detached", member);
}

export function detachSteps(cloud: Cloud, member: Server | LoadBalancer, body: unknown): Steps {
  const { network } = parse(z.object({ network: z.int() }), body);
  if (isIn(member, network)) return { finish: () => leave(cloud, member, network) };
  const type = "server_type" in member ? "server" : "load_balancer";
  throw new ApiError(`${type}_not_attached_to_network`, `${member.name} is not in network ${network}`);
}
