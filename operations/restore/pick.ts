/** Which dump and which volume backups make up "the backup" that config names. */
import { commandLine } from "../../config/environment/invocation";
import { timeOfDump } from "../../config/schema/restore";
import type { RestorePlan } from "../../plan/services/backups";
import { inParallel, type BucketClient } from "../backups/bucket";
import { findStacks, listDumps, type Saved } from "../backups/listing";
import {
  backupsOf,
  listVolumes,
  showClaim,
  type Claim,
  type StoredVolume,
  type VolumeBackup,
} from "../backups/longhorn-store";

const HOUR_MS = 3_600_000;
const LIST = `\`${commandLine("backup", "list")}\` shows what there is`;

export interface PickedVolume {
  volume: StoredVolume;
  backup: VolumeBackup;
  claim: Claim;
}

export interface Picked {
  dump: Saved;
  volumes: PickedVolume[];
  /** Claims that had no backup for `lookBackDays`. Longhorn keeps a deleted volume's backups for ever. */
  skipped: string[];
}

/**
 * Finds the one stack's folder at or below `from` that has dumps.
 * @param dump if given, only a folder that has this dump counts
 */
export async function findSource(bucket: BucketClient, from: string, dump?: string): Promise<string> {
  const all = await inParallel(await findStacks(bucket, from), async (folder) => {
    const dumps = (await listDumps(bucket, folder)).filter(({ id }) => dump === undefined || id === dump);
    return dumps.slice(-1).map(({ time }) => ({ folder, time }));
  });
  const [only, ...others] = all.flat();
  if (!only) {
    const what = dump ? `the dump ${dump}` : "a backup";
    throw new Error(
      `restore names ${what} in "${from}", but the bucket ${bucket.settings.bucket} has none there; ${LIST}.`,
    );
  }
  if (others.length === 0) return only.folder;
  const choices = [only, ...others].map(({ folder, time }) => `${folder} (newest backup ${time})`);
  throw new Error(
    `restore.from is "${from}", which holds the backups of several stacks; name one: ${choices.join(", ")}.`,
  );
}

/**
 * Picks the volume backup that goes with `at`. A scheduled backup dumps the database and backs up the volumes at about
 * the same time, in either order, so for a dump this takes the nearest.
 */
function choose(backups: VolumeBackup[], at: string): VolumeBackup | undefined {
  const newestFirst = backups.toSorted((a, b) => b.time.localeCompare(a.time));
  const dumped = timeOfDump(at);
  if (!dumped) return newestFirst.find(({ time }) => at === "latest" || time <= at);
  const distance = ({ time }: VolumeBackup): number => Math.abs(Date.parse(time) - Date.parse(dumped));
  const notLate = newestFirst.filter(({ time }) => Date.parse(time) <= Date.parse(dumped) + HOUR_MS);
  return notLate.sort((a, b) => distance(a) - distance(b))[0];
}

async function pickFor(
  bucket: BucketClient,
  folder: string,
  volume: StoredVolume,
  at: string,
): Promise<PickedVolume[]> {
  const limit = timeOfDump(at) ?? at;
  const read = [];
  for await (const backup of backupsOf(bucket, folder, volume)) {
    read.push(backup);
    if (at === "latest" || backup.time <= limit) break;
  }
  const backup = choose(read, at);
  return backup?.claim ? [{ volume, backup, claim: backup.claim }] : [];
}

export async function pickBackup(
  bucket: BucketClient,
  folder: string,
  { at, lookBackDays }: Pick<RestorePlan, "at" | "lookBackDays">,
): Promise<Picked> {
  const dumps = await listDumps(bucket, folder);
  const dump = dumps.findLast(({ id, time }) => (timeOfDump(at) ? id === at : at === "latest" || time <= at));
  if (!dump) {
    const range = `its dumps go from ${dumps[0]?.id ?? "none"} to ${dumps.at(-1)?.id ?? "none"}`;
    throw new Error(`restore.at is "${at}", but ${folder} has no such backup: ${range}; ${LIST}.`);
  }
  const found = await inParallel(await listVolumes(bucket, folder), (volume) => pickFor(bucket, folder, volume, at));
  // A claim that was deleted and made again has had two volumes, and the later one wins.
  const oldestFirst = found.flat().sort((a, b) => a.backup.time.localeCompare(b.backup.time));
  const all = [...new Map(oldestFirst.map((one) => [showClaim(one.claim), one])).values()];
  const since = Date.parse(dump.time) - lookBackDays * 24 * HOUR_MS;
  const isRecent = ({ backup }: PickedVolume): boolean => Date.parse(backup.time) >= since;
  return {
    dump,
    volumes: all.filter(isRecent),
    skipped: all.filter((one) => !isRecent(one)).map(({ claim }) => showClaim(claim)),
  };
}
