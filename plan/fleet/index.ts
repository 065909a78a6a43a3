import type { Config } from "../../config/schema";
import { withoutOpenList } from "../../config/schema/pools";
import { coverIpv4 } from "../../config/values/addresses";
import type { Route } from "../../config/values/routes";
import { planExtraBalancers, type ExtraBalancerPlan } from "./balancers";
import type { PoolLimits } from "../kubernetes/leaving-limit";
import { planGroups, type GroupPlan } from "./groups";
import { planNetwork, type NetworkPlan } from "./network";
import { planGateway, planNodes, type NodePlan, type ServerPlan } from "./nodes";
import type { LiveFleet } from "./project";
import { secretRegistries } from "./registries";
import { planRoutes } from "./routes";

export interface BalancersPlan {
  location: string;
  /** The types of the API's balancer and of the web balancer, such as lb11. */
  api: string;
  web: string;
  extra: ExtraBalancerPlan[];
}

export interface FleetPlan {
  name: string;
  network: NetworkPlan;
  /** The id of the network that Hetzner has under this name. Nothing is changed unless it is the one in the state. */
  foundNetwork?: string;
  routes: Route[];
  nodes: NodePlan[];
  /** The groups of the autoscaled pools, whose servers Pulumi does not make. */
  groups: GroupPlan[];
  maxUnavailable: PoolLimits;
  gateway?: ServerPlan;
  balancers: BalancersPlan;
  apiCidrs: string[];
  sshCidrs: string[];
  /** The ids of the Hetzner project's certificates, by name. */
  certificates: Record<string, number>;
  /** registries.yaml with its logins. It is a secret, which only `withEncryptedLogins` may pass on. */
  secretRegistries?: string;
}

/** Whether the API's balancer is there and private, so that the kubeconfigs in use name the gateway. */
const isBehindGateway = (live: LiveFleet): boolean => live.balancerLocation !== undefined && live.apiIsPublic === false;

/** The warning for a stack whose API is behind a gateway although its allow-list keeps no one out. */
export function openApiNotice({ apiCidrs }: FleetPlan): string | undefined {
  if (!coverIpv4(apiCidrs)) return undefined;
  return (
    "access.apiCidrs lets everyone in, so the gateway in front of the API keeps no one out, and is a single point of " +
    "failure. It stays because this stack's kubeconfigs name it. To do without it, remove access.apiCidrs, and " +
    "export the kubeconfig again after that `up`."
  );
}

export function planFleet(given: Config, live: LiveFleet): FleetPlan {
  const config = isBehindGateway(live) ? given : withoutOpenList(given);
  const { loadBalancers, controlPlane, access } = config;
  // Balancers stay where they are when the control plane moves, since a new one has a new address.
  const location = loadBalancers.location ?? live.balancerLocation ?? controlPlane.locations[0] ?? "fsn1";
  const network = planNetwork(config);
  const { api, web } = loadBalancers;
  return {
    name: config.name,
    network,
    foundNetwork: live.networkId,
    routes: planRoutes(config, network),
    nodes: planNodes(config),
    groups: planGroups(config),
    maxUnavailable: Object.fromEntries(
      Object.entries(config.nodePools).flatMap(([name, { maxUnavailable }]) =>
        maxUnavailable === undefined ? [] : [[name, maxUnavailable] as const],
      ),
    ),
    gateway: planGateway(config, location, live.servers),
    balancers: { location, api: api.type, web: web.type, extra: planExtraBalancers(config, network) },
    apiCidrs: access.apiCidrs,
    sshCidrs: access.sshCidrs,
    certificates: live.certificates ?? {},
    secretRegistries: secretRegistries(config),
  };
}
