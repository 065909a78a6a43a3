import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { IDENTITY } from "../../plan/names/cluster";
import type { ClusterShape } from "../../plan/services/cluster-shape";
import { KubernetesCluster, type ClusterOptions, type WebAddresses } from "../base/cluster";
import { unseen, type Live } from "../base/live";
import { PROVIDER_SETTINGS } from "../kubernetes/provider";

export interface OwnClusterArgs {
  /** The stack's name, by which it knows the cluster again. */
  name: string;
  kubeconfig: pulumi.Input<string>;
  /** Anything that stays the same for the cluster's life. */
  id: string;
  /** Its nodes and addresses, from which other components take their defaults. @default unknown */
  shape?: ClusterShape;
  /** @default none, so the site is reached by `kubectl port-forward` or by its domain */
  webAddresses?: WebAddresses;
  /** What the cluster had when the program began. @default unknown */
  seen?: Live;
}

/** A cluster that someone else runs. `connectCluster` makes one from a kubeconfig alone. */
export class OwnCluster extends KubernetesCluster {
  readonly provider: k8s.Provider;
  readonly kubeconfig: pulumi.Output<string>;
  readonly providerKubeconfig: pulumi.Output<string>;
  /** The ConfigMap that marks the cluster as this stack's. It comes before all that is deployed, and goes after it. */
  readonly claimed: pulumi.Resource;
  readonly options: ClusterOptions;
  readonly webAddresses: WebAddresses;
  readonly seen: Live;
  readonly shape: ClusterShape | undefined;

  constructor(name: string, args: OwnClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:OwnCluster", name, opts);
    this.kubeconfig = pulumi.secret(args.kubeconfig);
    this.providerKubeconfig = this.kubeconfig;
    this.provider = new k8s.Provider(
      name,
      { kubeconfig: this.kubeconfig, clusterIdentifier: args.id, ...PROVIDER_SETTINGS },
      { parent: this },
    );
    this.claimed = new k8s.core.v1.ConfigMap(
      `${name}-identity`,
      { metadata: IDENTITY, data: { name: args.name, id: args.id } },
      { parent: this, provider: this.provider },
    );
    this.options = { provider: this.provider, dependsOn: [this.claimed] };
    this.webAddresses = args.webAddresses ?? {};
    this.seen = args.seen ?? unseen();
    this.shape = args.shape;
    this.registerOutputs({ webAddresses: this.webAddresses });
  }
}
