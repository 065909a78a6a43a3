import { PODS } from "../../../../plan/names/clawmanager";
import { BACKUP_JOB } from "../../../../plan/names/longhorn";
import type { MonitoringPlan } from "../plan";
import { lastRunUnfinished, type Alert } from "./alert";

const LATE = { name: "BackupLate", severity: "critical", for: "15m" } as const;
const FAILED = { name: "BackupFailed", severity: "warning", for: "15m" } as const;

const cronJob = (metric: string, name: string) => `kube_cronjob_${metric}{cronjob="${name}"}`;
/** Nothing can be late before backups have been on for that long. */
const BACKUPS_BEGAN = cronJob("created", PODS.dump);

/** It is 0 for a volume that has no backup. The range bridges the restart of a manager. */
const VOLUME_BACKED_UP = "max by (pvc_namespace, pvc) (max_over_time(longhorn_volume_last_backup_at[15m]))";
/** With the labels that Longhorn gives a claim. */
const CLAIM_CREATED = `max by (pvc_namespace, pvc) (label_replace(label_replace(
  kube_persistentvolumeclaim_created, "pvc", "$1", "persistentvolumeclaim", "(.*)"), "pvc_namespace", "$1", "namespace", "(.*)"))`;
const CLAIM = "{{ $labels.pvc_namespace }}/{{ $labels.pvc }}";

const tooOld = (seconds: number) => `no backup from the last ${Math.floor(seconds / 3600)} hours`;

function database(limit: number): Alert[] {
  const part = "database";
  return [
    {
      ...LATE,
      part,
      expr: `time() - max(${cronJob("status_last_successful_time", PODS.dump)} or ${BACKUPS_BEGAN}) > ${limit}`,
      summary: `The database has ${tooOld(limit)}.`,
    },
    {
      ...FAILED,
      part,
      expr: `max(${lastRunUnfinished(PODS.dump)} unless ${cronJob("status_active", PODS.dump)} > 0)`,
      summary: "The last dump of the database failed.",
    },
  ];
}

function volumes(limit: number): Alert[] {
  const part = "volume";
  const lastRun = `scalar(${cronJob("status_last_schedule_time", BACKUP_JOB)})`;
  return [
    {
      ...LATE,
      part,
      expr: `time() - ${VOLUME_BACKED_UP} > ${limit}
        and time() - ${CLAIM_CREATED} > ${limit}
        and on () time() - ${BACKUPS_BEGAN} > ${limit}`,
      summary: `The volume of ${CLAIM} has ${tooOld(limit)}.`,
    },
    {
      ...FAILED,
      part,
      // Longhorn's Job succeeds even if a backup fails, so this looks for the volumes that a run has left behind.
      expr: `${VOLUME_BACKED_UP} < ${lastRun}
        and ${CLAIM_CREATED} + 600 < ${lastRun}
        and on () ${cronJob("status_active", BACKUP_JOB)} == 0`,
      summary: `The last run of backups made none of the volume of ${CLAIM}.`,
    },
  ];
}

function etcd(limit: number): Alert {
  return {
    ...LATE,
    part: "etcd",
    expr: `time() - max(k3s_etcd_snapshot_created{storage="s3", ready="true"} or ${BACKUPS_BEGAN}) > ${limit}`,
    summary: `etcd has ${tooOld(limit)} in the bucket.`,
  };
}

export function backupAlerts({ lateAfter, hasLonghorn, isFleet }: MonitoringPlan): Alert[] {
  if (!lateAfter) return [];
  return [
    ...database(lateAfter.data),
    ...(hasLonghorn ? volumes(lateAfter.data) : []),
    ...(isFleet ? [etcd(lateAfter.etcd)] : []),
  ];
}
