import type { Bucket } from "../../config/schema/s3";
import type { RestorePlan } from "../../plan/services/backups";
import { BucketClient, inParallel } from "../backups/bucket";
import { showClaim } from "../backups/longhorn-store";
import type { StepLogic } from "../base/step";
import { connect } from "../kubernetes/client";
import { claimProblems, isRestored, type ClaimSizes } from "./claims";
import { copyBackup } from "./copy";
import { pickBackup } from "./pick";
import { awaitBackups, isInPlace, offerToClaim, restoreVolume, type VolumeSettings } from "./volume";

export interface Restore extends Pick<RestorePlan, "source" | "section" | "at" | "lookBackDays">, VolumeSettings {
  from: string;
  own: Bucket;
  ownFolder: string;
  sizes: ClaimSizes;
}

/** What was restored. */
export interface RestoreReport {
  from: string;
  dump: string;
  /** The time of each claim's backup. */
  volumes: Record<string, string>;
  skipped: string[];
}

/** Runs once, before any claim is made. */
export const restoredVolumes: StepLogic<{ kubeconfig: string; restore?: Restore }, { report?: RestoreReport }> = {
  changed({ restore: was, report }, { restore }) {
    if (!restore || restore.at === was?.at || restore.at === report?.dump) return false;
    const made = report ? `was restored to ${report.dump}` : "has its volumes already";
    throw new Error(
      `restore.at is "${restore.at}", but this stack ${made}, and a restore never overwrites data. Take the change ` +
        "back, and restore into a new stack, or the database alone with restore.database.",
    );
  },
  async apply({ kubeconfig, restore }) {
    if (!restore) return {};
    const kube = await connect(kubeconfig);
    const source = { bucket: await BucketClient.open(restore.source, restore.section), folder: restore.from };
    const own = { bucket: await BucketClient.open(restore.own), folder: restore.ownFolder };
    const picked = await pickBackup(source.bucket, source.folder, restore);
    // Config may have changed since the first check, if that run failed.
    const problems = [...claimProblems(picked, restore.sizes)];
    if (problems.length > 0) throw new Error(problems.join("\n"));

    const volumes = picked.volumes.filter(({ claim }) => isRestored(claim, restore.sizes));
    const missing = (await inParallel(volumes, async (one) => ((await isInPlace(kube, one)) ? [] : [one]))).flat();
    for (const one of missing) await copyBackup(source, own, one);
    await awaitBackups(kube, missing, restore);
    await inParallel(missing, (one) => restoreVolume(kube, one, restore));
    // Only once all have come back, so that a failure leaves the choice of backup open.
    await inParallel(missing, (one) => offerToClaim(kube, one, restore));

    const times = Object.fromEntries(volumes.map(({ claim, backup }) => [showClaim(claim), backup.time]));
    return { report: { from: source.folder, dump: picked.dump.id, volumes: times, skipped: picked.skipped } };
  },
};
