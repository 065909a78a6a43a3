// A server's public addresses, which Hetzner calls primary IPs. Here they come and go with their server.
import type { Cloud } from "../core/cloud";
import { list, type Routes } from "../core/routes";
import type { PrimaryIp, Server } from "../core/types";

export function addPrimaryIp(cloud: Cloud, server: Server, type: PrimaryIp["type"]): void {
  const primary: PrimaryIp = {
    ...cloud.identity(`${type}-of-${server.id}`),
    type,
    location: server.location,
    ip: type === "ipv4" ? cloud.publicIpv4() : `${cloud.addresses.ipv6()}/64`,
    assignee_id: server.id,
    assignee_type: "server",
    auto_delete: true,
    blocked: false,
    dns_ptr: [],
    protection: { delete: false },
  };
  const { id, ip } = primary;
  cloud.project.primaryIps.set(id, primary);
  if (type === "ipv4") server.public_net.ipv4 = { id, ip, blocked: false, dns_ptr: `ip-${id}.invalid` };
  else server.public_net.ipv6 = { id, ip, blocked: false, dns_ptr: [] };
}

export const primaryIpRoutes = (cloud: Cloud): Routes => ({
  "GET /primary_ips": ({ query }) => list("primary_ips", cloud.all("primaryIps"), query, ["name", "ip"]),
});
