/** What changes on nodes that have joined. */
import * as pulumi from "@pulumi/pulumi";
import { asHostNode, hostRevision } from "../../plan/boot/host-files";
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

export function updateHosts(context: ClusterContext, founded: pulumi.Resource): pulumi.Resource {
  const { fleet, trust, host: wanted, seen, kubeconfig, shellImage, timeouts, prefix, parent } = context;
  const nodes = fleet.plan.nodes.map(asHostNode);
  // Once encrypted, the logins are no secret, so a preview can go on showing what changes on the hosts.
  const host = fleet.plan.secretRegistries
    ? pulumi.unsecret(trust.bootSecrets.apply(({ agentToken }) => withEncryptedLogins(wanted, fleet.plan, agentToken)))
    : pulumi.output(wanted);
  const revisions = host.apply((plan) => nodes.map((node) => hostRevision(plan, node)));
  return new Step(
    "Hosts",
    `${prefix}-hosts`,
    {
      kubeconfig,
      host: { ...wanted, registries: host.registries },
      nodes,
      revisions,
      driftAt: revisions.apply((all) => seen.apply((now) => driftAt(now, (one) => hostsDiffer(one, nodes, all)))),
      image: shellImage,
      seconds: timeouts.joinSeconds,
    },
    { parent, dependsOn: founded },
  );
}
