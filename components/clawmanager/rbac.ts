import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { SERVICE_ACCOUNT } from "../../plan/names/clawmanager";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";

const GROUP = "rbac.authorization.k8s.io";
const rule = (group: string, resources: string, verbs: string) => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
});

/**
 * The rights for every call in the app's source. They are cluster-wide, since user namespaces appear on demand; the
 * admission policies narrow the writes.
 */
const clusterRules = ({ instanceNetworkLock }: ClawManagerInFull) => [
  rule("", "namespaces", "get list create"),
  rule("", "nodes", "list"),
  rule("", "pods persistentvolumes", "get list delete"),
  rule("", "pods/exec", "create"),
  rule("", "services persistentvolumeclaims", "get list create delete"),
  rule("", "configmaps secrets", "get list create update delete"),
  rule("apps", "deployments", "get list create update patch delete"),
  rule("networking.k8s.io", "networkpolicies", instanceNetworkLock ? "get list create update delete" : "list delete"),
  rule("storage.k8s.io", "storageclasses", "get"),
];
const LEADER_RULES = [rule("coordination.k8s.io", "leases", "get create update")];

/** @param limits the admission policies, which must hold before the rights do */
export function createRbac(scope: Scope, args: ClawManagerInFull, limits: pulumi.Resource[]): pulumi.Resource[] {
  const account = new k8s.core.v1.ServiceAccount(
    scope.name(SERVICE_ACCOUNT),
    { metadata: scope.metadata(SERVICE_ACCOUNT) },
    scope.options(),
  );
  const subjects = [{ kind: "ServiceAccount", name: SERVICE_ACCOUNT, namespace: scope.namespace }];
  const bind = (name: string, role: string) =>
    new k8s.rbac.v1.ClusterRoleBinding(
      scope.name(name),
      { metadata: { name }, roleRef: { apiGroup: GROUP, kind: "ClusterRole", name: role }, subjects },
      scope.options({ dependsOn: limits }),
    );

  const manager = "clawmanager-runtime-manager";
  const leader = "clawmanager-leader";
  const leaderRole = { apiGroup: GROUP, kind: "Role", name: leader };
  const role = new k8s.rbac.v1.Role(
    scope.name(leader),
    { metadata: scope.metadata(leader), rules: LEADER_RULES },
    scope.options(),
  );
  return [
    account,
    new k8s.rbac.v1.ClusterRole(
      scope.name(manager),
      { metadata: { name: manager }, rules: clusterRules(args) },
      scope.options(),
    ),
    bind(manager, manager),
    new k8s.rbac.v1.RoleBinding(
      scope.name(leader),
      { metadata: scope.metadata(leader), roleRef: leaderRole, subjects },
      scope.options({ dependsOn: [role] }),
    ),
    ...(args.clusterAdmin ? [bind("clawmanager-app-cluster-admin", "cluster-admin")] : []),
  ];
}
