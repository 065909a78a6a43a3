import { dumpKeyOf, fingerprintOf } from "../../plan/names/bucket";
import type { BucketClient } from "../backups/bucket";
import { openKit } from "../backups/kit";
import { isEncrypted, readFolderIndex } from "../backups/listing";

export interface KeySources {
  /** The fingerprint of this stack's volume key, if it has one. */
  ownFingerprint?: string;
  /** The text or the path of the kit of the stack that made the dump. */
  kit?: string;
  passphrase?: string;
}

/**
 * Gives the key of a dump that another stack has encrypted, and undefined for a dump that this stack can open itself.
 * It throws if there is no such key, which is before the app is stopped for the load.
 */
export async function foreignDumpKey(bucket: BucketClient, folder: string, dump: string, sources: KeySources) {
  const fingerprint = (await readFolderIndex(bucket, folder))?.keyFingerprint;
  if (fingerprint === sources.ownFingerprint || !(await isEncrypted(bucket, folder, dump))) return undefined;
  const { kit, passphrase = "" } = sources;
  const key = kit && (await openKit(kit, passphrase, ["restore.kit", "restore.passphrase"])).secrets["volume-key"];
  if (key && fingerprintOf(key) === fingerprint) return dumpKeyOf(key);
  throw new Error(
    `restore.database is ${dump}, which is encrypted with the key of ${folder}, ${kit ? "and restore.kit is another stack's" : "not with this stack's"}. ` +
      "Set restore.kit and restore.passphrase to that stack's recovery kit.",
  );
}
