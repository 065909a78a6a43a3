import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { IDENTITY } from "../../plan/names/cluster";
import { PROVIDER_SETTINGS } from "../kubernetes/provider";

export interface OwnClusterArgs {
  /** The stack's name, by which it knows the cluster again. */
  name: string;
  kubeconfig: pulumi.Input<string>;
  /** Anything that stays the same for the cluster's life. */
  id: string;
}

/** A cluster that someone else runs. */
export class OwnCluster extends pulumi.ComponentResource {
  readonly provider: k8s.Provider;
  readonly kubeconfig: pulumi.Output<string>;
  /** What must come before anything is deployed, and go after it. */
  readonly claimed: pulumi.Resource;

  constructor(name: string, args: OwnClusterArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:OwnCluster", name, {}, opts);
    this.kubeconfig = pulumi.secret(args.kubeconfig);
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
    this.registerOutputs({});
  }
}
