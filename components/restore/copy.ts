import { z } from "zod";
import { backupKey, blockKey, showClaim } from "../backups/backupstore";
import { inParallel, type BucketClient } from "../backups/bucket";
import type { PickedVolume } from "./pick";

export interface Place {
  bucket: BucketClient;
  folder: string;
}

/**
 * Copies one backup into the stack's own folder, where it becomes the volume's first. Longhorn writes a lock beside
 * whatever it restores, and prunes wherever it backs up, so it is never shown the source.
 */
export async function copyBackup(source: Place, own: Place, { volume, backup, claim }: PickedVolume): Promise<void> {
  const [from, to] = [`${source.folder}/${volume.path}`, `${own.folder}/${volume.path}`];
  const copy = async (key: string): Promise<void> => {
    if (await own.bucket.copy(source.bucket, `${from}/${key}`, `${to}/${key}`)) return;
    throw new Error(
      `The backup of ${showClaim(claim)} from ${backup.time} lacks ${from}/${key}; name another backup in restore.at.`,
    );
  };
  const blocks = [...new Set(backup.blocks)];
  // The backup's own file comes after its blocks, so that its presence says that an earlier run got through.
  if (!(await own.bucket.read(`${to}/${backupKey(backup.id)}`))) {
    await inParallel(blocks.map(blockKey), copy);
    await copy(backupKey(backup.id));
  }
  const described = z.looseObject({}).parse(await source.bucket.readJson(`${from}/volume.cfg`));
  const last = { LastBackupName: backup.id, LastBackupAt: backup.time.replace(/\.\d+Z$/, "Z") };
  await own.bucket.write(
    `${to}/volume.cfg`,
    JSON.stringify({ ...described, ...last, BlockCount: String(blocks.length) }),
  );
}
