import type { Resource } from "../core/resource";
import { managedCertificate } from "./certificate";
import { firewall } from "./firewall";
import { loadBalancer, loadBalancerNetwork } from "./load-balancer";
import { loadBalancerService } from "./load-balancer-service";
import { loadBalancerTarget } from "./load-balancer-target";
import { network, networkRoute, networkSubnet } from "./network";
import { placementGroup } from "./placement-group";
import { server } from "./server";
import { sshKey } from "./ssh-key";
import { volume } from "./volume";
import { zoneRrset } from "./zone-rrset";

/** The types that the program declares, and no others. */
const RESOURCES: Partial<Record<string, Pick<Resource, "fields">>> = {
  Firewall: firewall,
  LoadBalancer: loadBalancer,
  LoadBalancerNetwork: loadBalancerNetwork,
  LoadBalancerService: loadBalancerService,
  LoadBalancerTarget: loadBalancerTarget,
  ManagedCertificate: managedCertificate,
  Network: network,
  NetworkRoute: networkRoute,
  NetworkSubnet: networkSubnet,
  PlacementGroup: placementGroup,
  Server: server,
  SshKey: sshKey,
  Volume: volume,
  ZoneRrset: zoneRrset,
};

export function resourceOf(type: string): Resource {
  const resource = RESOURCES[type.slice(type.lastIndexOf(":") + 1)];
  if (!resource)
    throw new Error(`The sandbox has no stand-in for ${type}; CLAWFLEET_PLUGINS can name the real plugin.`);
  // Check holds the inputs to `fields`, which is what each resource's own state type describes.
  return resource as Resource;
}
