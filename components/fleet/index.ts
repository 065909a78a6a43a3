import type * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";
import { DEFAULT_ROUTE } from "../../config/values/routes";
import type { FleetPlan } from "../../plan/fleet";
import type { NodePlan } from "../../plan/fleet/nodes";
import { PORTS } from "../../plan/names/labels";
import { Step } from "../base/step";
import { createBalancers, type Balancer } from "./balancers";
import { createExtraBalancer } from "./extra-balancers";
import { createFirewall, createNetwork, proveProject } from "./network";
import type { FleetScope, HetznerObjects } from "./scope";
import { createPlaceholderKey, createPlacementGroups, createServer, type Server } from "./servers";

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

export interface BalancerAddresses {
  /** It is absent if the balancer is not public. */
  ipv4?: string;
  ipv6?: string;
  privateIp: string;
}

/** Everything at Hetzner that costs money or carries traffic. */
export class Fleet extends pulumi.ComponentResource {
  readonly plan: FleetPlan;
  readonly objects: HetznerObjects = {};
  readonly network: hcloud.Network;
  /** The firewall of the nodes that have a public address. */
  readonly firewall: hcloud.Firewall;
  readonly placeholderKey: hcloud.SshKey;
  /** If the plan has autoscaled groups, the step whose delete takes their servers away. */
  readonly sweep?: pulumi.Resource;
  readonly nodes: FleetNode[];
  readonly gateway?: Server;
  /** The network's default route, if it has one. */
  readonly defaultRoute?: pulumi.Resource;
  readonly balancers: Record<"api" | "web", Balancer>;
  /** The public IPv4 address of the Kubernetes API. */
  readonly apiAddress: pulumi.Output<string>;
  readonly webAddresses: Record<"ipv4" | "ipv6", pulumi.Output<string>>;
  /** The addresses of the balancers in `loadBalancers.extra`, by name. */
  readonly extraAddresses: Record<string, pulumi.Output<BalancerAddresses>> = {};

  constructor(name: string, args: FleetArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:Fleet", name, {}, opts);
    const { plan, userData } = args;
    const scope: FleetScope = { prefix: name, parent: this, plan, objects: this.objects };
    this.plan = plan;

    const { network, infrastructure, nodes: subnet, routes } = createNetwork(scope, args.protect ?? false);
    this.network = network;
    if (plan.foundNetwork) scope.inOwnProject = proveProject(network, plan.foundNetwork);
    this.defaultRoute = routes.get(DEFAULT_ROUTE);
    this.balancers = createBalancers(scope, infrastructure);
    for (const extra of plan.balancers.extra) {
      const { ipv4, ipv6 } = createExtraBalancer(scope, infrastructure, extra).resource;
      const addresses = { ...(extra.public && { ipv4, ipv6 }), privateIp: extra.privateIp };
      this.extraAddresses[extra.name] = pulumi.output(addresses);
    }

    const key = createPlaceholderKey(scope);
    const firewall = createFirewall(scope, "nodes", { 22: plan.sshCidrs });
    this.placeholderKey = key;
    this.firewall = firewall;
    if (plan.groups.length > 0) {
      const dependsOn = [subnet, firewall, key, ...(this.defaultRoute ? [this.defaultRoute] : [])];
      this.sweep = new Step(
        "AutoscaledServers",
        `${name}-autoscaled`,
        { fleet: plan.name },
        { parent: this, dependsOn },
      );
    }
    const groups = createPlacementGroups(scope);
    this.nodes = plan.nodes.map((node) => {
      const setting = {
        userData: userData[node.id],
        volumeGib: node.volumeGib,
        group: groups.get(node.placementGroup),
        // The autoscaler runs on the control plane, and would replace the servers that `destroy` took before those.
        dependsOn: node.role === "server" ? this.sweep : undefined,
      };
      return {
        plan: node,
        ...createServer(scope, node, { ...setting, subnet, key, ...(!node.private && { firewall }) }),
      };
    });

    if (plan.gateway) {
      this.gateway = createServer(scope, plan.gateway, {
        userData: userData[plan.gateway.id],
        subnet: infrastructure,
        firewall: createFirewall(scope, "gateway", { [PORTS.api]: plan.apiCidrs }),
        key,
        ip: plan.network.gatewayAddress,
      });
    }
    const entrance = plan.apiCidrs.length > 0 ? this.gateway : undefined;
    this.apiAddress = entrance?.resource.ipv4Address ?? this.balancers.api.resource.ipv4;
    const { ipv4, ipv6 } = this.balancers.web.resource;
    this.webAddresses = { ipv4, ipv6 };
    this.registerOutputs({ apiAddress: this.apiAddress, webAddresses: this.webAddresses });
  }
}
