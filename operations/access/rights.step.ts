import type { V1PolicyRule } from "@kubernetes/client-node";
import { EDIT, isLiveAs, type Binding } from "../../plan/access/roles";
import { nameOf } from "../../plan/kubernetes/objects";
import { PEOPLE_LABEL } from "../../plan/names/cluster";
import type { StepLogic } from "../base/step";
import { retry } from "../base/wait";
import { connect, ifExists, type Kube } from "../kubernetes/client";

export interface Inputs {
  kubeconfig: string;
  clusterRoles: Record<string, V1PolicyRule[]>;
  bindings: Binding[];
  /** The namespaces whose bindings must be made. In any other that is not ready for them, they are left out. */
  required: string[];
  seconds: number;
  /** The time of a run that found other bindings. */
  driftAt?: number;
}

const apiGroup = "rbac.authorization.k8s.io";
const labels = { [PEOPLE_LABEL]: "true" };
const POD_SECURITY = "pod-security.kubernetes.io/enforce";

/** Why a binding cannot be made now, if it cannot. */
async function obstacleTo({ core }: Kube, { namespace: name, clusterRole }: Binding): Promise<string | undefined> {
  if (!name) return undefined;
  const namespace = await ifExists(core.readNamespace({ name }));
  if (namespace?.status?.phase !== "Active") {
    return `access.namespaces has "${name}", but there is no such namespace; create it, or remove it from the list.`;
  }
  if (clusterRole !== EDIT || namespace.metadata?.labels?.[POD_SECURITY] === "restricted") return undefined;
  return (
    `access.namespaces has "${name}", but the role edit could start a privileged pod there, and so take over a ` +
    `node; run \`kubectl label --overwrite namespace ${name} ${POD_SECURITY}=restricted\`, or remove it from the list.`
  );
}

async function removeOthers({ rbac }: Kube, kept: Binding[]): Promise<void> {
  const ours = { labelSelector: PEOPLE_LABEL };
  const lists = await Promise.all([rbac.listClusterRoleBinding(ours), rbac.listRoleBindingForAllNamespaces(ours)]);
  for (const live of lists.flatMap(({ items }) => items)) {
    if (kept.some((binding) => isLiveAs(binding, live))) continue;
    const [name, namespace] = [nameOf(live), live.metadata?.namespace];
    await (namespace ? rbac.deleteNamespacedRoleBinding({ name, namespace }) : rbac.deleteClusterRoleBinding({ name }));
  }
}

/** The API server creates a role or a binding that it is asked to replace and does not have. */
async function write({ rbac }: Kube, { name, namespace, clusterRole, groups }: Binding): Promise<void> {
  const body = {
    metadata: { name, labels },
    roleRef: { apiGroup, kind: "ClusterRole", name: clusterRole },
    subjects: groups.map((group) => ({ apiGroup, kind: "Group", name: group })),
  };
  await (namespace
    ? rbac.replaceNamespacedRoleBinding({ name, namespace, body })
    : rbac.replaceClusterRoleBinding({ name, body }));
}

/**
 * Makes people's bindings in the cluster exactly the planned ones. As resources of the Kubernetes provider they would
 * wait for every node, and be deleted only at the end of a run in which nothing else has failed.
 */
export const rights: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "seconds"],
  async apply({ kubeconfig, clusterRoles, bindings, required, seconds }) {
    const kube = await connect(kubeconfig);
    const advice = "No access has been revoked for certain; run `pulumi up` again once the cluster answers.";
    const refusals = await retry({ goal: "the API to take people's rights", seconds, advice }, async () => {
      const obstacles = await Promise.all(bindings.map((binding) => obstacleTo(kube, binding)));
      const possible = bindings.filter((_, i) => obstacles[i] === undefined);
      await removeOthers(kube, possible);
      for (const binding of possible) await write(kube, binding);
      for (const [name, rules] of Object.entries(clusterRoles)) {
        await kube.rbac.replaceClusterRole({ name, body: { metadata: { name, labels }, rules } });
      }
      return bindings.flatMap(({ namespace = "" }, i) => (required.includes(namespace) ? (obstacles[i] ?? []) : []));
    });
    if (refusals.length > 0) throw new Error([...new Set(refusals)].join("\n"));
    return {};
  },
};
