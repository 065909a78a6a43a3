import { each } from "../kube/controllers";
import { Claim, Node, PersistentVolume, Pod } from "../kube/kinds";
import type { Kube } from "../kube/kube";
import { finalizer, namespace, released, Volume, type VolumeObject } from "../kube/longhorn";
import { claimNames, isReady, ownerOf, truth, withConditions } from "../kube/objects";
import { usersOf, volumeNameOf } from "../kubelet/mounts";
import type { ClusterContext } from "../model/context";
import { isHealthy } from "./placement";
import { reconcileReplicas, replicasOf, wantedReplicas } from "./replicas";
import { restoreFailed } from "./restores";
import { setting } from "./settings";

function statusOf({ kube }: ClusterContext, volume: VolumeObject) {
  const { name } = volume.metadata;
  const pv = persistentVolumeOf(kube, volume);
  const claim = pv?.spec?.claimRef;
  const users = claim ? usersOf(claim, kube.list(Pod)) : [];
  const node = users.find((pod) => pod.status?.phase === "Running")?.spec?.nodeName;
  const replicas = replicasOf(kube, name);
  const healthy = replicas.filter(isHealthy).length;
  const wanted = wantedReplicas(kube, volume.spec.numberOfReplicas);

  // Longhorn judges a volume's health only while it is attached.
  let robustness = !node ? "unknown" : healthy < wanted ? "degraded" : "healthy";
  if (healthy === 0) robustness = replicas.length > 0 || volume.status?.robustness ? "faulted" : "";
  if (restoreFailed(volume)) robustness = "faulted";
  const restores = Boolean(volume.spec.fromBackup);
  const scheduled = replicas.filter(({ spec }) => !spec.failedAt).length >= wanted;
  return {
    robustness,
    state: node && healthy > 0 ? "attached" : "detached",
    currentNodeID: node ?? "",
    restoreInitiated: restores,
    restoreRequired: restores && volume.status?.restoreRequired !== false,
    conditions: withConditions(volume.status?.conditions, [
      { type: "Scheduled", status: truth(scheduled), reason: scheduled ? "" : "ReplicaSchedulingFailure" },
    ]),
    kubernetesStatus: {
      pvName: pv?.metadata.name ?? "",
      pvStatus: pv?.status?.phase ?? "",
      namespace: claim?.namespace ?? "",
      pvcName: claim?.name ?? "",
      workloadsStatus: users.map((pod) => ({
        podName: pod.metadata.name,
        podStatus: pod.status?.phase,
        workloadName: ownerOf(pod)?.name,
        workloadType: ownerOf(pod)?.kind,
      })),
    },
  };
}

const persistentVolumeOf = (kube: Kube, { metadata }: VolumeObject) =>
  kube.list(PersistentVolume).find(({ spec }) => spec?.csi?.volumeHandle === metadata.name);

/** Longhorn deletes a volume's PersistentVolume and claim with it. */
export async function removeClaimOf(kube: Kube, volume: VolumeObject): Promise<void> {
  const pv = persistentVolumeOf(kube, volume);
  const claim = kube.list(Claim).find(({ metadata }) => metadata.uid === pv?.spec?.claimRef?.uid);
  if (pv) await kube.remove(PersistentVolume, pv);
  if (claim) await kube.remove(Claim, claim);
}

export async function reconcileVolume(context: ClusterContext, volume: VolumeObject): Promise<void> {
  const { kube } = context;
  const { name, deletionTimestamp, finalizers = [] } = volume.metadata;
  await reconcileReplicas(context, volume);
  if (deletionTimestamp) {
    await removeClaimOf(kube, volume);
    if (replicasOf(kube, name).length === 0) await kube.patch(Volume, volume, released(volume));
    return;
  }
  await kube.patch(Volume, volume, { metadata: { finalizers: [...new Set([...finalizers, finalizer])] } });
  await kube.setStatus(Volume, volume, statusOf(context, kube.get(Volume, name, namespace) ?? volume));
}

/** Frees the volumes of pods that are stuck terminating on a dead node, where the policy says so. */
export async function freeStuckPods({ kube }: ClusterContext): Promise<void> {
  const policy = setting(kube, "node-down-pod-deletion-policy");
  const covered: Record<string, boolean> = {
    ReplicaSet: policy.includes("deployment"),
    StatefulSet: policy.includes("statefulset"),
  };
  const stuck = kube
    .list(Pod)
    .filter((pod) => pod.metadata.deletionTimestamp && covered[ownerOf(pod)?.kind ?? ""])
    .filter((pod) => !isReady(kube.get(Node, pod.spec?.nodeName ?? "")))
    .filter((pod) => claimNames(pod).some((name) => volumeNameOf(kube, kube.get(Claim, name, pod.metadata.namespace))));
  await each(stuck, (pod) => kube.remove(Pod, pod));
}
