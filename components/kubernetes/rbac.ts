import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Scope } from "./scope";

type Rule = k8s.types.input.rbac.v1.PolicyRule;

export const READ = "get list watch";

/** Allows `verbs` on `resources`, both separated by spaces. The core group is the empty text. */
export const rule = (group: string, resources: string, verbs: string): Rule => ({
  apiGroups: [group],
  resources: resources.split(" "),
  verbs: verbs.split(" "),
});

export interface Rights {
  /** What the account may do in the whole cluster. */
  everywhere: Rule[];
  /** What it may do in its own namespace. */
  here?: Rule[];
}

/**
 * Declares a service account in the scope's namespace, with its roles and their bindings.
 * @param logicalName what Pulumi calls them
 * @returns what a pod that uses the account must depend on
 */
export function serviceAccount(
  scope: Scope,
  account: string,
  { everywhere, here }: Rights,
  logicalName = account,
): pulumi.Resource[] {
  const { Role, RoleBinding, ClusterRole, ClusterRoleBinding } = k8s.rbac.v1;
  const name = scope.name(logicalName);
  const local = { name: account, namespace: scope.namespace };
  const global = { name: `clawfleet-${account}` };
  const binding = (kind: string, metadata: { name: string }) => ({
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: metadata.name },
    subjects: [{ kind: "ServiceAccount", ...local }],
  });
  const role = here && new Role(name, { metadata: local, rules: here }, scope.options());
  return [
    new k8s.core.v1.ServiceAccount(name, { metadata: local }, scope.options()),
    new ClusterRole(name, { metadata: global, rules: everywhere }, scope.options()),
    new ClusterRoleBinding(name, binding("ClusterRole", global), scope.options()),
    ...(role ? [new RoleBinding(name, binding("Role", local), scope.options({ dependsOn: [role] }))] : []),
  ];
}
