import * as hcloud from "@pulumi/hcloud";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { NO_PEOPLE, type AccessPlan } from "../../plan/access";
import { asHostNode, hostRevision, type HostPlan } from "../../plan/boot/host-files";
import { withEncryptedLogins } from "../../plan/boot/user-data";
import type { Invariants } from "../../plan/checks/invariants";
import { nodeServers } from "../../plan/checks/facts";
import { dnsReplicas } from "../../plan/fleet/cluster-dns";
import { objectKey, type LiveFleet } from "../../plan/fleet/project";
import { dnsDiffers, driftAt, hostsDiffer, memberDiffers } from "../../plan/live/drift";
import { leaversWithoutMember } from "../../plan/live/leavers";
import { LABELS } from "../../plan/names/labels";
import { shapeOfFleet, type ClusterShape } from "../../plan/services/cluster-shape";
import { Access } from "../access";
import { After } from "../base/after";
import { KubernetesCluster, type ClusterOptions } from "../base/cluster";
import { unseen, type Live } from "../base/live";
import { Step } from "../base/step";
import { Gate, type Removals } from "../checks";
import type { Fleet, FleetNode } from "../fleet";
import { identity, type HetznerObjects } from "../fleet/scope";
import { PROVIDER_SETTINGS } from "../kubernetes/provider";
import type { Trust } from "../trust";
import { describeCluster } from "./identity";

export interface ClusterArgs {
  fleet: Fleet;
  trust: Trust;
  /** What the hosts are to have. A change reaches the running ones, one at a time. */
  host: HostPlan;
  /** Any image with a shell and chroot, to carry those changes and to take control-plane nodes out of etcd. */
  shellImage: string;
  /** What Hetzner had when the program began. */
  live: LiveFleet;
  /** What the cluster had then. With it, what a failed run has left on the nodes is undone. */
  seen?: Live;
  /** How long a node may take to join, and to hand over its replicas or its pods. */
  timeouts: { joinSeconds: number; drainSeconds: number };
  /**
   * The invariants that the guard has. With them, an `up` that could not read the cluster stops before it applies an
   * unchecked edit.
   */
  invariants?: Invariants;
  /** Who may use the API. @default only the holder of `kubeconfig` */
  access?: AccessPlan;
}

export interface NodeInfo {
  name: string;
  pool: string;
  role: string;
  serverType: string;
  location: string;
  publicIp: string;
  privateIp: string;
}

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

  constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:Cluster", name, opts);
    const { fleet, trust, live, timeouts } = args;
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

    const controlPlane = fleet.plan.nodes.filter(({ role }) => role === "server").map((node) => node.name);
    // Private nodes depend on their route to the internet, and so have left before it is deleted.
    const wayOut =
      fleet.gateway && fleet.nodes.some(({ plan }) => plan.private)
        ? new Step(
            "GatewayReady",
            `${name}-gateway`,
            { server: fleet.gateway.ref },
            { parent, dependsOn: fleet.defaultRoute },
          )
        : undefined;
    const members = fleet.nodes.map((node) => {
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
        ...(plan.role === "server" && { shellImage: args.shellImage }),
        kubeconfig: this.providerKubeconfig,
        ...timeouts,
      };
      const dependsOn = plan.private ? wayOut : undefined;
      const step = new Step("Member", `${name}-${plan.id}`, inputs, { parent, dependsOn }, ["privateIp"]);
      const { pool, role, serverType, location } = plan;
      const addresses = { publicIp: resource.ipv4Address, privateIp: step.output("privateIp") };
      return { step, info: { name: plan.name, pool, role, serverType, location, ...addresses } };
    });
    this.nodes = pulumi.output(members.map(({ info }) => info));

    this.removals = removalsOf(args, seen, controlPlane, this.providerKubeconfig);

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
    const replicas = dnsReplicas(fleet.plan.nodes);
    const dnsDrift = seen.apply((now) => driftAt(now, (one) => dnsDiffers(one, replicas)));
    const dns = { kubeconfig: this.providerKubeconfig, replicas, driftAt: dnsDrift };
    new Step("ClusterDns", `${name}-dns`, dns, { parent, dependsOn: founded });

    const nodes = fleet.plan.nodes.map(asHostNode);
    // Once encrypted, the logins are no secret, so a preview can go on showing what changes on the hosts.
    const host = fleet.plan.secretRegistries
      ? pulumi.unsecret(
          trust.bootSecrets.apply(({ agentToken }) => withEncryptedLogins(args.host, fleet.plan, agentToken)),
        )
      : pulumi.output(args.host);
    const revisions = host.apply((plan) => nodes.map((node) => hostRevision(plan, node)));
    const hosts = new Step(
      "Hosts",
      `${name}-hosts`,
      {
        kubeconfig: this.providerKubeconfig,
        host: { ...args.host, registries: host.registries },
        nodes,
        revisions,
        driftAt: revisions.apply((all) => seen.apply((now) => driftAt(now, (one) => hostsDiffer(one, nodes, all)))),
        image: args.shellImage,
        seconds: timeouts.joinSeconds,
      },
      { parent, dependsOn: founded },
    );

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

function removalsOf(args: ClusterArgs, seen: Live, controlPlane: string[], kubeconfig: pulumi.Output<string>) {
  const { fleet, live, shellImage, timeouts } = args;
  const unplanned = nodeServers(live).filter(({ name }) => !fleet.plan.nodes.some((node) => node.name === name));
  if (unplanned.length === 0) return undefined;
  const common = { fleet: fleet.plan.name, shellImage, drainSeconds: timeouts.drainSeconds };
  const leavers = seen.apply((now) =>
    leaversWithoutMember(now, unplanned, controlPlane)?.map((one) => ({ ...one, ...common })),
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

/** A gateway that a preview has yet to create or open leads nowhere, so the preview goes on using the present address. */
function apiAddress({ fleet, live }: ClusterArgs): pulumi.Input<string> {
  const { gateway, apiCidrs } = fleet.plan;
  const moving =
    apiCidrs.length > 0 && (live.apiIsPublic === true || !live.servers.some(({ name }) => name === gateway?.name));
  return moving && live.apiAddress && pulumi.runtime.isDryRun() ? live.apiAddress : fleet.apiAddress;
}
