/** What changes on nodes that have joined. */
import * as pulumi from "@pulumi/pulumi";
import { asHostNode, groupHost, hostRevision } from "../../plan/boot/host-files";
import { withEncryptedLogins } from "../../plan/boot/user-data";
import { dnsReplicas } from "../../plan/fleet/cluster-dns";
import { dnsDiffers, driftAt, hostsDiffer } from "../../plan/live/drift";
import { Step } from "../base/step";
import type { ClusterContext } from "./args";

export function scaleDns({ fleet, seen, kubeconfig, prefix, parent }: ClusterContext, founded: pulumi.Resource): void {
  const replicas = dnsReplicas(fleet.plan.nodes);
  const dnsDrift = seen.apply((now) => driftAt(now, (one) => dnsDiffers(one, replicas)));
  const dns = { kubeconfig, replicas, driftAt: dnsDrift };
  new Step("ClusterDns", `${prefix}-dns`, dns, { parent, dependsOn: founded });
}

/** @returns the step, and how to declare the one that follows the autoscaler */
export function updateHosts(context: ClusterContext, founded: pulumi.Resource) {
  const { fleet, trust, host: wanted, seen, kubeconfig, shellImage, timeouts, prefix, parent } = context;
  const { maxUnavailable } = fleet.plan;
  const nodes = fleet.plan.nodes.map(asHostNode);
  // Once encrypted, the logins are no secret, so a preview can go on showing what changes on the hosts.
  const host = fleet.plan.secretRegistries
    ? pulumi.unsecret(trust.bootSecrets.apply(({ agentToken }) => withEncryptedLogins(wanted, fleet.plan, agentToken)))
    : pulumi.output(wanted);
  const planned = host.apply((plan) => ({
    nodes,
    maxUnavailable,
    revisions: nodes.map((node) => hostRevision(plan, node)),
    groups: fleet.plan.groups.map(groupHost).map((group) => ({ ...group, revision: hostRevision(plan, group) })),
  }));
  const { revisions, groups } = planned;
  const common = {
    kubeconfig,
    host: { ...wanted, registries: host.registries },
    nodes,
    ...(Object.keys(maxUnavailable).length > 0 && { maxUnavailable }),
    driftAt: planned.apply((all) => seen.apply((now) => driftAt(now, (one) => hostsDiffer(one, all)))),
    image: shellImage,
    seconds: timeouts.joinSeconds,
  };
  const inputs = { ...common, revisions, ...(fleet.plan.groups.length > 0 && { groups }) };
  const step = new Step("Hosts", `${prefix}-hosts`, inputs, { parent, dependsOn: founded });
  const catchUp = (autoscaler: pulumi.Resource[]): pulumi.Resource =>
    new Step("LateHosts", `${prefix}-late-hosts`, { ...common, groups }, { parent, dependsOn: [step, ...autoscaler] });
  return { step, catchUp };
}
