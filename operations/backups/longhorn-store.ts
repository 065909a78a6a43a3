/** Reads volume backups from a bucket, in the layout that Longhorn writes. */
import path from "node:path";
import { z } from "zod";
import { fromJson } from "../../config/values";
import { PARTS } from "../../plan/names/bucket";
import { inParallel, type BucketClient } from "./bucket";

const text = z.string().default("");
const labels = z
  .looseObject({
    KubernetesStatus: z
      .preprocess(fromJson, z.object({ namespace: text, pvcName: text, lastPVCRefAt: text }))
      .optional(),
    "longhorn.io/volume-access-mode": z.string().optional(),
    "volume-encrypted": z.string().optional(),
  })
  .nullish();

const volumeFile = z.object({
  Name: z.string(),
  Size: z.string(),
  LastBackupName: text,
  LastBackupAt: text,
  Labels: labels,
});

const backupFile = z.object({
  Name: z.string(),
  SnapshotCreatedAt: z.string(),
  // This is empty while the upload runs, and stays empty if it fails.
  CreatedTime: z.string().min(1),
  Labels: labels,
  Blocks: z.array(z.object({ Offset: z.number(), BlockChecksum: z.string() })).nullish(),
});

export interface Claim {
  namespace: string;
  name: string;
}
export const showClaim = ({ namespace, name }: Claim): string => `${namespace}/${name}`;

export interface StoredVolume {
  name: string;
  /** Its path below the stack's folder. */
  path: string;
  /** The size that its claim asked for. */
  bytes: number;
  claim?: Claim;
  newest?: { id: string; time: string };
}

export interface VolumeBackup {
  id: string;
  /** When its snapshot was taken. */
  time: string;
  claim?: Claim;
  shared: boolean;
  /** The checksums of its blocks. One may appear more than once. */
  blocks: string[];
}

/** The claim that a volume belongs to. One that outlived its claim still names it, but counts as having none. */
function claimOf(all: z.output<typeof labels>): Claim | undefined {
  const status = all?.KubernetesStatus;
  return status?.pvcName && !status.lastPVCRefAt ? { namespace: status.namespace, name: status.pvcName } : undefined;
}

const LUKS_HEADER = 16 * 2 ** 20;

/** The recorded size is a replica's, which has room for an encrypted volume's header unless the host's cryptsetup is old. */
function sizeOf({ Size, Labels }: z.output<typeof volumeFile>): number {
  const hasHeader = Labels?.["volume-encrypted"] === "enabled" && Number(Size) % 2 ** 30 !== 0;
  return Number(Size) - (hasHeader ? LUKS_HEADER : 0);
}

export const backupKey = (id: string): string => `backups/backup_${id}.cfg`;
export const blockKey = (sum: string): string => `blocks/${sum.slice(0, 2)}/${sum.slice(2, 4)}/${sum}.blk`;

export async function listVolumes(bucket: BucketClient, folder: string): Promise<StoredVolume[]> {
  let folders = [`${folder}/${PARTS.volumes}/backupstore/volumes`];
  // The path has two levels of hash and then the volume's name. A deep listing would name every block.
  for (let level = 0; level < 3; level++) {
    folders = (await inParallel(folders, async (one) => (await bucket.list(one)).folders)).flat();
  }
  const volumes = await inParallel(folders, async (one): Promise<StoredVolume[]> => {
    const { data } = volumeFile.safeParse(await bucket.readJson(`${one}/volume.cfg`));
    if (!data) return [];
    const { Name: name, LastBackupName: id, LastBackupAt: at } = data;
    const newest = id && at ? { id, time: new Date(at).toISOString() } : undefined;
    return [{ name, path: path.posix.relative(folder, one), bytes: sizeOf(data), claim: claimOf(data.Labels), newest }];
  });
  return volumes.flat();
}

/** A volume's finished backups, the last written first. Each can be megabytes, so they are read as they are asked for. */
export async function* backupsOf(
  bucket: BucketClient,
  folder: string,
  volume: StoredVolume,
): AsyncIterable<VolumeBackup> {
  const { files } = await bucket.list(`${folder}/${volume.path}/backups`);
  for (const { key } of files.sort((a, b) => b.time.localeCompare(a.time))) {
    const { data } = backupFile.safeParse(await bucket.readJson(key));
    if (!data) continue;
    const blocks = data.Blocks ?? [];
    yield {
      id: data.Name,
      time: new Date(data.SnapshotCreatedAt).toISOString(),
      claim: claimOf(data.Labels),
      shared: data.Labels?.["longhorn.io/volume-access-mode"] === "rwx",
      blocks: blocks.map(({ BlockChecksum }) => BlockChecksum),
    };
  }
}
