import * as pulumi from "@pulumi/pulumi";
import type { HetznerAccess } from "../../../config/environment/hetzner";
import type { Config } from "../../../config/schema";
import type { BootPlan } from "../../../plan/boot/user-data";
import { driftAt } from "../../../plan/live/drift";
import { groupsDiffer } from "../../../plan/live/groups";
import { AUTOSCALER } from "../../../plan/names/autoscaler";
import { Step } from "../../base/step";
import type { Cluster } from "../../cluster";
import { Scope } from "../../kubernetes/scope";
import { createFallback } from "./fallback";
import { createPod } from "./pod";
import { clusterConfig, hasFallback } from "./settings";

export interface AutoscalerArgs {
  config: Config;
  boot: BootPlan;
  cluster: Cluster;
  hetzner: HetznerAccess;
  /** Any random secret. It is mixed into the tokens' checksum, so that the checksum gives nothing away. */
  salt: pulumi.Input<string>;
}

/**
 * Kubernetes' cluster-autoscaler. Like all that is on the cluster it comes after the hosts' updates, so a new server
 * never gets a newer k3s than the control plane has.
 */
export class Autoscaler extends pulumi.ComponentResource {
  constructor(name: string, args: AutoscalerArgs, opts: pulumi.ComponentResourceOptions = {}) {
    // The sweep then outlives the namespace, and so even a pod that a killed run has left out of the state.
    super("clawfleet:index:Autoscaler", name, {}, pulumi.mergeOptions(opts, { dependsOn: args.cluster.fleet.sweep }));
    const { config, boot, cluster, hetzner, salt } = args;
    const { fleet, trust, seen, providerKubeconfig: kubeconfig } = cluster;
    const scope = new Scope(this, name, AUTOSCALER.namespace, opts);
    const token = pulumi.secret(config.autoscaler.token ?? hetzner.token);
    const tried = new Step(
      "AutoscalerToken",
      scope.name("token"),
      { token, endpoint: hetzner.endpoint, fleet: config.name },
      scope.options({ additionalSecretOutputs: ["token"] }),
    );
    const { drainSeconds } = config.timeouts;
    const removal = { fleet: config.name, kubeconfig, drainSeconds, maxUnavailable: fleet.plan.maxUnavailable };
    // The pod depends on this step, and so is gone before the step's delete takes the nodes away.
    const off = new Step("AutoscalerOff", scope.name("off"), removal, scope.options());

    const groups = trust.groupUserData(boot).apply((userData) => clusterConfig(fleet.plan, userData));
    const fallback = hasFallback(fleet.plan) ? createFallback(scope, fleet.plan) : [];
    const pod = createPod(scope, { config, fleet, token, groups, salt }, [tried, off, ...fallback]);

    const planned = fleet.plan.groups.map(({ name, labels, taints }) => ({ name, labels, taints }));
    const drift = seen.apply((now) => driftAt(now, (one) => groupsDiffer(one, planned)));
    const inputs = { ...removal, groups: planned, driftAt: drift };
    // That step waits for the nodes that are booting with the old labels and taints.
    const caughtUp = cluster.catchUpAutoscaled([pod]);
    new Step("AutoscaledNodes", scope.name("nodes"), inputs, scope.options({ dependsOn: [pod, caughtUp] }));
    this.registerOutputs({});
  }
}
