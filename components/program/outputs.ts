import type * as pulumi from "@pulumi/pulumi";
import { listGrants } from "../../plan/access";
import { describeCapacity } from "../../plan/capacity/output";
import { describeGroups } from "../../plan/fleet/groups";
import type { BackupStore } from "../backups";
import type { KubernetesCluster } from "../base/cluster";
import type { ClawManager } from "../clawmanager";
import { Cluster } from "../cluster";
import type { NodeInfo } from "../cluster/args";
import type { Edge } from "../edge";
import type { Longhorn } from "../longhorn";
import { describeBackups } from "./backup-outputs";
import type { LoadedPlan } from "./load-plan";
import type { PreparedStorage } from "./storage";

/** The components of a whole stack. */
export interface StackParts {
  cluster: KubernetesCluster;
  /** Absent where the cluster has storage classes of its own. */
  longhorn?: Longhorn;
  storage: PreparedStorage;
  backups?: BackupStore;
  app: ClawManager;
  edge: Edge;
}

export interface ClusterOutputs extends Record<string, unknown> {
  kubeconfig: pulumi.Output<string>;
  nodes: pulumi.Input<NodeInfo[]>;
}

export function clusterOutputs(cluster: KubernetesCluster, hasLonghorn: boolean): ClusterOutputs {
  const { kubeconfig, webAddresses } = cluster;
  return cluster instanceof Cluster
    ? { webAddresses, balancerAddresses: cluster.fleet.extraAddresses, kubeconfig, nodes: cluster.nodes }
    : { webAddresses, kubeconfig, nodes: [], ownCluster: { longhorn: hasLonghorn } };
}

/** What `pulumi stack output` shows, and the operator's commands read. docs/configuration.md describes each. */
export function stackOutputs({ config, plan }: LoadedPlan, parts: StackParts) {
  const { cluster, storage, backups, app, edge } = parts;
  const { secrets, authority } = app;
  const volumes = parts.longhorn !== undefined;
  const k3s = cluster instanceof Cluster ? cluster.trust.bootSecrets : undefined;
  return {
    url: edge.url,
    adminPassword: app.adminPassword,
    webCa: authority.cert,
    ...clusterOutputs(cluster, volumes),
    ...(cluster instanceof Cluster && { access: listGrants(config) }),
    ...(plan.kind === "fleet" && plan.fleet.groups.length > 0 && { autoscaled: describeGroups(plan.fleet.groups) }),
    release: config.release,
    addOns: plan.addOns,
    ...(plan.kind === "fleet" && { capacity: describeCapacity(plan.site, config.capacity) }),
    monthlyCost: plan.cost,
    restored: storage.restored?.apply((report) => report ?? false) ?? false,
    ...(backups && describeBackups(backups, { name: config.name, secrets, authority, k3s, volumes })),
  };
}
