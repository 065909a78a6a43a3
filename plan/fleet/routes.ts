/** The network's routes: the user's, and the one that leads private nodes to the gateway. */
import type { Config } from "../../config/schema";
import { allPools, mostOf } from "../../config/schema/pools";
import { contains, overlap } from "../../config/values/addresses";
import type { Problem } from "../../config/values/problems";
import { DEFAULT_ROUTE, routesClash, type Route } from "../../config/values/routes";
import { addressAt, type NetworkPlan } from "./network";
import type { LiveFleet } from "./project";

const PUBLIC_GATEWAY = "172.31.1.1";

const privatePool = (config: Config) => allPools(config).find((pool) => pool.private && mostOf(pool) > 0);

/** The routes are sorted by destination, so that their order in config does not matter. */
export function planRoutes(config: Config, network: NetworkPlan): Route[] {
  const nat = { destination: DEFAULT_ROUTE, gateway: network.gatewayAddress, pods: true };
  return [...config.network.routes, ...(privatePool(config) ? [nat] : [])].sort((a, b) =>
    a.destination < b.destination ? -1 : 1,
  );
}

function destinationFix(config: Config, network: NetworkPlan, live: LiveFleet, index: number): string | undefined {
  const { routes } = config.network;
  const destination = routes[index]?.destination ?? "";
  const pool = privatePool(config);
  if (pool && destination === DEFAULT_ROUTE) return `but ${pool.key} is private, and has that route for its NAT`;
  const taken = {
    "the balancers' subnet": network.infrastructureSubnet,
    "the nodes' subnet": network.nodesSubnet,
    "network.podCidr": network.podCidr,
    "network.serviceCidr": network.serviceCidr,
    "every server's public gateway": `${PUBLIC_GATEWAY}/32`,
    ...Object.fromEntries(routes.slice(0, index).map((other, i) => [`network.routes[${i}]`, other.destination])),
  };
  const clash = Object.entries(taken).find(([, range]) => routesClash(destination, range));
  if (clash) return `which overlaps ${clash[0]} (${clash[1]}); narrow it, or choose another range`;
  // Pulumi would add the new route before it removed the old one.
  const old = live.routes?.find((range) => range !== destination && routesClash(destination, range));
  return (
    old && `which overlaps the network's present route to ${old}; remove that in one \`up\`, and add this in the next`
  );
}

function gatewayFix(network: NetworkPlan, gateway: string): string | undefined {
  if (!contains(network.cidr, `${gateway}/32`)) return `but must be a host within network.cidr (${network.cidr})`;
  if ([addressAt(network.cidr, 0), addressAt(network.cidr, 1)].includes(gateway)) {
    return "which Hetzner reserves; use the address of the server that forwards";
  }
  const ours = [network.apiAddress, network.webAddress, network.gatewayAddress].includes(gateway);
  return ours ? "which is clawfleet's own and forwards to no other network; use a server of yours" : undefined;
}

export function* routeProblems(config: Config, network: NetworkPlan, live: LiveFleet): Iterable<Problem> {
  for (const [i, { destination, gateway, pods }] of config.network.routes.entries()) {
    const key = `network.routes[${i}]`;
    const [badRange, badHost] = [destinationFix(config, network, live, i), gatewayFix(network, gateway)];
    if (badRange) yield { key: `${key}.destination`, value: destination, fix: badRange };
    if (badHost) yield { key: `${key}.gateway`, value: gateway, fix: badHost };
    if (pods && overlap(destination, network.cidr)) {
      const fix = "but pods are kept from all of network.cidr; route a range outside it, or remove the key";
      yield { key: `${key}.pods`, value: pods, fix };
    }
  }
}
