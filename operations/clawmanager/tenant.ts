/** One user's namespace, and the objects that fence it in. */
import type { KubernetesObject } from "@kubernetes/client-node";
import { showCpu, showMib } from "../../config/values/quantities";
import {
  TENANT_LABEL,
  TENANT_OBJECT,
  TENANT_POLICIES as POLICIES,
  tenantLabels,
  tenantNamespace,
} from "../../plan/names/tenants";
import type { Quota } from "../../plan/services/tenants";
import { unlessThere, type Kube } from "../kubernetes/client";

/** The objects that are alike in every user's namespace, each without its kind and metadata. */
export type TenantObjects = Record<"networkPolicy" | "limitRange" | "roleBinding", object>;

interface Tenant {
  id: number;
  quota: Quota;
  objects: TenantObjects;
  annotations: Record<string, string>;
}

const MARK = { [TENANT_LABEL]: "true" };
const BINDINGS = { group: "rbac.authorization.k8s.io", version: "v1", plural: "rolebindings" };

const limitsOf = ({ pods, cpu, memory, disk }: Quota) => ({
  pods: String(pods),
  "requests.cpu": showCpu(cpu),
  "requests.memory": showMib(memory),
  "requests.storage": showMib(disk * 1024),
});

/** Makes the namespace, or takes over the one that is there. It touches nothing in it but its own four objects. */
export async function prepareTenant({ core, custom }: Kube, { id, quota, objects, annotations }: Tenant) {
  const { PatchStrategy, setHeaderOptions } = await import("@kubernetes/client-node");
  const serverSide = setHeaderOptions("Content-Type", PatchStrategy.ServerSideApply);
  const namespace = tenantNamespace(id);
  const owner = { fieldManager: "clawfleet", force: true };
  const named = { name: TENANT_OBJECT, namespace };
  const apply = (apiVersion: string, kind: string, content: object) => ({
    ...named,
    ...owner,
    body: { apiVersion, kind, metadata: { ...named, labels: MARK }, ...content },
  });

  await core.createNamespace({ body: { metadata: { name: namespace, labels: tenantLabels(id) } } }).catch(unlessThere);
  const policy = apply(`${POLICIES.group}/v1`, "NetworkPolicy", objects.networkPolicy);
  await custom.patchNamespacedCustomObject({ ...POLICIES, ...policy }, serverSide);
  const binding = apply(`${BINDINGS.group}/v1`, "RoleBinding", objects.roleBinding);
  await custom.patchNamespacedCustomObject({ ...BINDINGS, ...binding }, serverSide);
  // The quota would refuse some of the app's pods without the range, so it comes second.
  await core.patchNamespacedLimitRange(apply("v1", "LimitRange", objects.limitRange), serverSide);
  await core.patchNamespacedResourceQuota(
    apply("v1", "ResourceQuota", { spec: { hard: limitsOf(quota) } }),
    serverSide,
  );
  // The mark comes last, since it is what admits pods.
  const metadata = { name: namespace, labels: { ...tenantLabels(id), ...MARK }, annotations };
  await core.patchNamespace(
    { name: namespace, ...owner, body: { apiVersion: "v1", kind: "Namespace", metadata } },
    serverSide,
  );
}

/** Gives a test of whether a user's namespace has its mark and all four objects. */
export async function isPrepared({ core, custom }: Kube): Promise<(id: number) => boolean> {
  const marked = { labelSelector: TENANT_LABEL };
  const lists = (await Promise.all([
    core.listNamespace(marked),
    core.listLimitRangeForAllNamespaces(marked),
    core.listResourceQuotaForAllNamespaces(marked),
    custom.listClusterCustomObject({ ...POLICIES, ...marked }),
    custom.listClusterCustomObject({ ...BINDINGS, ...marked }),
  ])) as { items: KubernetesObject[] }[];
  const found = lists.map(({ items }) => new Set(items.map(({ metadata }) => metadata?.namespace ?? metadata?.name)));
  return (id) => found.every((namespaces) => namespaces.has(tenantNamespace(id)));
}

/** Gives what each user's pods and claims ask for now. */
export async function readUsage({ core }: Kube): Promise<(id: number) => Quota> {
  const { quantityToScalar } = await import("@kubernetes/client-node/dist/util.js");
  const [pods, claims] = await Promise.all([
    core.listPodForAllNamespaces({ fieldSelector: "status.phase!=Succeeded,status.phase!=Failed" }),
    core.listPersistentVolumeClaimForAllNamespaces(),
  ]);
  const sum = (amounts: (string | undefined)[]) =>
    amounts.reduce((total, amount = "0") => total + Number(quantityToScalar(amount)), 0);
  return (id) => {
    const namespace = tenantNamespace(id);
    const isTheirs = ({ metadata }: KubernetesObject) => metadata?.namespace === namespace;
    const running = pods.items.filter(isTheirs);
    const requests = running.flatMap(({ spec }) => spec?.containers ?? []).map(({ resources }) => resources?.requests);
    return {
      pods: running.length,
      cpu: Math.round(sum(requests.map((one) => one?.cpu)) * 1000),
      memory: sum(requests.map((one) => one?.memory)) / 2 ** 20,
      disk: sum(claims.items.filter(isTheirs).map(({ spec }) => spec?.resources?.requests?.storage)) / 2 ** 30,
    };
  };
}
