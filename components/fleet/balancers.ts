import * as hcloud from "@pulumi/hcloud";
import type * as pulumi from "@pulumi/pulumi";
import { LABELS, PORTS } from "../../plan/labels";
import { identity, numericId, track, type FleetScope } from "./scope";

type Listener = Omit<hcloud.LoadBalancerServiceArgs, "loadBalancerId" | "protocol"> & { listenPort: number };

export interface Balancer {
  resource: hcloud.LoadBalancer;
  /** The last of its parts. */
  complete: pulumi.Resource;
}

interface BalancerSpec {
  role: "api" | "web";
  ip: string;
  isPublic: boolean;
  listeners: Listener[];
}

function ping(port: number, tls: boolean): Listener["healthCheck"] {
  return {
    protocol: "http",
    port,
    interval: 3,
    timeout: 2,
    retries: 2,
    http: { path: "/ping", tls, statusCodes: ["200"] },
  };
}

/** A balancer takes one change at a time and the provider does not retry, so each part waits for the one before. */
function createBalancer(scope: FleetScope, subnet: hcloud.NetworkSubnet, spec: BalancerSpec): Balancer {
  const { role, ip, isPublic, listeners } = spec;
  const { parent, plan } = scope;
  const name = `${scope.prefix}-${role}`;
  const resource = new hcloud.LoadBalancer(
    name,
    {
      ...identity(scope, role, { [LABELS.role]: role }),
      loadBalancerType: plan.balancers[role],
      location: plan.balancers.location,
      // Connections to both last for hours.
      algorithm: { type: "least_connections" },
    },
    { parent },
  );
  // The parts hold a fixed address, port or selector, so two versions of one cannot exist together.
  const after = (previous: pulumi.Resource) => ({ parent, dependsOn: previous, deleteBeforeReplace: true });
  const loadBalancerId = numericId(resource);
  let last: pulumi.Resource = new hcloud.LoadBalancerNetwork(
    name,
    { loadBalancerId, subnetId: subnet.id, ip, enablePublicInterface: isPublic },
    after(resource),
  );
  const labelSelector = `${LABELS.cluster}=${plan.name},${LABELS[role]}=true`;
  last = new hcloud.LoadBalancerTarget(
    name,
    { loadBalancerId, type: "label_selector", labelSelector, usePrivateIp: true },
    after(last),
  );
  for (const listener of listeners) {
    const args = { loadBalancerId: resource.id, protocol: "tcp", ...listener };
    const service = new hcloud.LoadBalancerService(`${name}-${listener.listenPort}`, args, after(last));
    last = track(scope, "LoadBalancerService", `${role} ${listener.listenPort}`, service);
  }
  return { resource: track(scope, "LoadBalancer", role, resource), complete: last };
}

export function createBalancers(scope: FleetScope, subnet: hcloud.NetworkSubnet): Record<"api" | "web", Balancer> {
  const { network, gateway } = scope.plan;
  const web = { proxyprotocol: true, healthCheck: ping(PORTS.health, false) };
  return {
    api: createBalancer(scope, subnet, {
      role: "api",
      ip: network.apiAddress,
      // No firewall covers a balancer, so an allow-list needs it private, behind the gateway.
      isPublic: !gateway,
      // /ping is the only health path that k3s serves without credentials.
      listeners: [
        { listenPort: PORTS.api, destinationPort: PORTS.api, proxyprotocol: false, healthCheck: ping(PORTS.api, true) },
      ],
    }),
    web: createBalancer(scope, subnet, {
      role: "web",
      ip: network.webAddress,
      isPublic: true,
      listeners: [
        { listenPort: 80, destinationPort: PORTS.http, ...web },
        { listenPort: 443, destinationPort: PORTS.https, ...web },
      ],
    }),
  };
}
