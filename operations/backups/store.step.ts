import { randomUUID } from "node:crypto";
import type { Bucket } from "../../config/schema/s3";
import { PARTS, type FolderIndex } from "../../plan/names/bucket";
import type { StepLogic } from "../base/step";
import { BucketClient } from "./bucket";
import { readFolderIndex } from "./listing";

export interface Inputs extends Pick<FolderIndex, "name" | "keyFingerprint"> {
  bucket: Bucket;
  folder: string;
}

/**
 * Tries every call that a backup makes, so that a bad key fails now. Then it writes the folder's index file. Nothing
 * ever deletes the folder.
 */
export const backupStore: StepLogic<Inputs> = {
  async apply({ bucket: settings, folder, name, keyFingerprint }) {
    const bucket = await BucketClient.open(settings);
    await bucket.list(folder);
    const [probe, token] = [`${folder}/probe`, randomUUID()];
    await bucket.write(probe, token);
    const echo = (await bucket.read(probe))?.toString();
    if (echo !== token)
      throw new Error(`${settings.endpoint} did not return what it was given; check backups.endpoint.`);
    await bucket.remove(probe);
    const created = (await readFolderIndex(bucket, folder))?.created ?? new Date().toISOString();
    const index: FolderIndex = { format: 1, name, created, keyFingerprint };
    await bucket.write(`${folder}/${PARTS.index}`, JSON.stringify(index));
    return {};
  },
};
