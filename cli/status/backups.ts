/** Whether each part of the stack has a backup that is recent enough. The bucket is asked, not the cluster's opinion. */
import { CronExpressionParser } from "cron-parser";
import { BucketClient } from "../../operations/backups/bucket";
import { takeInventory, type Inventory } from "../../operations/backups/inventory";
import type { BackupsOutput } from "../../operations/backups/output";
import { describeError } from "../../operations/base/wait";
import { connect } from "../../operations/kubernetes/client";
import { claimedVolumes, type ClaimedVolume } from "../backup/claimed";
import { age } from "../shared/table";
import type { BackupsReport } from "./report";

const HOUR_MS = 3_600_000;
/** How long a backup may take before it is missed. */
const GRACE_HOURS = 2;

type Settings = Pick<BackupsOutput, "schedule" | "etcdSchedule" | "maxAgeHours" | "covers">;

export function judgeBackups(settings: Settings, found: Inventory, volumes: ClaimedVolume[], now: Date): BackupsReport {
  const { schedule, etcdSchedule = schedule, maxAgeHours, covers } = settings;
  const ago = (hours: number): Date => new Date(now.getTime() - hours * HOUR_MS);
  const lastRun = (line: string) =>
    CronExpressionParser.parse(line, { currentDate: ago(GRACE_HOURS), tz: "UTC" }).prev();
  const judged = (name: string, line: string, newest?: string, created = "") => {
    const due = maxAgeHours ? ago(maxAgeHours).getTime() : lastRun(line).getTime();
    // A volume or a stack that was made after the due time is not overdue yet.
    const times = [newest, created, found.created].map((time) => Date.parse(time ?? "") || 0);
    const next = CronExpressionParser.parse(line, { currentDate: now, tz: "UTC" }).next().toDate().toISOString();
    return { name, newest: newest ?? null, overdue: Math.max(...times) < due, next };
  };
  const parts = [
    judged("the database", schedule, found.dumps.at(-1)?.time),
    ...(covers.etcd ? [judged("etcd", etcdSchedule, found.snapshots.at(-1)?.time)] : []),
    ...volumes.map(({ name, claim, created }) =>
      judged(`volume ${claim}`, schedule, found.volumes.find((stored) => stored.name === name)?.newest?.time, created),
    ),
  ];
  const problems = parts
    .filter(({ overdue }) => overdue)
    .map(({ name, newest }) =>
      newest ? `the newest backup of ${name} is ${age(newest, now)} old` : `${name} has no backup`,
    );
  return { folder: found.folder, parts, problems };
}

/** @param kubeconfig undefined if the cluster does not answer, in which case no volume is judged */
export async function checkBackups(
  settings: BackupsOutput,
  kubeconfig: string | undefined,
  now: Date,
): Promise<BackupsReport> {
  const { bucket, folder, covers } = settings;
  try {
    const found = await takeInventory(await BucketClient.open(bucket), folder);
    const volumes = covers.volumes && kubeconfig ? await claimedVolumes(await connect(kubeconfig)) : [];
    return judgeBackups(settings, found, volumes, now);
  } catch (error) {
    return { folder, parts: [], problems: [`the backups cannot be checked: ${describeError(error)}`] };
  }
}
