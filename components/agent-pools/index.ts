import * as pulumi from "@pulumi/pulumi";
import { driftAt } from "../../plan/live/drift";
import { separationDiffers } from "../../plan/live/strays";
import type { SeparationPlan } from "../../plan/services/agents";
import { onCluster, type KubernetesCluster } from "../base/cluster";
import { Step } from "../base/step";

export interface AgentPoolsArgs extends SeparationPlan {
  cluster: KubernetesCluster;
}

/**
 * Moves pods and replicas to their side when pools are set aside for agents, or shared again. New ones get there by
 * taints, selectors and tags. It must depend on ClawManager, whose runtimes and users' namespaces have the selectors.
 */
export class AgentPools extends pulumi.ComponentResource {
  constructor(name: string, { cluster, ...plan }: AgentPoolsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:AgentPools", name, {}, onCluster(cluster, opts));
    const drift = cluster.seen.apply((now) => driftAt(now, (one) => separationDiffers(one, plan)));
    // It is there without agent pools too, so that taking back an edit that failed halfway still runs it.
    new Step("Separation", name, { ...plan, kubeconfig: cluster.providerKubeconfig, driftAt: drift }, { parent: this });
    this.registerOutputs({});
  }
}
