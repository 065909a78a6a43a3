/** A server's inline `networks`. */
import { isIPv4 } from "node:net";
import { contains } from "../../../hetzner/core/ranges";
import type { Server } from "../../../hetzner/core/types";
import { UNKNOWN, type Props } from "../../protocol/serve";
import { ignoring, type Client } from "../core/client";
import { isProps } from "../core/fields";
import { ATTACH_RETRIES, DETACH_RETRIES, requireSplitId, splitId, unlessEmpty } from "../core/resource";

export type Net = { networkId?: number; subnetId?: string; ip?: string; aliasIps?: string[]; macAddress?: string };

const networkOf = ({ networkId, subnetId = "" }: Net) => splitId(subnetId)?.network ?? networkId;

export function checkNetworks({ networks }: Props): void {
  const seen = new Set<unknown>();
  for (const { networkId, subnetId, ip } of Array.isArray(networks) ? networks.filter(isProps) : []) {
    if (!networkId && !subnetId) throw new Error("must specify either network_id or subnet_id");
    const subnet = typeof subnetId === "string" ? splitId(subnetId) : undefined;
    if (subnet && typeof ip === "string" && isIPv4(ip) && !contains(subnet.range, ip)) {
      throw new Error(`server IP (${ip}) is outside subnet IP range (${subnet.range})`);
    }
    const network = subnet?.network ?? networkId;
    if (!network || network === UNKNOWN) continue;
    if (seen.has(network))
      throw new Error(`server is only allowed to be attached to each network once: ${Number(network)}`);
    seen.add(network);
  }
}

/** The API does not say which subnet was asked for, so that comes from `known`. */
export const networksOf = (server: Server, known: Net[]): Net[] =>
  server.private_net.map(({ network, ip, alias_ips, mac_address }) => ({
    networkId: network,
    subnetId: known.find((net) => networkOf(net) === network)?.subnetId,
    ip,
    aliasIps: alias_ips,
    macAddress: mac_address,
  }));

export async function attach(client: Client, server: number, net: Net): Promise<void> {
  const body = {
    network: networkOf(net),
    ip: unlessEmpty(net.ip),
    ip_range: net.subnetId ? requireSplitId(net.subnetId).range : undefined,
  };
  await ignoring(
    client.act(`/servers/${server}`, "attach_to_network", body, ATTACH_RETRIES),
    "server_already_attached",
  );
}

export async function updateNetworks(client: Client, server: Server, wanted: Net[]): Promise<void> {
  const path = `/servers/${server.id}`;
  const missing = new Set(wanted);
  for (const { network, ip } of server.private_net) {
    const net = wanted.find((one) => networkOf(one) === network);
    const subnet = splitId(net?.subnetId ?? "");
    if (!net || (net.ip && net.ip !== ip) || (subnet && !contains(subnet.range, ip))) {
      await client.act(path, "detach_from_network", { network }, DETACH_RETRIES);
    } else {
      missing.delete(net);
    }
  }
  for (const net of missing) await attach(client, server.id, net);
}
