import type { Config } from "../config/schema";
import { planNetwork, type NetworkPlan } from "./network";
import { planGateway, planNodes, type NodePlan, type ServerPlan } from "./nodes";
import type { LiveFleet } from "./project";

export interface BalancersPlan {
  location: string;
  /** Their types. */
  api: string;
  web: string;
}

export interface FleetPlan {
  name: string;
  network: NetworkPlan;
  nodes: NodePlan[];
  gateway?: ServerPlan;
  balancers: BalancersPlan;
  apiCidrs: string[];
  sshCidrs: string[];
}

export function planFleet(config: Config, live: LiveFleet): FleetPlan {
  const { loadBalancers, controlPlane, access } = config;
  // Balancers stay where they are when the control plane moves, since a new one has a new address.
  const location = loadBalancers.location ?? live.balancerLocation ?? controlPlane.locations[0] ?? "fsn1";
  return {
    name: config.name,
    network: planNetwork(config),
    nodes: planNodes(config),
    gateway: planGateway(config, location),
    balancers: { location, api: loadBalancers.api.type, web: loadBalancers.web.type },
    apiCidrs: access.apiCidrs,
    sshCidrs: access.sshCidrs,
  };
}
