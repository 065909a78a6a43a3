import * as pulumi from "@pulumi/pulumi";
import { nodeServers } from "../../plan/checks/facts";
import { driftAt, memberDiffers } from "../../plan/live/drift";
import { leaversWithoutMember } from "../../plan/live/leavers";
import { LABELS } from "../../plan/names/labels";
import { Step } from "../base/step";
import type { Removals } from "../checks";
import type { Fleet, FleetNode } from "../fleet";
import type { ClusterContext } from "./args";

/** The servers that this run deletes although no Member would take them out of the cluster first. */
export function removalsOf({
  fleet,
  live,
  seen,
  kubeconfig,
  shellImage,
  timeouts,
}: ClusterContext): Removals | undefined {
  const unplanned = nodeServers(live).filter(({ name }) => !fleet.plan.nodes.some((node) => node.name === name));
  if (unplanned.length === 0) return undefined;
  const common = { fleet: fleet.plan.name, shellImage, drainSeconds: timeouts.drainSeconds };
  const leavers = seen.apply((now) =>
    leaversWithoutMember(now, unplanned, controlPlaneOf(fleet))?.map((one) => ({ ...one, ...common })),
  );
  return {
    leavers,
    kubeconfig: leavers.apply((some) => pulumi.output<string | undefined>(some && kubeconfig)),
  };
}

/** The private address of a server that the provider has seen attached and running. */
function startedAt({ resource }: FleetNode): pulumi.Output<string | undefined> {
  return pulumi
    .all([resource.status, resource.networks])
    .apply(([status, networks]) => (status === "running" && networks?.[0]?.macAddress ? networks[0].ip : undefined));
}

const controlPlaneOf = ({ plan }: Fleet): string[] =>
  plan.nodes.filter(({ role }) => role === "server").map(({ name }) => name);

/** One step for each node, which waits for it to join and drains it when it is deleted. */
export function createMembers({ fleet, live, seen, kubeconfig, shellImage, timeouts, prefix, parent }: ClusterContext) {
  const controlPlane = controlPlaneOf(fleet);
  // Private nodes depend on their route to the internet, and so have left before it is deleted.
  const wayOut =
    fleet.gateway && fleet.nodes.some(({ plan }) => plan.private)
      ? new Step(
          "GatewayReady",
          `${prefix}-gateway`,
          { server: fleet.gateway.ref },
          { parent, dependsOn: fleet.defaultRoute },
        )
      : undefined;
  return fleet.nodes.map((node) => {
    const { plan, ref, resource } = node;
    const found = live.servers.find((server) => server.name === plan.name);
    const settings = { labels: plan.labels, taints: plan.taints, ...plan.actions };
    const inputs = {
      fleet: fleet.plan.name,
      server: ref,
      exists: found !== undefined,
      ...(!found && { freshIp: startedAt(node) }),
      ...(found && LABELS.removal in found.labels && { strandedAt: Date.now() }),
      driftAt: seen.apply((now) => driftAt(now, (one) => memberDiffers(one, plan.name, settings))),
      ...settings,
      controlPlane: plan.role === "server" ? controlPlane : [],
      ...(plan.role === "server" && { shellImage }),
      kubeconfig,
      ...timeouts,
    };
    const dependsOn = plan.private ? wayOut : undefined;
    const step = new Step("Member", `${prefix}-${plan.id}`, inputs, { parent, dependsOn }, ["privateIp"]);
    const { pool, role, serverType, location } = plan;
    const addresses = { publicIp: resource.ipv4Address, privateIp: step.output("privateIp") };
    return { step, info: { name: plan.name, pool, role, serverType, location, ...addresses } };
  });
}
