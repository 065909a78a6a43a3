import * as ipaddr from "ipaddr.js";
import type { Config } from "../../config/schema";
import { ZONES } from "../../config/schema/fleet";
import { contains, overlap, prefixOf } from "../../config/values/addresses";

export interface NetworkPlan {
  zone: string;
  cidr: string;
  podCidr: string;
  serviceCidr: string;
  /** The subnet that holds the fixed addresses of the balancers and the gateway. */
  infrastructureSubnet: string;
  /** The subnet of the nodes, in which Hetzner assigns the addresses. */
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

/** What is left of an IPv4 range without these others, as the fewest ranges. */
export function rangeWithout(range: string, holes: string[]): string[] {
  if (holes.some((hole) => contains(hole, range))) return [];
  if (!holes.some((hole) => overlap(hole, range))) return [range];
  const prefix = prefixOf(range) + 1;
  return [0, 2 ** (32 - prefix)].flatMap((offset) => rangeWithout(`${addressAt(range, offset)}/${prefix}`, holes));
}

/** Uses the network's first two /24s, or its halves if it is a /24 itself. The rest stays free for the user. */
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

/**
 * Every address from which a node itself may reach a pod. Besides its own, flannel gives a node the first address of
 * its /24 of the pod range, which no pod gets.
 */
export function hostRanges({ nodesSubnet, podCidr }: NetworkPlan): string[] {
  const slices = Array.from({ length: 2 ** (24 - prefixOf(podCidr)) }, (_, i) => addressAt(podCidr, i * 256));
  // The /31 takes in the second address too. It is the bridge's, from which traffic to a pod on the same node leaves.
  return [nodesSubnet, ...slices.map((first) => `${first}/31`)];
}
