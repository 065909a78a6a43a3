/** Restores one volume from its backup, and reserves it for its claim. */
import type { V1PersistentVolume } from "@kubernetes/client-node";
import { KEY_SECRET, LONGHORN_API, STALE_REPLICA_MINUTES } from "../../plan/names/longhorn";
import { showClaim } from "../backups/longhorn-store";
import { PermanentError, retry, waitFor } from "../base/wait";
import { ifExists, unlessThere, type Kube } from "../kubernetes/client";
import { requestSync } from "../longhorn/backup-target.step";
import { deleteLonghorn, getLonghorn, listLonghorn } from "../longhorn/client";
import { labelsOf } from "./claims";
import type { PickedVolume } from "./pick";

export interface VolumeSettings {
  /** The stack's own backup target. */
  targetUrl: string;
  replicas: number;
  encrypted: boolean;
  classes: { singleWriter: string; shared: string };
  seconds: number;
}

/** Whether an earlier run has restored it. Throws if its claim has other data. */
export async function isInPlace(kube: Kube, { volume, claim }: PickedVolume): Promise<boolean> {
  const existing = await ifExists(kube.core.readNamespacedPersistentVolumeClaim(claim));
  if (existing && existing.spec?.volumeName !== volume.name) {
    throw new Error(
      `The claim ${showClaim(claim)} exists already, and a restore never overwrites data; restore into a new stack.`,
    );
  }
  return existing !== undefined;
}

export function describeLonghornVolume({ volume, backup }: PickedVolume, settings: VolumeSettings) {
  const spec = {
    fromBackup: `${settings.targetUrl}?backup=${backup.id}&volume=${volume.name}`,
    size: String(volume.bytes),
    numberOfReplicas: settings.replicas,
    staleReplicaTimeout: STALE_REPLICA_MINUTES,
    accessMode: backup.shared ? "rwx" : "rwo",
    encrypted: settings.encrypted,
    frontend: "blockdev",
    dataEngine: "v1",
  };
  const metadata = { name: volume.name, namespace: LONGHORN_API.namespace };
  return { apiVersion: "longhorn.io/v1beta2", kind: "Volume", metadata, spec };
}

/** Waits until Longhorn has found the backups that were copied into the stack's own folder. */
export async function awaitBackups(
  kube: Kube,
  all: PickedVolume[],
  { targetUrl, seconds }: VolumeSettings,
): Promise<void> {
  const advice = "See `kubectl -n longhorn-system describe backuptarget default`; the next `up` goes on from here.";
  const wait = { goal: "Longhorn to find the backups", seconds, advice };
  await requestSync(kube, targetUrl, wait);
  await waitFor(wait, async () => {
    const complete = (await listLonghorn(kube, "backups")).filter(({ status }) => status?.state === "Completed");
    const unseen = all.filter(({ backup }) => !complete.some(({ metadata }) => metadata.name === backup.id));
    return unseen.length > 0 ? `it has none of ${unseen.map(({ claim }) => showClaim(claim)).join(", ")}` : undefined;
  });
}

export async function restoreVolume(kube: Kube, picked: PickedVolume, settings: VolumeSettings): Promise<void> {
  const { name } = picked.volume;
  const claim = showClaim(picked.claim);
  const body = describeLonghornVolume(picked, settings);
  const advice = `See \`kubectl -n longhorn-system describe volumes.longhorn.io ${name}\`; the next \`up\` goes on from here.`;
  const wait = { goal: `Longhorn to restore ${claim}`, seconds: settings.seconds, advice };
  const read = () => getLonghorn(kube, "volumes", name);

  const earlier = await retry(wait, read);
  const isOfUse =
    earlier?.spec.fromBackup === body.spec.fromBackup &&
    earlier.status?.robustness !== "faulted" &&
    !earlier.metadata.deletionTimestamp;
  if (earlier && !isOfUse) {
    // No claim has it, so it holds nothing but what a failed run put there.
    await retry(wait, () => deleteLonghorn(kube, "volumes", name));
    await waitFor(wait, async () => (await read()) && "an earlier attempt is being removed");
  }
  if (!isOfUse) {
    await retry(wait, () =>
      kube.custom.createNamespacedCustomObject({ ...LONGHORN_API, plural: "volumes", body }).catch(unlessThere),
    );
  }
  await waitFor(wait, async () => {
    const live = await read();
    const { robustness, state, restoreInitiated, restoreRequired } = live?.status ?? {};
    if (!live || robustness === "faulted") throw new PermanentError(`Longhorn could not restore ${claim}. ${advice}`);
    return restoreInitiated && !restoreRequired && state === "detached" ? undefined : "it is still copying";
  });
}

function describeVolume({ volume, backup, claim }: PickedVolume, settings: VolumeSettings) {
  const key = settings.encrypted ? KEY_SECRET : undefined;
  const csi = {
    driver: "driver.longhorn.io",
    volumeHandle: volume.name,
    fsType: "ext4",
    volumeAttributes: { numberOfReplicas: String(settings.replicas), ...(key && { encrypted: "true" }) },
    nodeStageSecretRef: key,
    nodePublishSecretRef: key,
    nodeExpandSecretRef: key,
  };
  return {
    // Without this annotation, deleting the claim would leave the volume.
    metadata: { name: volume.name, annotations: { "pv.kubernetes.io/provisioned-by": csi.driver } },
    spec: {
      claimRef: claim,
      capacity: { storage: `${Math.ceil(volume.bytes / 2 ** 20)}Mi` },
      accessModes: [backup.shared ? "ReadWriteMany" : "ReadWriteOnce"],
      storageClassName: settings.classes[backup.shared ? "shared" : "singleWriter"],
      persistentVolumeReclaimPolicy: "Delete",
      csi,
    },
  } satisfies V1PersistentVolume;
}

/**
 * Reserves the volume for its claim. Only the claims of ClawManager's users are made here; any other is made by whoever
 * declared it in the first place.
 */
export async function offerToClaim(kube: Kube, picked: PickedVolume, settings: VolumeSettings): Promise<void> {
  const { namespace, name } = picked.claim;
  const body = describeVolume(picked, settings);
  await kube.core.createPersistentVolume({ body }).catch(unlessThere);
  const labels = labelsOf(picked.claim);
  if (!labels) return;
  await kube.core
    .createNamespace({ body: { metadata: { name: namespace, labels: labels.namespace } } })
    .catch(unlessThere);
  const { accessModes, storageClassName, capacity } = body.spec;
  const spec = { accessModes, storageClassName, volumeName: body.metadata.name, resources: { requests: capacity } };
  await kube.core
    .createNamespacedPersistentVolumeClaim({ namespace, body: { metadata: { name, labels: labels.claim }, spec } })
    .catch(unlessThere);
}
