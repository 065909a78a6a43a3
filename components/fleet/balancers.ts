import * as hcloud from "@pulumi/hcloud";
import type * as pulumi from "@pulumi/pulumi";
import type { ExtraBalancerPlan } from "../../plan/fleet/balancers";
import { LABELS, PORTS } from "../../plan/names/labels";
import { After } from "../base/after";
import { identity, numericId, track, type FleetScope } from "./scope";

export type Listener = Omit<hcloud.LoadBalancerServiceArgs, "loadBalancerId"> & {
  listenPort: number;
  protocol: string;
};

export interface Balancer {
  resource: hcloud.LoadBalancer;
  /** The last of its parts to be made. To depend on it is to wait for the whole balancer. */
  complete: pulumi.Resource;
}

interface BalancerSpec {
  /** The part of its name that follows the fleet's name. */
  id: string;
  role: "api" | "web" | "extra";
  type: string;
  algorithm: string;
  ip: string;
  isPublic: boolean;
  /** Its targets, keyed by the suffix that their resource names add to the balancer's. */
  targets: ExtraBalancerPlan["targets"];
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
export function createBalancer(scope: FleetScope, subnet: hcloud.NetworkSubnet, spec: BalancerSpec): Balancer {
  const { id, role, ip, isPublic, targets, listeners } = spec;
  const { parent, plan } = scope;
  const name = `${scope.prefix}-${id}`;
  const resource = new hcloud.LoadBalancer(
    name,
    {
      ...identity(scope, id, { [LABELS.role]: role }),
      loadBalancerType: spec.type,
      location: plan.balancers.location,
      algorithm: { type: spec.algorithm },
    },
    { parent, dependsOn: scope.inOwnProject },
  );
  // The parts hold a fixed address, port or selector, so two versions of one cannot exist together.
  const parts: pulumi.Resource[] = [];
  const after = (previous: pulumi.Resource, part: string) => {
    parts.push(previous);
    if (role !== "extra") return { parent, dependsOn: previous, deleteBeforeReplace: true };
    // Any two parts of an extra balancer may be deleted in one run, and only a direct dependency orders their deletes.
    const turn = new After(`${name}.${part}`, { parent, dependsOn: [...parts] });
    return { parent: turn, deleteBeforeReplace: true };
  };
  const loadBalancerId = numericId(resource);
  let last: pulumi.Resource = new hcloud.LoadBalancerNetwork(
    name,
    { loadBalancerId, subnetId: subnet.id, ip, enablePublicInterface: isPublic },
    after(resource, "network"),
  );
  for (const [suffix, target] of Object.entries(targets)) {
    const kind = "ip" in target ? { type: "ip" } : { type: "label_selector", usePrivateIp: true };
    last = new hcloud.LoadBalancerTarget(
      name + suffix,
      { loadBalancerId, ...kind, ...target },
      after(last, suffix.slice(1)),
    );
  }
  for (const listener of listeners) {
    const args = { loadBalancerId: resource.id, ...listener };
    const service = new hcloud.LoadBalancerService(
      `${name}-${listener.listenPort}`,
      args,
      after(last, String(listener.listenPort)),
    );
    last = track(scope, "LoadBalancerService", `${id} ${listener.listenPort}/${listener.protocol}`, service);
  }
  return { resource: track(scope, "LoadBalancer", id, resource), complete: last };
}

export function createBalancers(scope: FleetScope, subnet: hcloud.NetworkSubnet): Record<"api" | "web", Balancer> {
  const { name, network, balancers, apiCidrs } = scope.plan;
  const common = (role: "api" | "web") => ({
    id: role,
    role,
    type: balancers[role],
    targets: { "": { labelSelector: `${LABELS.cluster}=${name},${LABELS[role]}=true` } },
  });
  const web = { protocol: "tcp", proxyprotocol: true, healthCheck: ping(PORTS.health, false) };
  return {
    api: createBalancer(scope, subnet, {
      ...common("api"),
      // A joining server is a target before it has joined etcd. By least connections, its own requests would come back
      // to it.
      algorithm: "round_robin",
      ip: network.apiAddress,
      // No firewall covers a balancer, so an allow-list needs it private, behind the gateway.
      isPublic: apiCidrs.length === 0,
      // /ping is the only health path that k3s serves without credentials.
      listeners: [
        {
          protocol: "tcp",
          listenPort: PORTS.api,
          destinationPort: PORTS.api,
          proxyprotocol: false,
          healthCheck: ping(PORTS.api, true),
        },
      ],
    }),
    web: createBalancer(scope, subnet, {
      ...common("web"),
      // Connections to the site last for hours.
      algorithm: "least_connections",
      ip: network.webAddress,
      isPublic: true,
      listeners: [
        { listenPort: 80, destinationPort: PORTS.http, ...web },
        { listenPort: 443, destinationPort: PORTS.https, ...web },
      ],
    }),
  };
}
