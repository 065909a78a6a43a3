import * as hcloud from "@pulumi/hcloud";
import type * as pulumi from "@pulumi/pulumi";
import type { ExtraBalancerPlan, ListenerPlan } from "../../plan/fleet/balancers";
import { createBalancer, type Balancer, type Listener } from "./balancers";
import { identity, numericId, track, type FleetScope } from "./scope";

function describeListener(
  scope: FleetScope,
  plan: ListenerPlan,
  managed: Map<string, pulumi.Output<number>>,
): Listener {
  const { port, protocol, targetPort, proxyProtocol, healthCheck, redirectHttp, stickySessions } = plan;
  const own = managed.get(plan.managedCertificate ?? "");
  // Only a plan made without an account, as `render` makes it, lacks an id.
  const named = plan.certificates.map((name) => scope.plan.certificates[name] ?? 0);
  const http = {
    stickySessions,
    ...(protocol === "https" && { redirectHttp, certificates: own ? [...named, own] : named }),
  };
  return {
    protocol,
    listenPort: port,
    destinationPort: targetPort,
    proxyprotocol: proxyProtocol,
    healthCheck,
    ...(protocol !== "tcp" && { http }),
  };
}

export function createExtraBalancer(
  scope: FleetScope,
  subnet: hcloud.NetworkSubnet,
  plan: ExtraBalancerPlan,
): Balancer {
  const managed = new Map<string, pulumi.Output<number>>();
  for (const [id, domainNames] of Object.entries(plan.managedCertificates)) {
    const args = { ...identity(scope, id), domainNames };
    const certificate = new hcloud.ManagedCertificate(`${scope.prefix}-${id}`, args, {
      parent: scope.parent,
      dependsOn: scope.inOwnProject,
    });
    managed.set(id, numericId(track(scope, "ManagedCertificate", id, certificate)));
  }
  return createBalancer(scope, subnet, {
    id: plan.id,
    role: "extra",
    type: plan.type,
    algorithm: plan.algorithm,
    ip: plan.privateIp,
    isPublic: plan.public,
    // No balancer's name holds a dot, so no two balancers' targets can share a name.
    targets: Object.fromEntries(Object.entries(plan.targets).map(([name, target]) => [`.${name}`, target])),
    listeners: plan.listeners.map((listener) => describeListener(scope, listener, managed)),
  });
}
