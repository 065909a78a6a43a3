/**
 * A healthy fleet's metrics, with the names and labels that their sources export: kube-state-metrics 2.19.1,
 * longhorn-manager 1.12.0, the kubelet, k3s, Traefik 3.7 and Alertmanager 0.33. Time begins at 0, as promtool's does.
 */

/** A series' value in each minute. It has none while it does not exist. */
export type Course = number | undefined | ((minute: number) => number | undefined);
export type World = Record<string, Course>;

export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
export const GIB = 2 ** 30;
export const LONG_AGO = -30 * DAY;

export type Span = [from: number, until: number];
export const isIn = (minute: number, ...spans: Span[]) =>
  spans.some(([from, until]) => minute >= from && minute < until);
/** `value` within the spans, and `otherwise` outside them. */
export const during =
  (spans: Span[], value: number | undefined, otherwise?: number): Course =>
  (minute) =>
    isIn(minute, ...spans) ? value : otherwise;
export const ALWAYS: Span[] = [[0, Infinity]];

const APP = "clawmanager-system";
export const NODES = ["control-1", "control-2", "control-3", "workers-1", "workers-2"];

export function node(name: string, { down = [], cordoned = [], exists = ALWAYS }: Record<string, Span[]> = {}): World {
  const flag = (spans: Span[], yes: number) => (minute: number) =>
    isIn(minute, ...exists) ? (isIn(minute, ...spans) ? yes : 1 - yes) : undefined;
  const condition = (which: string, status: string) =>
    `kube_node_status_condition{node="${name}", condition="${which}", status="${status}"}`;
  return {
    [condition("Ready", "true")]: flag(down, 0),
    [condition("Ready", "unknown")]: flag(down, 1),
    [condition("DiskPressure", "true")]: flag([], 1),
    [condition("DiskPressure", "false")]: flag([], 0),
    [`kube_node_spec_unschedulable{node="${name}"}`]: flag(cordoned, 1),
    [`up{job="nodes", node="${name}", pool="${name.replace(/-.*/, "")}"}`]: flag(down, 0),
    [`up{job="longhorn", node="${name}"}`]: flag(down, 0),
    [`kube_lease_renew_time{namespace="kube-node-lease", lease="${name}"}`]: (minute) =>
      isIn(minute, ...exists) ? (down.find((span) => isIn(minute, span))?.[0] ?? minute) * MINUTE : undefined,
  };
}

export function deployment(name: string, down: Span[] = [], { namespace = APP, wanted = 1 } = {}): World {
  const labels = `{namespace="${namespace}", deployment="${name}"}`;
  return {
    [`kube_deployment_spec_replicas${labels}`]: wanted,
    [`kube_deployment_status_replicas_available${labels}`]: during(down, 0, wanted),
  };
}

/** A pod that is created in a minute of the scenario. */
export const newPod = (pod: string, [from, until]: Span): World => ({
  [`kube_pod_created{namespace="${APP}", pod="${pod}", uid="${pod}"}`]: during([[from, until]], from * MINUTE),
});

export const crashing = (namespace: string, pod: string, spans: Span[]): World => ({
  // The series is missing whenever the container runs.
  [`kube_pod_container_status_waiting_reason{namespace="${namespace}", pod="${pod}", container="main", reason="CrashLoopBackOff"}`]:
    (minute) => (isIn(minute, ...spans) && minute % 4 !== 3 ? 1 : undefined),
});

export const unschedulable = (namespace: string, pod: string, spans: Span[]): World => ({
  [`kube_pod_status_unschedulable{namespace="${namespace}", pod="${pod}", uid="${pod}"}`]: during(spans, 1),
});

export const volume = (owner = "workers-1") =>
  `node="${owner}", volume="pvc-1", pvc="mysql-data", pvc_namespace="${APP}"`;

/** Longhorn has a series for each state, which is 1 for the present one. */
export function robustness(
  state: "degraded" | "faulted" | "unknown",
  spans: Span[],
  owner?: string,
  owns = ALWAYS,
): World {
  const states = ["healthy", "degraded", "faulted", "unknown"];
  return Object.fromEntries(
    states.map((one) => [
      `longhorn_volume_robustness{${volume(owner)}, state="${one}"}`,
      (minute: number) =>
        isIn(minute, ...owns) ? Number(one === (isIn(minute, ...spans) ? state : "healthy")) : undefined,
    ]),
  );
}

interface Runs {
  /** In minutes. The first run is in minute 0. */
  every?: number;
  takes?: number;
  /** The minute from which every run fails, and the one from which they succeed again. */
  failing?: Span;
  created?: number;
}

