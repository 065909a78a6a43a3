export const LONGHORN_NAMESPACE = "longhorn-system";
export const LONGHORN_API = { group: "longhorn.io", version: "v1beta2", namespace: LONGHORN_NAMESPACE };
/** The `app` label of its managers, and the port of their metrics. That is also its whole API, which has no login. */
export const LONGHORN_MANAGER = { app: "longhorn-manager", port: 9500 };
export const KEY_SECRET = { namespace: LONGHORN_NAMESPACE, name: "clawfleet-volume-key" };
/** The RecurringJob that backs volumes up, and the CronJob that Longhorn makes of it. */
export const BACKUP_JOB = "clawfleet-backup";
/** Selects the workloads that Longhorn deploys by itself: its CSI driver, and each engine's image. */
export const OWN_WORKLOADS = {
  namespace: LONGHORN_NAMESPACE,
  labelSelector: "longhorn.io/managed-by=longhorn-manager",
};
/** How long a failed replica is kept, in case its node returns. Longhorn's own class says the same. */
export const STALE_REPLICA_MINUTES = 30;
/** The tag of Longhorn's nodes outside the agent pools, which the platform's volumes select. */
export const PLATFORM_TAG = "clawfleet-platform";
