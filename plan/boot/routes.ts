/** The files and settings with which a host uses the private network's routes. */
import { contains } from "../../config/values/addresses";
import { addressAt, rangeWithout } from "../fleet/network";
import { file, shipped, type HostFile } from "./cloud-config";
import type { HostPlan } from "./host-files";
import type { HostNode } from "./k3s-config";

/** Hetzner's recursive resolvers. A server learns of them only on its public card. */
const RESOLVERS = ["185.12.64.1", "185.12.64.2"];

/**
 * The resolv.conf for pods. Without it the kubelet would keep three of the host's four resolvers, and two of those are
 * on IPv6, which pods do not have.
 */
export const POD_RESOLVERS = file(
  "/etc/clawfleet/resolv.conf",
  RESOLVERS.map((address) => `nameserver ${address}\n`).join(""),
  "0644",
);

const beyondNetwork = ({ routes, network }: HostPlan) =>
  routes.filter(({ destination }) => !contains(network.cidr, destination));

/** The destinations that a host routes through the private network, spelt as `ip route` prints them. */
function hostRoutes(host: HostPlan, node: HostNode): string[] {
  const ranges = beyondNetwork(host).map(({ destination }) => destination.replace(/\/32$/, ""));
  return node.private ? ["default", ...ranges] : ranges;
}

export function routeSettings(host: HostPlan, node: HostNode): Record<string, string> {
  const routes = hostRoutes(host, node);
  return routes.length > 0 ? { ROUTER: addressAt(host.network.cidr, 1), ROUTES: routes.join(" ") } : {};
}

export function routeFiles(host: HostPlan, node: HostNode): HostFile[] {
  if (hostRoutes(host, node).length === 0) return [];
  const dns = file("/etc/systemd/resolved.conf.d/clawfleet.conf", `[Resolve]\nDNS=${RESOLVERS.join(" ")}\n`, "0644");
  return [
    shipped("/usr/local/sbin", "clawfleet-routes.sh", "0755"),
    shipped("/etc/systemd/system", "clawfleet-routes.service"),
    shipped("/etc/systemd/system", "clawfleet-routes.timer"),
    ...(node.private ? [dns] : []),
  ];
}

/** The ranges that pods may not reach, in the syntax of nftables. */
export function closedRanges(host: HostPlan): string {
  const routed = beyondNetwork(host).flatMap(({ destination, pods }) => (pods ? [] : destination));
  const closed = [host.network.cidr, ...routed].flatMap((range) => rangeWithout(range, host.privateServers));
  return closed.length > 1 ? `{ ${closed.join(", ")} }` : closed.join();
}
