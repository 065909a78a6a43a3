/** What the roles `view`, `edit` and `admin` are in Kubernetes' terms. docs/access.md has the same as a table. */
import type { V1PolicyRule } from "@kubernetes/client-node";
import type { Role } from "../../config/schema/operators";
import { nameOf } from "../kubernetes/objects";
import type { LiveCluster } from "../live/cluster";
import type { AccessPlan } from ".";

const READ = "get list watch";
const rule = (group: string, resources: string, verbs = READ): V1PolicyRule => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
});

/** The ClusterRoles that we add to Kubernetes' own `view`, `edit` and `cluster-admin`. */
export const CLUSTER_ROLES: Record<string, V1PolicyRule[]> = {
  // It leaves out pods, their templates and logs, and ConfigMaps: ClawManager writes instances' tokens into those.
  "clawfleet:observe": [
    rule("", "nodes namespaces events services persistentvolumes persistentvolumeclaims resourcequotas limitranges"),
    rule("events.k8s.io", "events"),
    rule("networking.k8s.io", "networkpolicies"),
    rule("storage.k8s.io", "storageclasses volumeattachments csidrivers csinodes"),
    rule("scheduling.k8s.io", "priorityclasses"),
    rule("apiextensions.k8s.io", "customresourcedefinitions"),
    rule("metrics.k8s.io", "nodes pods"),
    rule("longhorn.io", "*"),
  ],
  // Nothing here chooses what a pod runs or mounts, which would be a way to its namespace's Secrets and accounts.
  "clawfleet:operate": [
    rule("", "pods", "delete"),
    rule("", "pods/eviction", "create"),
    rule("apps", "deployments/scale statefulsets/scale", "update patch"),
  ],
};

/** Gives a ClusterRole to some groups, in one namespace or else in all. */
export interface Binding {
  name: string;
  namespace?: string;
  clusterRole: string;
  groups: string[];
}

/** With this one, people choose what runs in a namespace. */
export const EDIT = "edit";

/** @param members the Kubernetes groups that have each role */
export function planBindings(members: Record<Role, string[]>, { platform, own }: AccessPlan["namespaces"]): Binding[] {
  const { view, edit, admin } = members;
  const bind = (clusterRole: string, groups: string[], namespace?: string): Binding => ({
    name: `clawfleet:people:${clusterRole.replace("clawfleet:", "")}`,
    ...(namespace && { namespace }),
    clusterRole,
    groups: [...new Set(groups)].sort(),
  });
  return [
    bind("cluster-admin", admin),
    bind("clawfleet:observe", [...view, ...edit]),
    bind("view", edit),
    bind("clawfleet:operate", edit),
    ...[...platform, ...own].map((namespace) => bind("view", view, namespace)),
    ...own.map((namespace) => bind(EDIT, edit, namespace)),
  ].filter(({ groups }) => groups.length > 0);
}

type LiveBinding = NonNullable<LiveCluster["bindings"]>[number];

export const isLiveAs = (planned: Binding, live: LiveBinding): boolean =>
  nameOf(live) === planned.name && live.metadata?.namespace === planned.namespace;

export function bindingsDiffer({ bindings: live }: LiveCluster, planned: Binding[]): boolean {
  // A cluster that does not exist yet has no list of bindings, and nothing that could have drifted.
  if (!live) return false;
  const groupsOf = ({ subjects = [] }: LiveBinding) => subjects.map(({ name }) => name).join("\n");
  const isPlanned = (one: LiveBinding) =>
    planned.some((wanted) => isLiveAs(wanted, one) && wanted.groups.join("\n") === groupsOf(one));
  return live.length !== planned.length || !live.every(isPlanned);
}
