import { createHash } from "node:crypto";
import { each } from "../kube/controllers";
import type { Kind, Stored } from "../kube/kinds";
import type { Kube, Manifest } from "../kube/kube";
import { Backup, BackupVolume, finalizer, namespace, released, Volume } from "../kube/longhorn";
import { headerSize, type BackupConfig, type VolumeConfig } from "./backupstore";

export interface Found {
  volume: VolumeConfig;
  backups: BackupConfig[];
}

export function backupVolumeName(volume: string): string {
  return `${volume}-${createHash("sha256").update(`${volume}-default`).digest("hex").slice(0, 8)}`;
}

/** Deletes an object so that no controller cleans up after it. */
export async function discard(kube: Kube, kind: Kind, object: Stored): Promise<void> {
  await kube.patch(kind, object, released(object));
  await kube.remove(kind, object);
}

export async function create(kube: Kube, kind: Kind, manifest: Manifest, status: object): Promise<void> {
  await kube.ensure(kind, manifest);
  const object = kube.get(kind, manifest.metadata.name, namespace);
  if (object) await kube.setStatus(kind, object, status);
}

async function reflectVolume(kube: Kube, url: string, { volume, backups }: Found): Promise<void> {
  const [volumeName, size] = [volume.Name, String(Number(volume.Size) - headerSize(volume.Labels))];
  const labels = { "backup-volume": volumeName, "backup-target": "default" };
  const metadata = (name: string) => ({ name, namespace, labels, finalizers: [finalizer] });
  await create(
    kube,
    BackupVolume,
    { metadata: metadata(backupVolumeName(volumeName)), spec: { backupTargetName: "default", volumeName } },
    {
      size,
      labels: volume.Labels,
      createdAt: volume.CreatedTime,
      lastBackupName: volume.LastBackupName,
      lastBackupAt: volume.LastBackupAt,
      storageClassName: volume.StorageClassName.replaceAll('"', ""),
    },
  );
  await each(backups, (backup) =>
    create(
      kube,
      Backup,
      { metadata: metadata(backup.Name), spec: { snapshotName: "" } },
      {
        state: "Completed",
        progress: 100,
        url: `${url}?backup=${backup.Name}&volume=${volumeName}`,
        backupTargetName: "default",
        backupCreatedAt: backup.CreatedTime,
        snapshotName: backup.SnapshotName,
        snapshotCreatedAt: backup.SnapshotCreatedAt,
        size: backup.Size,
        labels: backup.Labels,
        volumeName,
        volumeSize: size,
      },
    ),
  );
  const live = kube.get(Volume, volumeName, namespace);
  if (live)
    await kube.setStatus(Volume, live, { lastBackup: volume.LastBackupName, lastBackupAt: volume.LastBackupAt });
}

/** Makes the cluster's BackupVolumes and Backups those that the target holds. */
export async function reflect(kube: Kube, url: string, found: Found[]): Promise<void> {
  await each(found, (entry) => reflectVolume(kube, url, entry));
  const names = found.flatMap(({ volume, backups }) => [backupVolumeName(volume.Name), ...backups.map((b) => b.Name)]);
  await each([Backup, BackupVolume] as Kind[], (kind) => {
    const gone = kube.list(kind).filter(({ metadata }) => !names.includes(metadata.name));
    return each(gone, (object) => discard(kube, kind, object));
  });
}
