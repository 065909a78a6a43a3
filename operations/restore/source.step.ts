import { DATA_KEYS } from "../../config/schema/secrets";
import { fingerprintOf } from "../../plan/names/bucket";
import type { OriginPlan } from "../../plan/services/backups";
import { BucketClient } from "../backups/bucket";
import { openKit, type Kit } from "../backups/kit";
import { readFolderIndex } from "../backups/listing";
import type { StepLogic } from "../base/step";
import { claimProblems } from "./claims";
import { findSource, pickBackup } from "./pick";

export interface Outputs {
  /** The folder that the stack was restored from, or empty if it was not restored. */
  folder: string;
  /** What the stack takes over from the kit. */
  secrets: Record<string, string>;
}

/** A restore copies blocks, so the volumes are encrypted afterwards exactly if they were before. */
function* keyProblems(fingerprint: string | undefined, encrypted: boolean, kit: Kit | undefined): Iterable<string> {
  const key = kit?.secrets["volume-key"];
  if (encrypted !== (fingerprint !== undefined)) {
    const theirs = encrypted ? "are not encrypted" : "are encrypted";
    yield `storage.encrypted is ${encrypted}, but the backup's volumes ${theirs}, and a restore cannot change that; set it to ${!encrypted}.`;
  }
  if (fingerprint === undefined || (key && fingerprintOf(key) === fingerprint)) return;
  yield `restore.kit ${kit ? "lacks" : "is not set, but only it has"} the key of the backup's volumes; use that stack's kit.`;
}

/** Runs once, before anything is paid for: finds the backup, checks that it fits, and opens the kit. */
export const origin: StepLogic<OriginPlan, Outputs> = {
  changed(state, { restore }) {
    if (!restore) return false;
    if (!state.folder || !`${state.folder}/`.startsWith(`${restore.from ?? state.folder}/`)) {
      throw new Error(
        `restore is set, but this stack ${state.folder ? `was restored from ${state.folder}` : "exists already"}, and a ` +
          "restore never overwrites data. Remove it, and restore into a new stack, or the database alone with restore.database.",
      );
    }
    const kept = Object.keys(state.secrets).some((name) => !DATA_KEYS.includes(name));
    if (!restore.kit || restore.keepSecrets === kept) return false;
    throw new Error(
      `restore.kit and restore.keepSecrets count only at a stack's first \`up\`, and this one ${kept ? "took the kit's" : "made its own"} ` +
        "secrets. Take the change back, and set them with secrets or secretGenerations.",
    );
  },
  async apply({ restore, encrypted, sizes }) {
    if (!restore) return { folder: "", secrets: {} };
    const { kit: encryptedKit, passphrase = "", ...kept } = restore;
    const kit = encryptedKit
      ? await openKit(encryptedKit, passphrase, ["restore.kit", "restore.passphrase"])
      : undefined;
    const bucket = await BucketClient.open(restore.source, restore.section);
    const folder = await findSource(bucket, restore.from ?? kit?.backups.folder ?? "");
    const problems = [
      ...keyProblems((await readFolderIndex(bucket, folder))?.keyFingerprint, encrypted, kit),
      ...claimProblems(await pickBackup(bucket, folder, restore), sizes),
    ];
    if (problems.length > 0) throw new Error([`${folder} cannot be restored here:`, ...problems].join("\n  - "));
    const taken = Object.entries(kit?.secrets ?? {}).filter(
      ([name]) => restore.keepSecrets || DATA_KEYS.includes(name),
    );
    // `restore` is saved without the kit, so that taking the kit out of config takes it out of the state too.
    return { folder, secrets: Object.fromEntries(taken), restore: kept };
  },
};
