import { z } from "zod";
import { inParallel, type BucketClient } from "../backups/bucket";
import { backupKey, blockKey, showClaim } from "../backups/longhorn-store";
import { retry } from "../base/wait";
import type { PickedVolume } from "./pick";

/**
 * How long each request is retried. A volume takes tens of thousands, and the client retries none whose connection
 * broke.
 */
const PATIENCE_SECONDS = 120;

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
  const wait = {
    goal: `the copy of the backup of ${showClaim(claim)}`,
    seconds: PATIENCE_SECONDS,
    advice: "The next `up` goes on from here.",
  };
  const copy = async (key: string): Promise<void> => {
    if (await retry(wait, () => own.bucket.copy(source.bucket, `${from}/${key}`, `${to}/${key}`))) return;
    throw new Error(
      `The backup of ${showClaim(claim)} from ${backup.time} lacks ${from}/${key}; name another backup in restore.at.`,
    );
  };
  const { files } = await retry(wait, () => own.bucket.list(to, { deep: true }));
  const copied = new Set(files.map(({ key }) => key));
  const lacking = (keys: string[]) => keys.filter((key) => !copied.has(`${to}/${key}`));
  const blocks = [...new Set(backup.blocks)];
  // The backup's own file comes after its blocks, so that Longhorn never sees a backup that has holes.
  await inParallel(lacking(blocks.map(blockKey)), copy);
  await inParallel(lacking([backupKey(backup.id)]), copy);
  const described = z.looseObject({}).parse(await retry(wait, () => source.bucket.readJson(`${from}/volume.cfg`)));
  const last = { LastBackupName: backup.id, LastBackupAt: backup.time.replace(/\.\d+Z$/, "Z") };
  const text = JSON.stringify({ ...described, ...last, BlockCount: String(blocks.length) });
  await retry(wait, () => own.bucket.write(`${to}/volume.cfg`, text));
}