/** When the last run that has ended well began, in minutes. */
export function lastGoodRun(minute: number, { every = 360, takes = 5, failing }: Runs = {}): number {
  const began = Math.floor((minute - takes) / every) * every;
  return failing && isIn(began, failing) ? (Math.ceil(failing[0] / every) - 1) * every : began;
}

export function cronJob(namespace: string, name: string, runs: Runs = {}): World {
  const { every = 360, takes = 5, created = LONG_AGO } = runs;
  const labels = `{namespace="${namespace}", cronjob="${name}"}`;
  const ifMade = (time: number) => (time >= created ? time : undefined);
  return {
    [`kube_cronjob_created${labels}`]: created,
    [`kube_cronjob_status_active${labels}`]: (minute) => Number(minute % every < takes),
    [`kube_cronjob_status_last_schedule_time${labels}`]: (minute) => ifMade((minute - (minute % every)) * MINUTE),
    [`kube_cronjob_status_last_successful_time${labels}`]: (minute) =>
      ifMade((lastGoodRun(minute, runs) + takes) * MINUTE),
  };
}

export const dumps = (runs?: Runs) => cronJob("clawfleet-dumps", "mysql-dump", runs);
export const userCounts = (runs?: Runs) => cronJob(APP, "clawmanager-user-count", { every: 60, takes: 1, ...runs });

/** Longhorn's Job succeeds whether or not the backups do. */
export const volumeBackups = (runs?: Runs): World => ({
  ...cronJob("longhorn-system", "clawfleet-backup", { ...runs, failing: undefined }),
  [SERIES.lastBackup]: (minute) => lastGoodRun(minute, runs) * MINUTE + 20,
});

export const snapshot = (storage: string, ready: boolean) =>
  `k3s_etcd_snapshot_created{name="${storage}-${ready}", storage="${storage}", ready="${ready}"}`;

/** A hundred requests a minute, which get `code` within the spans. */
export function requests(code: number, spans: Span[], perMinute = 100): World {
  const series = (status: number) =>
    `traefik_entrypoint_requests_total{entrypoint="https", code="${status}", method="GET", protocol="http"}`;
  const bad = (minute: number) =>
    spans.reduce((sum, [from, until]) => sum + Math.max(0, Math.min(minute, until) - from), 0);
  return {
    [series(200)]: (minute) => Math.floor((minute - bad(minute)) * perMinute),
    [series(code)]: (minute) => Math.floor(bad(minute) * perMinute) || undefined,
  };
}

export const claim = (stat: string, namespace = APP) =>
  `kubelet_volume_stats_${stat}{node="workers-1", namespace="${namespace}", persistentvolumeclaim="mysql-data"}`;

export const certificate = (cn: string, serial: number) =>
  `traefik_tls_certs_not_after{cn="${cn}", sans="claw.example.com", serial="${serial}"}`;

export const SERIES = {
  lastBackup: `longhorn_volume_last_backup_at{${volume()}}`,
  claimCreated: `kube_persistentvolumeclaim_created{namespace="${APP}", persistentvolumeclaim="mysql-data"}`,
  diskUsage: 'longhorn_disk_usage_bytes{node="workers-1", disk="default-disk-1"}',
  k3sCertificate: 'k3s_certificate_expiration_seconds{node="workers-1", subject="CN=workers-1", usages="ServerAuth"}',
  edgeUp: 'up{job="edge", node="workers-1"}',
  undelivered: 'alertmanager_notifications_failed_total{integration="slack", reason="clientError"}',
};

export const HEALTHY: World = {
  ...Object.fromEntries(NODES.flatMap((name) => Object.entries(node(name)))),
  ...deployment("mysql"),
  ...dumps(),
  ...userCounts(),
  ...volumeBackups(),
  ...robustness("degraded", []),
  ...requests(502, []),
  [snapshot("s3", true)]: (minute) => lastGoodRun(minute) * MINUTE,
  [SERIES.claimCreated]: LONG_AGO,
  [SERIES.diskUsage]: 100 * GIB,
  'longhorn_disk_capacity_bytes{node="workers-1", disk="default-disk-1"}': 300 * GIB,
  [claim("capacity_bytes")]: 10 * GIB,
  [claim("available_bytes")]: 8 * GIB,
  [claim("inodes")]: 655_360,
  [claim("inodes_free")]: 650_000,
  [certificate("ClawManager", 1)]: 700 * DAY,
  [SERIES.k3sCertificate]: 200 * DAY,
  [SERIES.edgeUp]: 1,
  [SERIES.undelivered]: 0,
};
