import type { Config } from "../../config/schema";
import type { K3sSettings } from "../../config/schema/k3s";

/**
 * The Secret in kube-system that holds the bucket's keys. k3s reads it at each snapshot, so new keys need no restart
 * and are on no host's disk.
 */
export const SNAPSHOT_SECRET = "clawfleet-etcd-snapshots";

/** The user's k3s settings, plus those that send etcd snapshots to the backup bucket. */
export function k3sSettingsOf({ k3s, backups }: Config): K3sSettings {
  if (!backups) return k3s;
  return {
    "etcd-snapshot-schedule-cron": backups.schedule,
    ...k3s,
    "etcd-s3": true,
    // k3s reads the Secret only while this is at its default of 5. If left out, it would follow
    // etcd-snapshot-retention.
    "etcd-s3-retention": 5,
    "etcd-s3-config-secret": SNAPSHOT_SECRET,
  };
}
