import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ServicesPlan } from "../../plan/services";
import { servicesFor, type ClusterShape } from "../../plan/services/cluster-shape";
import type { Live } from "./live";
import { StepProvider, stepProviderOf } from "./step";

export interface WebAddresses {
  ipv4?: pulumi.Input<string>;
  ipv6?: pulumi.Input<string>;
}

/** The resource options that put a Kubernetes object on a cluster. */
export interface ClusterOptions {
  provider: k8s.Provider;
  dependsOn: pulumi.Resource[];
  /** Set if objects go when the cluster's servers go, so that `destroy` needs no live cluster to remove them. */
  deletedWith?: pulumi.Resource;
}

/**
 * A cluster to deploy to: a `Cluster` on a fleet of ours, or an `OwnCluster` that someone else runs.
 *
 * @example
 * new k8s.core.v1.Namespace("grafana", { metadata: { name: "grafana" } }, cluster.options);
 */
export abstract class KubernetesCluster extends pulumi.ComponentResource {
  abstract readonly provider: k8s.Provider;
  /** The kubeconfig for people, and for tools outside Pulumi. */
  abstract readonly kubeconfig: pulumi.Output<string>;
  /** The provider's kubeconfig, for steps. It resolves only once the API answers. */
  abstract readonly providerKubeconfig: pulumi.Output<string>;
  /** With these options, a resource waits for the cluster and goes with it. */
  abstract readonly options: ClusterOptions;
  /** Where people reach the site. */
  abstract readonly webAddresses: WebAddresses;
  /** What the cluster had when the program began. */
  abstract readonly seen: Live;
  abstract readonly shape: ClusterShape | undefined;

  private readonly logicalName: string;
  private ownSteps?: StepProvider;

  protected constructor(type: string, name: string, opts?: pulumi.ComponentResourceOptions) {
    super(type, name, {}, opts);
    this.logicalName = name;
  }

  /** The provider of the steps that run against this cluster: the one in its options, or else one of its own. */
  get steps(): pulumi.ProviderResource {
    return (
      stepProviderOf(this) ?? (this.ownSteps ??= new StepProvider(`${this.logicalName}-steps`, {}, { parent: this }))
    );
  }
}

/**
 * The options of a component on a cluster, under the caller's own.
 * @param cleansUp whether the component deletes its objects one by one, even though they could go with the cluster
 */
export function onCluster(
  cluster: KubernetesCluster,
  opts: pulumi.ComponentResourceOptions = {},
  cleansUp = false,
): pulumi.ComponentResourceOptions {
  const { provider, dependsOn, deletedWith } = cluster.options;
  const merged = pulumi.mergeOptions({ providers: [cluster.steps, provider], dependsOn, deletedWith }, opts);
  return cleansUp ? { ...merged, deletedWith: undefined } : merged;
}

/** The settings that components take on this cluster for the arguments that are left out. */
export function defaultsOn({ shape }: KubernetesCluster): ServicesPlan {
  if (shape) return servicesFor(shape);
  throw new Error("This OwnCluster has not read its cluster's nodes and addresses. Make it with `connectCluster`.");
}

type Given<T> = { [Key in keyof T]?: Exclude<T[Key], undefined> };

/** Leaves out what is undefined, so that spreading the result over defaults does not erase them. */
export const given = <T extends object>(args: T | undefined): Given<T> =>
  Object.fromEntries(Object.entries(args ?? {}).filter(([, value]) => value !== undefined)) as Given<T>;
