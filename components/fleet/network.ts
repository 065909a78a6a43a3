import * as hcloud from "@pulumi/hcloud";
import type * as pulumi from "@pulumi/pulumi";
import { anotherNetwork } from "../../plan/checks/another-project";
import { runError } from "../base/run-error";
import { identity, numericId, track, type FleetScope } from "./scope";

export function createNetwork(scope: FleetScope, protect: boolean) {
  const { prefix, parent, plan } = scope;
  const network = new hcloud.Network(
    `${prefix}-network`,
    { ...identity(scope, "network"), ipRange: plan.network.cidr },
    // Replacing it would cut every node off from the others.
    { parent, protect },
  );
  const part = { parent, deleteBeforeReplace: true };
  const common = { networkId: numericId(network), type: "cloud", networkZone: plan.network.zone };
  // This subnet comes first, because the servers wait for it and their boot takes longer than the balancers do.
  const nodes = new hcloud.NetworkSubnet(`${prefix}-nodes`, { ...common, ipRange: plan.network.nodesSubnet }, part);
  const infrastructure = new hcloud.NetworkSubnet(
    `${prefix}-infrastructure`,
    { ...common, ipRange: plan.network.infrastructureSubnet },
    // A network takes one change at a time, and no two subnets may overlap.
    { ...part, dependsOn: nodes },
  );
  track(scope, "Network", "network", network);
  track(scope, "NetworkSubnet", `network ${plan.network.infrastructureSubnet}`, infrastructure);
  track(scope, "NetworkSubnet", `network ${plan.network.nodesSubnet}`, nodes);
  let last: pulumi.Resource = infrastructure;
  const routes = new Map<string, pulumi.Resource>();
  for (const { destination, gateway } of plan.routes) {
    const args = { networkId: common.networkId, destination, gateway };
    const route = new hcloud.NetworkRoute(`${prefix}-route-${destination}`, args, { ...part, dependsOn: last });
    last = track(scope, "NetworkRoute", `network ${destination} via ${gateway}`, route);
    routes.set(destination, last);
  }
  return { network, infrastructure, nodes, routes };
}

/**
 * Ends the run if Hetzner's network of this name is not the state's. Another project may have a stack of the same name,
 * whose objects would pass for ours by their names and labels.
 */
export function proveProject(network: hcloud.Network, foundId: string): pulumi.Output<pulumi.Resource> {
  return network.id.apply((id) => {
    if (id !== foundId) throw runError(anotherNetwork(foundId, id));
    return network;
  });
}

/** Filters public interfaces only: traffic from the balancers and between nodes is private. */
export function createFirewall(scope: FleetScope, role: string, ports: Record<number, string[]>): hcloud.Firewall {
  const rules = [
    // ICMP is needed for path MTU discovery. It also keeps the list from being empty, which the provider would not
    // send.
    { direction: "in", protocol: "icmp", sourceIps: ["0.0.0.0/0", "::/0"] },
    ...Object.entries(ports)
      .filter(([, sourceIps]) => sourceIps.length > 0)
      .map(([port, sourceIps]) => ({ direction: "in", protocol: "tcp", port, sourceIps })),
  ];
  const args = { ...identity(scope, role), rules };
  const opts = { parent: scope.parent, dependsOn: scope.inOwnProject };
  return track(scope, "Firewall", role, new hcloud.Firewall(`${scope.prefix}-${role}`, args, opts));
}
