/** What is deployed to a cluster that the user brings. */
import type { Config } from "../config/schema";
import { longhornMinors } from "../config/schema/release";
import { refuse, suggest, type Problem } from "../config/values/problems";
import { recordOwnCluster, type Invariants } from "./checks/invariants";
import type { MonthlyCost } from "./fleet/cost";
import { NAMESPACE } from "./names/clawmanager";
import { EDGE } from "./names/edge";
import { LONGHORN_NAMESPACE } from "./names/longhorn";
import type { ServicesPlan } from "./services";
import { footprintsOf, withMetricsReaders, type AddOnSpec, type Footprint } from "./services/add-on";
import { servicesFor, type ClusterShape } from "./services/cluster-shape";

export type OwnCluster = NonNullable<Config["cluster"]>;

/** What the cluster had when the program began. */
export interface OwnClusterFacts {
  kubeconfig: string;
  /** The UID of kube-system, which tells one cluster from another. */
  id: string;
  /** The minor version of Kubernetes: 33 for 1.33. */
  minor: number;
  /** How many nodes take pods that tolerate nothing. */
  openNodes: number;
  /** The addresses from which nodes themselves reach pods. */
  hostRanges: string[];
  apiServers: { cidrs: string[]; ports: number[] };
  classes: string[];
  namespaces: string[];
  hasCertManager: boolean;
  /** The `name` of the stack that has deployed here, if any. */
  owner?: string;
}

export interface OwnClusterPlan extends ServicesPlan {
  kind: "own";
  own: OwnCluster & Pick<OwnClusterFacts, "id">;
  /** The arguments of the `OwnCluster` component. */
  cluster: {
    name: string;
    kubeconfig: string;
    id: string;
    shape: ClusterShape;
    webAddresses: { ipv4?: string; ipv6?: string };
  };
  addOns: Footprint[];
  invariants: Invariants;
  cost: MonthlyCost;
}

/** Our admission policies and `sleep` hooks need Kubernetes 1.30. */
const OLDEST_MINOR = 30;
const OUR_NAMESPACES = [NAMESPACE, EDGE.namespace];

/** Describes a cluster that has all that config asks for. `render` uses it, since it looks at no real cluster. */
export function suitableCluster({ cluster, release, storage }: Config): OwnClusterFacts {
  return {
    kubeconfig: "",
    id: "<the cluster's id>",
    minor: longhornMinors(release.longhorn)?.[1] ?? OLDEST_MINOR,
    openNodes: storage.replicas ?? 3,
    hostRanges: ["192.0.2.0/24"],
    apiServers: { cidrs: ["192.0.2.1/32"], ports: [6443] },
    classes: Object.values(cluster?.storageClasses ?? {}),
    namespaces: [],
    hasCertManager: true,
  };
}

function* clusterProblems(config: Config, own: OwnCluster, found: OwnClusterFacts): Iterable<Problem> {
  const aboutCluster = (fix: string): Problem => ({ key: "cluster.kubeconfig", value: own.kubeconfig, fix });
  const { storageClasses } = own;
  if (found.owner !== undefined && found.owner !== config.name) {
    yield aboutCluster(`but the stack ${found.owner} is deployed there, and a cluster holds one; use another cluster`);
  }
  // Taking over what is there would let `destroy` delete it.
  for (const name of found.owner === undefined ? found.namespaces : []) {
    if (OUR_NAMESPACES.includes(name)) yield aboutCluster(`but that cluster has a namespace ${name}; remove it first`);
    if (name === LONGHORN_NAMESPACE && !storageClasses)
      yield aboutCluster("but that cluster has a Longhorn of its own; name its classes in cluster.storageClasses");
  }
  const supported = storageClasses ? undefined : longhornMinors(config.release.longhorn);
  const [oldest = OLDEST_MINOR, newest = Infinity] = supported ?? [];
  if (found.minor < oldest) yield aboutCluster(`but it runs Kubernetes 1.${found.minor}; upgrade it to 1.${oldest}`);
  if (found.minor > newest) {
    const fix = `which supports Kubernetes up to 1.${newest}, but the cluster runs 1.${found.minor}; use cluster.storageClasses`;
    yield { key: "release.longhorn", value: config.release.longhorn, fix };
  }
  if (found.openNodes === 0) yield aboutCluster("but all of its nodes are tainted; add one that is not");
  const { replicas = 0 } = config.storage;
  if (replicas > found.openNodes) {
    const fix = `but each replica needs a node of its own, and the cluster has ${found.openNodes}; lower it, or add nodes`;
    yield { key: "storage.replicas", value: replicas, fix };
  }
  for (const [role, value] of Object.entries(storageClasses ?? {})) {
    if (found.classes.includes(value)) continue;
    const fix = `but the cluster has no such class; ${found.classes.length > 0 ? suggest(value, found.classes) : "add it"}`;
    yield { key: `cluster.storageClasses.${role}`, value, fix };
  }
  if (config.domain && !config.tls.certificate && !found.hasCertManager) {
    const fix = "but Let's Encrypt needs cert-manager, which the cluster lacks; install it, or set tls.certificate";
    yield { key: "domain", value: config.domain, fix };
  }
}

function shapeOf({ web, nodeCidrs, podCidrs }: OwnCluster, found: OwnClusterFacts): ClusterShape {
  const { openNodes, apiServers } = found;
  return {
    hostRanges: [...new Set([...found.hostRanges, ...apiServers.cidrs, ...nodeCidrs])].sort(),
    apiServers,
    podCidrs: podCidrs?.length ? podCidrs : undefined,
    entrance: { proxyFrom: web.proxyFrom, service: { type: web.serviceType, annotations: web.annotations } },
    openNodes,
    storageNodes: openNodes,
    storageTaints: [],
  };
}

/** @param ruleProblems what `parseConfig` found */
export function planOwnCluster(
  config: Config,
  own: OwnCluster,
  found: OwnClusterFacts,
  addOns: AddOnSpec[],
  ruleProblems: Problem[] = [],
): OwnClusterPlan {
  refuse([...ruleProblems, ...clusterProblems(config, own, found)]);
  const { id, kubeconfig } = found;
  const shape = shapeOf(own, found);
  const { address } = own.web;
  const webAddresses = address?.includes(":") ? { ipv6: address } : { ipv4: address };
  return {
    kind: "own",
    ...withMetricsReaders(servicesFor(shape, config), addOns, config),
    own: { ...own, id, kubeconfig },
    cluster: { name: config.name, kubeconfig, id, shape, webAddresses },
    addOns: footprintsOf(addOns, config),
    invariants: recordOwnCluster(config, id),
    cost: { currency: "EUR", total: 0, items: [] },
  };
}
