/** What a bucket holds, read from the bucket alone. Lists are oldest first. */
import path from "node:path";
import { PREFIX_DEPTH } from "../../config/schema/backups";
import { timeOfDump } from "../../config/schema/restore";
import { folderIndex, PARTS, type FolderIndex } from "../../plan/names/bucket";
import { inParallel, type BucketClient } from "./bucket";

export interface Saved {
  id: string;
  time: string;
  bytes: number;
}

/** An encrypted dump has the longer ending. */
const DUMP_ENDING = /\.sql\.gz(\.enc)?$/;

const byTime = (a: Saved, b: Saved): number => a.time.localeCompare(b.time);

export async function readFolderIndex(bucket: BucketClient, folder: string): Promise<FolderIndex | undefined> {
  const found = await bucket.readJson(`${folder}/${PARTS.index}`);
  if (found === undefined) return undefined;
  const { data } = folderIndex.safeParse(found);
  if (!data) throw new Error(`${folder}/${PARTS.index} is not in a format that this release reads; upgrade clawfleet.`);
  return data;
}

/** The folders of stacks at or below `under`. */
export async function findStacks(bucket: BucketClient, under: string): Promise<string[]> {
  const { files, folders } = await bucket.list(under);
  if (files.some(({ key }) => key === `${under}/${PARTS.index}`)) return [under];
  if (under.split("/").length > PREFIX_DEPTH) return [];
  return (await inParallel(folders, (folder) => findStacks(bucket, folder))).flat();
}

/** Lists only the dumps that have a receipt, which is a JSON file that is written once the upload has been checked. */
export async function listDumps(bucket: BucketClient, folder: string): Promise<Saved[]> {
  const { files } = await bucket.list(`${folder}/${PARTS.dumps}`);
  const keys = new Set(files.map(({ key }) => key));
  const dumps = files.flatMap(({ key, bytes }) => {
    const id = path.posix.basename(key).replace(DUMP_ENDING, "");
    const time = timeOfDump(id);
    return time && keys.has(key.replace(DUMP_ENDING, ".json")) ? [{ id, time, bytes }] : [];
  });
  return dumps.sort(byTime);
}

export async function isEncrypted(bucket: BucketClient, folder: string, dump: string): Promise<boolean> {
  const { files } = await bucket.list(`${folder}/${PARTS.dumps}`);
  return files.some(({ key }) => key.endsWith(`/${dump}.sql.gz.enc`));
}

export async function listSnapshots(bucket: BucketClient, folder: string): Promise<Saved[]> {
  const { files } = await bucket.list(`${folder}/${PARTS.snapshots}`);
  return files.map(({ key, time, bytes }) => ({ id: path.posix.basename(key), time, bytes })).sort(byTime);
}
