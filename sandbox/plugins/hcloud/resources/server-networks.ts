/** A server's inline `networks` and `publicNets`. */
import { isIPv4 } from "node:net";
import { contains } from "../../../hetzner/core/ranges";
import type { Server } from "../../../hetzner/core/types";
import { UNKNOWN, type Props } from "../../protocol/serve";
import { ignoring, type Client } from "../core/client";
import { isProps } from "../core/fields";
import { ATTACH_RETRIES, DETACH_RETRIES, requireSplitId, splitId, unlessEmpty } from "../core/resource";
import { assignIp } from "./primary-ip";

export type Net = { networkId?: number; subnetId?: string; ip?: string; aliasIps?: string[]; macAddress?: string };
export type PublicNet = { ipv4Enabled: boolean; ipv6Enabled: boolean; ipv4?: number; ipv6?: number };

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
    alias_ips: unlessEmpty(net.aliasIps),
  };
  await ignoring(
    client.act(`/servers/${server}`, "attach_to_network", body, ATTACH_RETRIES),
    "server_already_attached",
  );
}

export async function updateNetworks(client: Client, server: Server, wanted: Net[]): Promise<void> {
  const path = `/servers/${server.id}`;
  const missing = new Set(wanted);
  for (const { network, ip, alias_ips } of server.private_net) {
    const net = wanted.find((one) => networkOf(one) === network);
    const subnet = splitId(net?.subnetId ?? "");
    if (!net || (net.ip && net.ip !== ip) || (subnet && !contains(subnet.range, ip))) {
      await client.act(path, "detach_from_network", { network }, DETACH_RETRIES);
      continue;
    }
    missing.delete(net);
    const aliases = net.aliasIps ?? [];
    if (aliases.toSorted().join() !== alias_ips.toSorted().join()) {
      await client.act(path, "change_alias_ips", { network, alias_ips: aliases });
    }
  }
  for (const net of missing) await attach(client, server.id, net);
}

/** Powers the server off and on again, even if no address changes. */
export async function updatePublicNet(
  client: Client,
  server: Server,
  old?: PublicNet,
  want?: PublicNet,
): Promise<void> {
  await client.act(`/servers/${server.id}`, "poweroff");
  for (const type of ["ipv4", "ipv6"] as const) {
    const current = server.public_net[type]?.id;
    const enabled = want?.[`${type}Enabled`] ?? true;
    const [given, wasGiven] = [unlessEmpty(want?.[type]), unlessEmpty(old?.[type])];
    if (enabled && current && (given ? given === current : !wasGiven)) continue;
    if (current) await client.act(`/primary_ips/${current}`, "unassign");
    if (current && !wasGiven) await client.send("DELETE", `/primary_ips/${current}`);
    if (!enabled) continue;
    const fresh = {
      name: `primary_ip-${server.id}-${type}`,
      type,
      auto_delete: true,
      assignee_id: server.id,
      assignee_type: "server",
    };
    await (given
      ? assignIp(client, given, server.id)
      : client.settle(await client.send("POST", "/primary_ips", fresh)));
  }
  await client.act(`/servers/${server.id}`, "poweron");
}
