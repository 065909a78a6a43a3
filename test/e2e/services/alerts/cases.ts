/** For each alert, what makes it fire, and what comes close and must not. */
import {
  ALWAYS,
  certificate,
  claim,
  crashing,
  DAY,
  deployment,
  dumps,
  during,
  GIB,
  HOUR,
  LONG_AGO,
  MINUTE,
  newPod,
  node,
  NODES,
  requests,
  robustness,
  SERIES,
  snapshot,
  unschedulable,
  userCounts,
  volume,
  volumeBackups,
  type Span,
  type World,
} from "./series";

export interface Scenario {
  name: string;
  /** How it differs from a healthy fleet. */
  world: World;
  minutes: number;
}

export interface Firing extends Scenario {
  /** Those of the alert in the last minute, beside `severity` and `part`. */
  labels?: Record<string, string>;
  summary: string;
  /** The other alerts that fire with it. */
  also?: string[];
}

export interface Cases {
  fires: Firing[];
  /** In these, no alert fires at any time. */
  quiet: Scenario[];
}

const APP = "clawmanager-system";
const from = (minute: number): Span[] => [[minute, Infinity]];
const CLAIM = { pvc_namespace: APP, pvc: "mysql-data" };
const VOLUME = { ...CLAIM, volume: "pvc-1" };
const MYSQL = { labels: { namespace: APP, deployment: "mysql" }, summary: `${APP}/mysql has no pod that is ready.` };
const failingSince = (minute: number) => ({ failing: [minute, Infinity] as Span });
const claimLeft = (share: string) => ({
  labels: { persistentvolumeclaim: "mysql-data" },
  summary: `The claim mysql-data will fill: ${share} of its space or inodes is left.`,
});

