/** What the cluster has when a run begins. It reads no Secret, and changes nothing. */
import type {
  V1DaemonSet,
  V1Deployment,
  V1Job,
  V1Node,
  V1PersistentVolumeClaim,
  V1Pod,
  V1RoleBinding,
  V1StorageClass,
} from "@kubernetes/client-node";
import type { LiveCluster } from "../../plan/live/cluster";
import { parseLonghorn } from "../../plan/live/longhorn";
import { NAMESPACE, PODS, UNFINISHED_LOAD } from "../../plan/names/clawmanager";
import { HOST_UPDATE, PEOPLE_LABEL } from "../../plan/names/cluster";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import type { Get } from "./get";
import { readTenantRoom } from "./read-tenants";

/** @param ours which parts of the cluster the stack manages */
export async function readCluster(get: Get, ours: { nodes: boolean; longhorn: boolean }): Promise<LiveCluster> {
  const one = async <T>(path: string, wanted = true) => (wanted ? await get(path) : undefined) as T | undefined;
  const all = async <T>(path: string, wanted = true) => (await one<{ items: T[] }>(path, wanted))?.items ?? [];
  const labelled = (...apps: string[]) => `labelSelector=${encodeURIComponent(`app in (${apps.join()})`)}`;
  const [app, system] = [`namespaces/${NAMESPACE}`, "namespaces/kube-system"];
  const longhorn = `/apis/longhorn.io/v1beta2/namespaces/${LONGHORN_NAMESPACE}`;
  const people = (kind: string) =>
    all<V1RoleBinding>(`/apis/rbac.authorization.k8s.io/v1/${kind}?labelSelector=${PEOPLE_LABEL}`, ours.nodes);
  const [
    tenants,
    bindings,
    nodes,
    hostUpdates,
    coreDns,
    claims,
    deployments,
    bootstrap,
    pods,
    load,
    classes,
    version,
    manager,
    ...data
  ] = await Promise.all([
    readTenantRoom(get),
    Promise.all(["clusterrolebindings", "rolebindings"].map(people)),
    all<V1Node>("/api/v1/nodes", ours.nodes),
    all<V1Job>(`/apis/batch/v1/${system}/jobs?${labelled(HOST_UPDATE)}`, ours.nodes),
    one<V1Deployment>(`/apis/apps/v1/${system}/deployments/coredns`, ours.nodes),
    all<V1PersistentVolumeClaim>(`/api/v1/${app}/persistentvolumeclaims`),
    all<V1Deployment>(`/apis/apps/v1/${app}/deployments`),
    one<V1Job>(`/apis/batch/v1/${app}/jobs/${PODS.bootstrap}`),
    all<V1Pod>(`/api/v1/${app}/pods?${labelled(PODS.app, PODS.bootstrap, PODS.mysql)}`),
    one(`/api/v1/${app}/configmaps/${UNFINISHED_LOAD}`),
    all<V1StorageClass>("/apis/storage.k8s.io/v1/storageclasses", ours.longhorn),
    one<{ value?: string }>(`${longhorn}/settings/current-longhorn-version`, ours.longhorn),
    one<V1DaemonSet>(`/apis/apps/v1/namespaces/${LONGHORN_NAMESPACE}/daemonsets/longhorn-manager`, ours.longhorn),
    one(`${longhorn}/volumes`, ours.longhorn),
    one(`${longhorn}/replicas`, ours.longhorn),
  ]);
  return {
    ...{ nodes, hostUpdates, coreDns, claims, deployments, bootstrap, pods, classes, manager },
    isLoading: load !== undefined,
    bindings: bindings.flat(),
    tenants,
    longhorn: version?.value || undefined,
    volumes: parseLonghorn("volumes", data[0]),
    replicas: parseLonghorn("replicas", data[1]),
  };
}
