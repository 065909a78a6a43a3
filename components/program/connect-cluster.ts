import type * as pulumi from "@pulumi/pulumi";
import { parseConfig } from "../../config/parse";
import { refuse } from "../../config/values/problems";
import { lookUpOwnCluster } from "../../operations/live/own-cluster";
import { planOwnCluster } from "../../plan/own-cluster";
import { OwnCluster } from "../own-cluster";

export interface ConnectClusterArgs {
  /** A kubeconfig's text, or its path. It must be an administrator's. */
  kubeconfig: string;
  /** The name by which this stack knows the cluster again. @default the component's */
  name?: string;
  /** How the edge is reached, as in the config key `cluster.web`. @default a Service of type LoadBalancer */
  web?: object;
  /** Classes that the cluster has. Name them if it has a Longhorn of its own. @default none */
  storageClasses?: { singleWriter: string; shared: string };
}

/**
 * Reads a cluster that someone else runs, checks that ClawManager can run there, and returns it for other components.
 *
 * @example
 * const cluster = await connectCluster("cluster", { kubeconfig: "~/.kube/config" });
 * const longhorn = new Longhorn("longhorn", { cluster });
 */
export async function connectCluster(
  name: string,
  { name: stackName = name, ...cluster }: ConnectClusterArgs,
  opts?: pulumi.ComponentResourceOptions,
): Promise<OwnCluster> {
  const { config, ruleProblems } = parseConfig({ name: stackName, cluster });
  refuse(ruleProblems);
  if (!config.cluster) throw new Error("connectCluster needs a kubeconfig.");
  const plan = planOwnCluster(config, config.cluster, await lookUpOwnCluster(config), []);
  return new OwnCluster(name, plan.cluster, opts);
}
