import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { NAMESPACE, SERVICE_ACCOUNT } from "../../plan/names/clawmanager";
import { rule } from "../kubernetes/rbac";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";

/** Every call in the app's source, but for Secrets. Admission narrows these writes to the app's own namespaces. */
const CLUSTER_RULES = [
  rule("", "namespaces", "get list create"),
  rule("", "nodes", "list"),
  rule("", "pods persistentvolumes", "get list delete"),
  rule("", "pods/exec", "create"),
  rule("", "services persistentvolumeclaims", "get list create delete"),
  rule("", "configmaps", "get list create update delete"),
  rule("apps", "deployments", "get list create update patch delete"),
  rule("networking.k8s.io", "networkpolicies", "list delete"),
  rule("storage.k8s.io", "storageclasses", "get"),
];
const LEADER_RULES = [rule("coordination.k8s.io", "leases", "get create update")];
/** Admission cannot limit reads, so these two are granted namespace by namespace. */
const TENANT_RULES = [rule("", "secrets", "get list create update delete")];
/** An admin may give a model's key as a reference to a Secret. */
const MODEL_KEY_RULES = [rule("", "secrets", "get")];

const toApp = (kind: "Role" | "ClusterRole", name: string) => ({
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name },
  subjects: [{ kind: "ServiceAccount", name: SERVICE_ACCOUNT, namespace: NAMESPACE }],
});

function clusterRole(scope: Scope, name: string, rules: ReturnType<typeof rule>[], dependsOn?: pulumi.Resource[]) {
  return new k8s.rbac.v1.ClusterRole(scope.name(name), { metadata: { name }, rules }, scope.options({ dependsOn }));
}

/** The app's rights in a user's namespace, and the content of the RoleBinding that grants them there. */
export function createTenantRole(scope: Scope) {
  const name = "clawmanager-tenant-secrets";
  return { resource: clusterRole(scope, name, TENANT_RULES), binding: toApp("ClusterRole", name) };
}

function grantModelKeys(scope: Scope, namespaces: string[], tenants: pulumi.Resource[]): pulumi.Resource[] {
  const name = "clawmanager-model-keys";
  const role = clusterRole(scope, name, MODEL_KEY_RULES);
  return [scope.namespace, ...namespaces].map(
    (namespace) =>
      new k8s.rbac.v1.RoleBinding(
        scope.name(`${name}-${namespace}`),
        { metadata: { name, namespace }, ...toApp("ClusterRole", name) },
        scope.options({ dependsOn: [role, ...tenants] }),
      ),
  );
}

function grantLeases(scope: Scope): pulumi.Resource {
  const name = "clawmanager-leader";
  const metadata = scope.metadata(name);
  const role = new k8s.rbac.v1.Role(scope.name(name), { metadata, rules: LEADER_RULES }, scope.options());
  return new k8s.rbac.v1.RoleBinding(
    scope.name(name),
    { metadata, ...toApp("Role", name) },
    scope.options({ dependsOn: [role] }),
  );
}

/**
 * @param limits the admission policies, which must hold before the rights do
 * @param tenants what prepares the users' namespaces
 */
export function createRbac(
  scope: Scope,
  { clusterAdmin, secretNamespaces = [] }: ClawManagerInFull,
  { limits, tenants }: Record<"limits" | "tenants", pulumi.Resource[]>,
): pulumi.Resource[] {
  const account = new k8s.core.v1.ServiceAccount(
    scope.name(SERVICE_ACCOUNT),
    { metadata: scope.metadata(SERVICE_ACCOUNT) },
    scope.options(),
  );
  const bind = (name: string, role: string) =>
    new k8s.rbac.v1.ClusterRoleBinding(
      scope.name(name),
      { metadata: { name }, ...toApp("ClusterRole", role) },
      scope.options({ dependsOn: limits }),
    );
  const manager = "clawmanager-runtime-manager";
  // In earlier releases this role opened every Secret. A running app must have the narrower grants before it loses that.
  const role = clusterRole(scope, manager, CLUSTER_RULES, grantModelKeys(scope, secretNamespaces, tenants));
  return [
    account,
    role,
    bind(manager, manager),
    grantLeases(scope),
    ...(clusterAdmin ? [bind("clawmanager-app-cluster-admin", "cluster-admin")] : []),
  ];
}
