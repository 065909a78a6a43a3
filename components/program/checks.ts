import * as pulumi from "@pulumi/pulumi";
import { emptyProject } from "../../plan/fleet/project";
import type { KubernetesCluster } from "../base/cluster";
import type { Live } from "../base/live";
import { StepProvider } from "../base/step";
import { FinalCheck, Guard } from "../checks";
import { Cluster } from "../cluster";
import { RestoreSource } from "../restore";
import type { Trust } from "../trust";
import { findLive } from "./find-live";
import type { LoadedPlan } from "./load-plan";

/**
 * The checks at both ends of a run. The first ones stop a backup that does not fit and an edit that the live stack
 * cannot take, before anything is changed. It is no resource itself, since a new parent would change their URNs.
 */
export class Checks {
  readonly steps: StepProvider;
  readonly restoreSource: RestoreSource;
  readonly guard: Guard;
  /** What the cluster had when the program began. */
  readonly seen: Live;
  /** With these options, a component waits until the first checks have passed. */
  readonly passed: pulumi.ComponentResourceOptions;
  private readonly keys?: Trust;
  private readonly unawaited = watchUnawaited();

  constructor(private readonly stack: LoadedPlan) {
    const { plan, hetznerSettings } = stack;
    this.steps = new StepProvider("steps", hetznerSettings);
    this.restoreSource = new RestoreSource("origin", plan.origin, { provider: this.steps });
    const { seen, facts, trust } = findLive(stack, this.after(this.restoreSource));
    // The guard comes second, or it would hold a new stack to the very values that its backup does not fit.
    const options = { provider: this.steps, dependsOn: this.restoreSource };
    this.guard = new Guard("guard", { invariants: plan.invariants, live: facts }, options);
    this.seen = seen;
    this.keys = trust;
    this.passed = this.after(this.guard);
  }

  /** A fleet's CAs and tokens. They are made ahead of the guard, which needs them to read the cluster. */
  get trust(): Trust {
    if (!this.keys) throw new Error("A cluster that someone else runs has no Trust.");
    return this.keys;
  }

  /** The options of a component that waits for these resources. */
  after(...dependsOn: pulumi.Resource[]): pulumi.ComponentResourceOptions {
    return { providers: [this.steps], dependsOn };
  }

  /** Has `up` explain the workloads that do not start, from the moment at which the cluster answers. */
  watch(cluster: KubernetesCluster): void {
    const { plan, manifest, watch } = this.stack;
    if (pulumi.runtime.isDryRun()) return;
    cluster.providerKubeconfig.apply((kubeconfig) => void watch?.(kubeconfig, plan, manifest !== undefined));
  }

  /** Declares the final check, which comes after every resource that has been declared since the first ones. */
  finish(cluster: KubernetesCluster): FinalCheck {
    const { config, plan } = this.stack;
    if (cluster instanceof Cluster) {
      cluster.access.grantInNamespaces({ provider: this.steps, dependsOn: [...this.unawaited] });
    }
    const live = plan.kind === "fleet" ? plan.live : emptyProject().fleet;
    const declared = cluster instanceof Cluster ? { ...cluster.fleet.objects, ...cluster.objects } : {};
    const removals = cluster instanceof Cluster ? cluster.removals : undefined;
    const options = { provider: this.steps, dependsOn: [...this.unawaited], protect: config.protect };
    return new FinalCheck("seal", { live, declared, removals }, options);
  }
}

/** From now on, keeps the set of top-level resources that no later one depends on. To wait for those is to wait for all. */
function watchUnawaited(): Set<pulumi.Resource> {
  const unawaited = new Set<pulumi.Resource>();
  pulumi.runtime.registerStackTransformation(({ resource, opts }) => {
    if (opts.parent || resource instanceof pulumi.ProviderResource) return undefined;
    for (const earlier of [opts.dependsOn].flat()) if (pulumi.Resource.isInstance(earlier)) unawaited.delete(earlier);
    unawaited.add(resource);
    return undefined;
  });
  return unawaited;
}
