import * as ipaddr from "ipaddr.js";
import type { Config } from "../../config/schema";
import { ZONES } from "../../config/schema/fleet";
import { prefixOf } from "../../config/values/addresses";

export interface NetworkPlan {
  zone: string;
  cidr: string;
  podCidr: string;
  serviceCidr: string;
  /** Holds the fixed addresses below. */
  infrastructureSubnet: string;
  /** Hetzner assigns the addresses in this one. */
  nodesSubnet: string;
  apiAddress: string;
  webAddress: string;
  gatewayAddress: string;
  clusterDns: string;
}

export function addressAt(cidr: string, offset: number): string {
  const bytes = Buffer.from(ipaddr.parseCIDR(cidr)[0].toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() + offset);
  return ipaddr.fromByteArray([...bytes]).toString();
}

/** The network's first two /24s, or its halves if it is one itself. The rest stays free for the user. */
export function planNetwork({ network, controlPlane }: Pick<Config, "network" | "controlPlane">): NetworkPlan {
  const prefix = Math.max(24, prefixOf(network.cidr) + 1);
  const { cidr, podCidr, serviceCidr } = network;
  return {
    cidr,
    podCidr,
    serviceCidr,
    zone: ZONES[controlPlane.locations[0] ?? "fsn1"],
    infrastructureSubnet: `${addressAt(network.cidr, 0)}/${prefix}`,
    nodesSubnet: `${addressAt(network.cidr, 2 ** (32 - prefix))}/${prefix}`,
    apiAddress: addressAt(network.cidr, 10),
    webAddress: addressAt(network.cidr, 11),
    gatewayAddress: addressAt(network.cidr, 12),
    clusterDns: addressAt(network.serviceCidr, 10),
  };
}

/** Every address from which a node itself may reach a pod: flannel gives it the first of its /24, which no pod gets. */
export function hostRanges({ nodesSubnet, podCidr }: NetworkPlan): string[] {
  const slices = Array.from({ length: 2 ** (24 - prefixOf(podCidr)) }, (_, i) => addressAt(podCidr, i * 256));
  // A /31, since traffic to a pod on the same node leaves from the bridge's address, the second.
  return [nodesSubnet, ...slices.map((first) => `${first}/31`)];
}
