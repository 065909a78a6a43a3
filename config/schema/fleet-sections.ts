import { loadBalancers } from "./balancers";
import { controlPlane, network, nodePools } from "./fleet";
import { k3s } from "./k3s";
import { nodes, reboots } from "./maintenance";
import { registries } from "./registries";

/** The keys that describe servers and what runs directly on them. */
export const FLEET_SECTIONS = { network, controlPlane, nodePools, loadBalancers, nodes, k3s, registries, reboots };
