import * as hcloud from "@pulumi/hcloud";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { NO_PEOPLE } from "../../plan/access";
import { objectKey } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";
import { shapeOfFleet, type ClusterShape } from "../../plan/services/cluster-shape";
import { Access } from "../access";
import { After } from "../base/after";
import { KubernetesCluster, type ClusterOptions } from "../base/cluster";
import { unseen, type Live } from "../base/live";
import { Step } from "../base/step";
import { Gate, type Removals } from "../checks";
import type { Fleet } from "../fleet";
import { identity, type HetznerObjects } from "../fleet/scope";
import { PROVIDER_SETTINGS } from "../kubernetes/provider";
import type { Trust } from "../trust";
import type { ClusterArgs, NodeInfo } from "./args";
import { scaleDns, updateHosts } from "./hosts";
import { describeCluster } from "./identity";
import { createMembers, removalsOf } from "./members";

export type { ClusterArgs, NodeInfo };

/**
 * The k3s cluster that a Fleet's servers form by themselves. It waits for them, and lets nodes in and out.
 *
 * @example
 * const { plan } = await loadPlan(); // of the kind "fleet"
 * const trust = new Trust("trust", { fleet: plan.fleet.name });
 * const fleet = new Fleet("fleet", { plan: plan.fleet, userData: trust.userData(plan.boot) });
 * const providers = [new StepProvider("steps", {})];
 * const cluster = new Cluster("cluster", { ...plan.cluster, fleet, trust }, { providers });
 */
export class Cluster extends KubernetesCluster {
  readonly fleet: Fleet;
  readonly trust: Trust;
  readonly access: Access;
  readonly provider: k8s.Provider;
  /** The kubeconfig for people. It lasts a year, and an `up` in its last three months renews it. */
  readonly kubeconfig: pulumi.Output<string>;
  readonly providerKubeconfig: pulumi.Output<string>;
  readonly nodes: pulumi.Output<NodeInfo[]>;
  /** The `deletedWith` of whatever runs here. It is never replaced, and goes only when the servers go. */
  readonly lifetime: pulumi.Resource;
  readonly objects: HetznerObjects;
  /** For the final check, in a run that removes nodes. */
  readonly removals?: Removals;
  readonly options: ClusterOptions;
  readonly webAddresses: Fleet["webAddresses"];
  readonly seen: Live;
  readonly shape: ClusterShape;
  /** Declares the step that updates the nodes which the autoscaler ordered before it had this run's user data. */
  readonly catchUpAutoscaled: (autoscaler: pulumi.Resource[]) => pulumi.Resource;

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:Cluster", name, opts);
    const { fleet, trust, timeouts } = args;
    const seen = args.seen ?? unseen();
    const parent = this;
    this.fleet = fleet;
    this.trust = trust;
    this.seen = seen;
    this.webAddresses = fleet.webAddresses;
    this.shape = shapeOfFleet(fleet.plan);
    const kubeconfig = trust.kubeconfig("pulumi", apiAddress(args));

    const needed = [
      ...fleet.nodes.filter(({ plan }) => plan.role === "server"),
      ...(fleet.gateway ? [fleet.gateway] : []),
    ];
    const api = new Step(
      "ApiReady",
      `${name}-api`,
      { kubeconfig, servers: pulumi.all(needed.map(({ ref }) => ref)), seconds: timeouts.joinSeconds },
      { parent, dependsOn: fleet.balancers.api.complete },
    );
    this.lifetime = api;
    // The id is unknown only until the step exists. Any of its outputs would be unknown at each of its updates too,
    // and a preview would then show Longhorn as deleted.
    this.providerKubeconfig = pulumi.all([kubeconfig, api.id]).apply(([text]) => text);
    // It waits for no node, so that people can look into a run that fails, and no dead node holds up a revocation.
    const reach = {
      address: fleet.apiAddress,
      kubeconfig: this.providerKubeconfig,
      timeoutSeconds: timeouts.joinSeconds,
    };
    this.access = new Access(`${name}-access`, { ...(args.access ?? NO_PEOPLE), ...reach, trust, seen }, { parent });
    this.kubeconfig = this.access.kubeconfig;

    const context = { ...args, seen, kubeconfig: this.providerKubeconfig, prefix: name, parent };
    const members = createMembers(context);
    this.nodes = pulumi.output(members.map(({ info }) => info));
    this.removals = removalsOf(context);

    const marker = identity(fleet, "founded", { [LABELS.role]: "founded" });
    const founded = new hcloud.PlacementGroup(
      `${name}-founded`,
      { ...marker, type: "spread" },
      // The founded marker is a free object at Hetzner, which can be read even when the cluster is dead. `destroy`
      // deletes it before the members, which is how they tell a teardown from a shrink.
      { parent, dependsOn: members.map(({ step }) => step) },
    );

    this.objects = { [objectKey("PlacementGroup", marker.name)]: founded };

    // CoreDNS is scaled once all nodes have joined, so that its second replica has another node to go to.
    scaleDns(context, founded);
    const { step: hosts, catchUp } = updateHosts(context, founded);
    this.catchUpAutoscaled = catchUp;

    this.provider = new k8s.Provider(
      name,
      {
        kubeconfig: this.providerKubeconfig,
        // Without it, a new API address would replace every object.
        clusterIdentifier: fleet.plan.name,
        ...PROVIDER_SETTINGS,
      },
      // No data is written until a rebuilt first server could no longer start over, nor while k3s restarts.
      { parent: new After(`${name}-settled`, { parent, dependsOn: [founded, hosts] }) },
    );
    describeCluster(`${name}-identity`, args, { parent, provider: this.provider, deletedWith: this.lifetime });
    this.options = { provider: this.provider, dependsOn: this.gate(args, opts?.parent), deletedWith: this.lifetime };
    this.registerOutputs({ nodes: this.nodes, kubeconfig: this.kubeconfig });
  }

  /** The gate is the cluster's sibling, because deployed stacks have it there. */
  private gate({ invariants, live }: ClusterArgs, parent?: pulumi.Resource): pulumi.Resource[] {
    if (!invariants) return [];
    const answered = this.seen.apply((now) => now !== undefined);
    const options = { parent, provider: this.steps, dependsOn: this.provider };
    return [new Gate("gate", { invariants, fleet: live, answered }, options)];
  }
}

/** A gateway that a preview has yet to create or open leads nowhere, so the preview goes on using the present address. */
function apiAddress({ fleet, live }: ClusterArgs): pulumi.Input<string> {
  const { gateway, apiCidrs } = fleet.plan;
  const moving =
    apiCidrs.length > 0 && (live.apiIsPublic === true || !live.servers.some(({ name }) => name === gateway?.name));
  return moving && live.apiAddress && pulumi.runtime.isDryRun() ? live.apiAddress : fleet.apiAddress;
}
