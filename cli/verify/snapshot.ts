/** What is in the cluster before the first probe is made. */
import type {
  V1Deployment,
  V1EndpointSlice,
  V1Node,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1PodSpec,
  V1Service,
  V1StorageClass,
} from "@kubernetes/client-node";
import type { Kube } from "../../operations/kubernetes/client";
import { isInPassing } from "../../plan/kubernetes/autoscaled";
import { nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";

export interface ClusterSnapshot {
  /** Without the autoscaled ones that are booting or going, whose pods are not in `slices` either. */
  nodes: V1Node[];
  /** ClawManager's and Longhorn's. */
  services: V1Service[];
  slices: V1EndpointSlice[];
  /** ClawManager's. */
  deployments: V1Deployment[];
  claims: V1PersistentVolumeClaim[];
  classes: V1StorageClass[];
  volumes: V1PersistentVolume[];
}

export type Placement = Pick<V1PodSpec, "nodeSelector" | "tolerations">;

const items = async <T>(...lists: Promise<{ items: T[] }>[]): Promise<T[]> =>
  (await Promise.all(lists)).flatMap((list) => list.items);

export async function takeSnapshot({ core, apps, discovery, storage }: Kube): Promise<ClusterSnapshot> {
  const [ours, longhorn] = [{ namespace: NAMESPACE }, { namespace: LONGHORN_NAMESPACE }];
  const [all, services, everySlice, deployments, claims, classes, volumes] = await Promise.all([
    items(core.listNode()),
    items(core.listNamespacedService(ours), core.listNamespacedService(longhorn)),
    items(discovery.listNamespacedEndpointSlice(ours), discovery.listNamespacedEndpointSlice(longhorn)),
    items(apps.listNamespacedDeployment(ours)),
    items(core.listNamespacedPersistentVolumeClaim(ours)),
    items(storage.listStorageClass()),
    items(core.listPersistentVolume()),
  ]);
  const passing = all.filter(isInPassing).map(nameOf);
  const nodes = all.filter((node) => !isInPassing(node));
  const slices = everySlice.map((slice) => ({
    ...slice,
    // The API gives null for an empty list.
    endpoints: ((slice.endpoints as typeof slice.endpoints | null) ?? []).filter(
      ({ nodeName = "" }) => !passing.includes(nodeName),
    ),
  }));
  return { nodes, services, slices, deployments, claims, classes, volumes };
}

export const podSpecOf = ({ deployments }: ClusterSnapshot, name: string): V1PodSpec | undefined =>
  deployments.find((deployment) => nameOf(deployment) === name)?.spec?.template.spec;

export const placementOf = (spec: V1PodSpec | undefined): Placement => ({
  nodeSelector: spec?.nodeSelector,
  tolerations: spec?.tolerations,
});