/** By the alert's name, and its part if it has several. */
export const CASES: Record<string, Cases> = {
  "BackupLate database": {
    fires: [
      {
        name: "a dump hangs",
        world: dumps({ takes: 360, ...failingSince(-360) }),
        minutes: 140,
        summary: "The database has no backup from the last 8 hours.",
      },
      {
        name: "no dump has ever succeeded",
        world: { ...dumps({ created: -8 * HOUR, ...failingSince(-3600) }) },
        minutes: 25,
        summary: "The database has no backup from the last 8 hours.",
        also: ["BackupFailed database"],
      },
    ],
    quiet: [{ name: "a dump takes 100 minutes", world: dumps({ takes: 100 }), minutes: 140 }],
  },
  "BackupFailed database": {
    fires: [
      {
        name: "one dump fails",
        world: dumps(failingSince(0)),
        minutes: 21,
        summary: "The last dump of the database failed.",
      },
    ],
    quiet: [{ name: "the dump before the last failed", world: dumps({ failing: [-360, 0] }), minutes: 30 }],
  },
  "BackupLate volume": {
    fires: [
      {
        name: "a volume's backups stop",
        world: volumeBackups(failingSince(0)),
        minutes: 140,
        labels: CLAIM,
        summary: `The volume of ${APP}/mysql-data has no backup from the last 8 hours.`,
        also: ["BackupFailed volume"],
      },
    ],
    quiet: [
      {
        name: "a new volume has had no backup yet",
        world: { [SERIES.lastBackup]: LONG_AGO, [SERIES.claimCreated]: MINUTE },
        minutes: 140,
      },
    ],
  },
  "BackupFailed volume": {
    fires: [
      {
        name: "a run leaves a volume behind",
        world: volumeBackups(failingSince(0)),
        minutes: 21,
        labels: CLAIM,
        summary: `The last run of backups made none of the volume of ${APP}/mysql-data.`,
      },
    ],
    quiet: [{ name: "a run takes 100 minutes", world: volumeBackups({ takes: 100 }), minutes: 140 }],
  },
  "BackupLate etcd": {
    fires: [
      {
        name: "snapshots are taken, but their uploads fail",
        world: { [snapshot("s3", true)]: -6 * HOUR, [snapshot("s3", false)]: 0, [snapshot("control-1", true)]: 0 },
        minutes: 140,
        summary: "etcd has no backup from the last 8 hours in the bucket.",
      },
    ],
    quiet: [
      {
        name: "backups were switched on an hour ago",
        world: { ...dumps({ created: -HOUR }), [snapshot("s3", true)]: undefined },
        minutes: 30,
      },
    ],
  },
  VolumeFaulted: {
    fires: [
      { name: "no replica works", world: robustness("faulted", ALWAYS), minutes: 11 },
      {
        name: "the file system is read-only",
        world: { [`longhorn_volume_file_system_read_only{${volume()}}`]: 1 },
        minutes: 11,
      },
    ].map((one) => ({
      ...one,
      labels: VOLUME,
      summary: `The volume of ${APP}/mysql-data has no working replica, or has turned read-only.`,
    })),
    quiet: [
      { name: "a volume is detached", world: robustness("unknown", ALWAYS), minutes: 20 },
      { name: "the node of a lone replica reboots", world: robustness("faulted", [[2, 9]]), minutes: 20 },
    ],
  },
  VolumeDegraded: {
    fires: [
      {
        name: "a replica stays missing while the volume changes its owner",
        world: {
          ...robustness("degraded", ALWAYS, "workers-1", [[0, 60]]),
          ...robustness("degraded", ALWAYS, "workers-2", from(60)),
        },
        minutes: 121,
        labels: VOLUME,
        summary: `The volume of ${APP}/mysql-data has lacked a replica for two hours.`,
      },
    ],
    quiet: [{ name: "a rebuild takes 100 minutes", world: robustness("degraded", [[0, 100]]), minutes: 130 }],
  },
  "DiskFilling longhorn": {
    fires: [
      {
        name: "a disk nears Longhorn's limit",
        world: { [SERIES.diskUsage]: 216 * GIB },
        minutes: 61,
        labels: { node: "workers-1" },
        summary: "Longhorn's disk on workers-1 is 72% full. From 75% it takes no new replica.",
      },
    ],
    quiet: [{ name: "a disk is two thirds full", world: { [SERIES.diskUsage]: 200 * GIB }, minutes: 70 }],
  },
  "DiskFilling root": {
    fires: [
      {
        name: "the kubelet reports pressure",
        world: { 'kube_node_status_condition{node="control-1", condition="DiskPressure", status="true"}': 1 },
        minutes: 11,
        labels: { node: "control-1" },
        summary: "The root disk of control-1 is so full that Kubernetes evicts pods from it.",
      },
    ],
    quiet: [
      {
        name: "the kubelet frees room by itself",
        world: {
          'kube_node_status_condition{node="control-1", condition="DiskPressure", status="true"}': during(
            [[0, 6]],
            1,
            0,
          ),
        },
        minutes: 15,
      },
    ],
  },
  ClaimFilling: {
    fires: [
      {
        name: "a claim is nearly full",
        world: { [claim("available_bytes")]: GIB / 2 },
        minutes: 31,
        ...claimLeft("5%"),
      },
      {
        name: "a claim fills fast",
        world: { [claim("available_bytes")]: (minute) => (2.5 - minute / 100) * GIB },
        minutes: 50,
        ...claimLeft("20%"),
      },
      {
        name: "a claim runs out of inodes",
        world: { [claim("inodes_free")]: 32_768 },
        minutes: 31,
        ...claimLeft("5%"),
      },
    ],
    quiet: [
      { name: "a claim stays at 80%", world: { [claim("available_bytes")]: 2 * GIB }, minutes: 50 },
      {
        name: "a user's own claim is full",
        world: {
          [claim("available_bytes", "clawmanager-user-7")]: 0,
          [claim("capacity_bytes", "clawmanager-user-7")]: GIB,
        },
        minutes: 40,
      },
    ],
  },
  NodeDown: {
    fires: [
      {
        name: "a worker dies",
        world: node("workers-2", { down: from(1) }),
        minutes: 40,
        labels: { node: "workers-2" },
        summary: "The node workers-2 has not been ready for 15 minutes.",
      },
    ],
    quiet: [{ name: "a worker is away for 12 minutes", world: node("workers-2", { down: [[1, 13]] }), minutes: 20 }],
  },
  "NodeDown autoscaled": {
    fires: [
      {
        name: "the autoscaler leaves a dead node",
        world: node("burst-1a2b3-9f", { down: from(1) }),
        minutes: 40,
        labels: { node: "burst-1a2b3-9f" },
        summary: "The autoscaled node burst-1a2b3-9f has not been ready for 30 minutes, and has not been removed.",
      },
    ],
    quiet: [{ name: "one is down for 22 minutes", world: node("burst-1a2b3-9f", { down: [[1, 23]] }), minutes: 40 }],
  },
  NodeCordoned: {
    fires: [
      {
        name: "a drain is stuck",
        world: node("workers-1", { cordoned: ALWAYS }),
        minutes: 121,
        labels: { node: "workers-1" },
        summary: "The node workers-1 has been cordoned for longer than a reboot or a removal takes.",
      },
    ],
    quiet: [{ name: "config keeps a node cordoned", world: node("parked", { cordoned: ALWAYS }), minutes: 130 }],
  },
  QuorumAtRisk: {
    fires: [
      {
        name: "one of three servers dies",
        world: node("control-2", { down: from(1) }),
        minutes: 12,
        summary: "Only 2 of the control plane's servers answer, so etcd has none to spare or has lost its quorum.",
      },
    ],
    quiet: [
      {
        name: "one of five is away",
        world: { ...node("control-4"), ...node("control-5", { down: ALWAYS }) },
        minutes: 14,
      },
    ],
  },
  "CertificateExpiring k3s": {
    fires: [
      {
        name: "a host has not renewed",
        world: { [SERIES.k3sCertificate]: 20.5 * DAY },
        minutes: 61,
        labels: { node: "workers-1" },
        summary: "A certificate of k3s on workers-1 has 20 days left.",
      },
    ],
    quiet: [{ name: "a host is about to renew", world: { [SERIES.k3sCertificate]: 29 * DAY }, minutes: 70 }],
  },
  "CertificateExpiring site": {
    fires: [
      {
        name: "Let's Encrypt's is not renewed, while the stack's own lasts",
        world: { [certificate("claw.example.com", 2)]: 13.5 * DAY },
        minutes: 61,
        labels: { cn: "claw.example.com", sans: "claw.example.com" },
        summary: "The site's certificate for claw.example.com has 13 days left.",
      },
    ],
    quiet: [
      {
        name: "Traefik still lists a certificate that was renewed",
        world: { [certificate("claw.example.com", 2)]: DAY, [certificate("claw.example.com", 3)]: 61 * DAY },
        minutes: 70,
      },
    ],
  },
  WorkloadDown: {
    fires: [
      { name: "MySQL stops answering", world: deployment("mysql", from(20)), minutes: 23, ...MYSQL },
      { name: "MySQL is scaled to zero", world: deployment("mysql", [], { wanted: 0 }), minutes: 3, ...MYSQL },
      {
        name: "its new pod never starts",
        world: { ...deployment("mysql", from(1)), ...newPod("mysql-5d9c-abcde", [1, Infinity]) },
        minutes: 20,
        ...MYSQL,
      },
      {
        name: "its pod is replaced again and again",
        world: {
          ...deployment("mysql", from(1)),
          ...newPod("mysql-5d9c-abcde", [1, 10]),
          ...newPod("mysql-5d9c-fghij", [10, Infinity]),
        },
        minutes: 20,
        ...MYSQL,
      },
      {
        name: "a new pod is there at last, but is not ready",
        world: { ...deployment("mysql", from(1)), ...newPod("mysql-5d9c-abcde", [6, Infinity]) },
        minutes: 8,
        ...MYSQL,
      },
    ],
    quiet: [
      {
        name: "ClawManager has scaled a runtime to zero",
        world: deployment("hermes-runtime", [], { wanted: 0 }),
        minutes: 20,
      },
      {
        name: "a user's own Deployment is down",
        world: deployment("desktop", ALWAYS, { namespace: "clawmanager-user-7" }),
        minutes: 20,
      },
    ],
  },
  WorkloadCrashLooping: {
    fires: [
      {
        name: "one of the app's pods keeps crashing",
        world: crashing(APP, "clawmanager-app-5d9c-abcde", ALWAYS),
        minutes: 21,
        labels: { namespace: APP, pod: "clawmanager-app-5d9c-abcde" },
        summary: `The pod ${APP}/clawmanager-app-5d9c-abcde keeps crashing.`,
      },
    ],
    quiet: [
      { name: "a user's pod keeps crashing", world: crashing("clawmanager-user-7", "desktop", ALWAYS), minutes: 30 },
    ],
  },
  InstancesUnschedulable: {
    fires: [
      {
        name: "a desktop and a runtime find no room",
        world: {
          ...unschedulable("clawmanager-user-7", "desktop", ALWAYS),
          ...unschedulable(APP, "openclaw-runtime-5d9c-abcde", ALWAYS),
          ...node("parked", { cordoned: ALWAYS }),
        },
        minutes: 16,
        summary: "No node has room for 2 of the pods that run users' agents.",
      },
    ],
    quiet: [
      {
        name: "a desktop waits for a new node",
        world: unschedulable("clawmanager-user-7", "desktop", [[0, 10]]),
        minutes: 20,
      },
    ],
  },
  UserNamespacesLow: {
    fires: [
      {
        name: "the count fails twice",
        world: userCounts(failingSince(0)),
        minutes: 91,
        summary: "Few prepared namespaces are left for new users.",
      },
    ],
    quiet: [{ name: "the count fails once", world: userCounts({ failing: [0, 60] }), minutes: 130 }],
  },
  SiteErrors: {
    fires: [
      {
        name: "the app does not answer the edge",
        world: requests(502, from(1)),
        minutes: 25,
        summary: "The site answers 100% of its requests with a server error.",
      },
    ],
    quiet: [
      { name: "the edge refuses someone", world: requests(429, ALWAYS), minutes: 30 },
      { name: "an idle site has an error now and then", world: requests(502, ALWAYS, 0.5), minutes: 30 },
    ],
  },
  MetricsMissing: {
    fires: [
      { name: "the edge does not answer", world: { [SERIES.edgeUp]: 0 } },
      { name: "the edge is not found", world: { [SERIES.edgeUp]: undefined } },
    ].map((one) => ({
      ...one,
      minutes: 31,
      labels: { job: "edge" },
      summary: "Prometheus cannot read the metrics of edge, so the alerts that need them cannot fire.",
    })),
    quiet: [{ name: "the edge restarts", world: { [SERIES.edgeUp]: during([[5, 8]], 0, 1) }, minutes: 40 }],
  },
  AlertsUndelivered: {
    fires: [
      {
        name: "Slack refuses every message",
        world: { [SERIES.undelivered]: (minute) => minute },
        minutes: 22,
        labels: { integration: "slack" },
        summary: "Alertmanager cannot deliver by slack.",
      },
    ],
    quiet: [
      {
        name: "Slack is away for five minutes",
        world: { [SERIES.undelivered]: (minute) => Math.min(minute, 5) },
        minutes: 30,
      },
    ],
  },
};

const leases = (course: World[string]): World =>
  Object.fromEntries(
    NODES.map((name) => [`kube_lease_renew_time{namespace="kube-node-lease", lease="${name}"}`, course]),
  );

/** The heartbeat fires until shortly before their end. */
export const SILENCES: Scenario[] = [
  { name: "the API takes no more writes", world: leases((minute) => Math.min(minute, 5) * MINUTE), minutes: 7 },
  {
    name: "kube-state-metrics is gone",
    world: leases((minute) => (minute < 5 ? minute * MINUTE : undefined)),
    minutes: 5,
  },
  { name: "alerts are not delivered", world: { [SERIES.undelivered]: (minute) => minute }, minutes: 23 },
];
