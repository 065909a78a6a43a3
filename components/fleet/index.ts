import type * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";
import type { FleetPlan } from "../../plan/fleet";
import { LABELS, PORTS } from "../../plan/labels";
import type { NodePlan } from "../../plan/nodes";
import { createBalancers, type Balancer } from "./balancers";
import { createFirewall, createNetwork } from "./network";
import type { FleetScope, HetznerObjects } from "./scope";
import { createPlaceholderKey, createPlacementGroups, createServer, nodeLabels, type Server } from "./servers";

export interface FleetArgs {
  plan: FleetPlan;
  /** Each server's cloud-init user data, by its id in the plan. Read when the server is created, and never again. */
  userData: Record<string, pulumi.Input<string>>;
  /** @default false */
  protect?: boolean;
}

export interface FleetNode extends Server {
  plan: NodePlan;
}

/** Everything at Hetzner that costs money or carries traffic. */
export class Fleet extends pulumi.ComponentResource {
  readonly plan: FleetPlan;
  readonly objects: HetznerObjects = {};
  readonly network: hcloud.Network;
  readonly nodes: FleetNode[];
  readonly gateway?: Server;
  readonly balancers: Record<"api" | "web", Balancer>;
  /** The public IPv4 address of the Kubernetes API. */
  readonly apiAddress: pulumi.Output<string>;
  readonly webAddresses: Record<"ipv4" | "ipv6", pulumi.Output<string>>;

  constructor(name: string, args: FleetArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:Fleet", name, {}, opts);
    const { plan, userData } = args;
    const scope: FleetScope = { prefix: name, parent: this, plan, objects: this.objects };
    this.plan = plan;

    const { network, infrastructure, nodes: subnet } = createNetwork(scope, args.protect ?? false);
    this.network = network;
    this.balancers = createBalancers(scope, infrastructure);

    const key = createPlaceholderKey(scope);
    const firewall = createFirewall(scope, "nodes", { 22: plan.sshCidrs });
    const groups = createPlacementGroups(scope);
    this.nodes = plan.nodes.map((node) => {
      const setting = { userData: userData[node.id], labels: nodeLabels(node), group: groups.get(node.placementGroup) };
      return { plan: node, ...createServer(scope, node, { ...setting, subnet, firewall, key }) };
    });

    if (plan.gateway) {
      this.gateway = createServer(scope, plan.gateway, {
        userData: userData[plan.gateway.id],
        labels: { [LABELS.role]: "gateway" },
        subnet: infrastructure,
        firewall: createFirewall(scope, "gateway", { [PORTS.api]: plan.apiCidrs }),
        key,
        ip: plan.network.gatewayAddress,
      });
    }
    this.apiAddress = this.gateway?.resource.ipv4Address ?? this.balancers.api.resource.ipv4;
    const { ipv4, ipv6 } = this.balancers.web.resource;
    this.webAddresses = { ipv4, ipv6 };
    this.registerOutputs({ apiAddress: this.apiAddress, webAddresses: this.webAddresses });
  }
}
