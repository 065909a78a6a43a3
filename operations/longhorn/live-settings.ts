/** Longhorn reads some settings only when it makes an object. These functions apply them to the objects that exist. */
import type { V1DaemonSet, V1Deployment, V1Toleration } from "@kubernetes/client-node";
import { isOnVolume, VOLUME_DISK } from "../../plan/kubernetes/node-settings";
import { nameOf } from "../../plan/kubernetes/objects";
import { LONGHORN_NAMESPACE as namespace, OWN_WORKLOADS, STALE_REPLICA_MINUTES } from "../../plan/names/longhorn";
import type { Kube } from "../kubernetes/client";
import { listLonghorn, patchLonghorn } from "./client";

const idOf = ({ key, value = "", effect }: V1Toleration): string => `${key ?? ""}=${value}:${effect ?? ""}`;

/**
 * The patch that adds the tolerations which a workload lacks, if any. None is removed, since a node that is leaving
 * still has volumes to unmount.
 */
function tolerationPatch(workload: V1DaemonSet | V1Deployment, wanted: V1Toleration[]) {
  const had = workload.spec?.template.spec?.tolerations ?? [];
  const lacking = wanted.filter((toleration) => !had.map(idOf).includes(idOf(toleration)));
  if (lacking.length === 0) return undefined;
  const metadata = { resourceVersion: workload.metadata?.resourceVersion };
  return { metadata, spec: { template: { spec: { tolerations: [...had, ...lacking] } } } };
}

/**
 * Longhorn gives new tolerations to its CSI driver and its engine's image only once every volume is detached, which on a
 * live stack is never. No data passes through those pods, and it restarts them itself for other settings, with volumes
 * attached. The pods that do carry data are made for each node, with the setting as it is then.
 */
export async function addTolerations(kube: Kube, wanted: V1Toleration[]): Promise<void> {
  for (const daemonSet of (await kube.apps.listNamespacedDaemonSet(OWN_WORKLOADS)).items) {
    const body = tolerationPatch(daemonSet, wanted);
    if (body) await kube.apps.patchNamespacedDaemonSet({ namespace, name: nameOf(daemonSet), body });
  }
  for (const deployment of (await kube.apps.listNamespacedDeployment(OWN_WORKLOADS)).items) {
    const body = tolerationPatch(deployment, wanted);
    if (body) await kube.apps.patchNamespacedDeployment({ namespace, name: nameOf(deployment), body });
  }
}

/**
 * Frees the 30 % of each pool's volume that release 0.2.0 left reserved. The node's annotation cannot do it, since
 * Longhorn reads that only while the node has no disk.
 */
export async function freeReservedRoom(kube: Kube): Promise<void> {
  const onVolume = (await kube.core.listNode()).items.filter(isOnVolume).map(nameOf);
  const { storageReserved } = VOLUME_DISK;
  for (const { metadata, spec } of await listLonghorn(kube, "nodes")) {
    if (!onVolume.includes(metadata.name)) continue;
    for (const [name, disk] of Object.entries(spec.disks ?? {})) {
      if (disk.path !== VOLUME_DISK.path || disk.storageReserved <= storageReserved) continue;
      await patchLonghorn(kube, "nodes", metadata.name, { disks: { [name]: { storageReserved } } });
    }
  }
}

/** Release 0.2.0 restored volumes with no timeout, and those keep their failed replicas for ever. */
export async function expireFailedReplicas(kube: Kube): Promise<void> {
  for (const { metadata, spec } of await listLonghorn(kube, "volumes")) {
    if (!spec.fromBackup || spec.staleReplicaTimeout > 0) continue;
    await patchLonghorn(kube, "volumes", metadata.name, { staleReplicaTimeout: STALE_REPLICA_MINUTES });
  }
}
