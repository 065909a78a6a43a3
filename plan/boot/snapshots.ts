import type { Config } from "../../config/schema";
import type { K3sSettings } from "../../config/schema/k3s";

/** In kube-system. k3s reads it at each snapshot, so new keys need no restart and are on no host's disk. */
export const SNAPSHOT_SECRET = "clawfleet-etcd-snapshots";

/** The settings of k3s, with those that backups need. */
export function k3sSettingsOf({ k3s, backups }: Config): K3sSettings {
  if (!backups) return k3s;
  return {
    "etcd-snapshot-schedule-cron": backups.schedule,
    ...k3s,
    "etcd-s3": true,
    // k3s reads the Secret only while this has its default. Left out, it would follow etcd-snapshot-retention.
    "etcd-s3-retention": 5,
    "etcd-s3-config-secret": SNAPSHOT_SECRET,
  };
}
