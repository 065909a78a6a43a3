/** What there is to watch in a stack, as plain data. It holds no secret. */
import { CronExpressionParser } from "cron-parser";
import type { Config } from "../../../../config/schema";
import type { OwnClusterPlan } from "../../../../plan/own-cluster";
import { EDGE } from "../../../../plan/names/edge";
import { LONGHORN_MANAGER, LONGHORN_NAMESPACE } from "../../../../plan/names/longhorn";
import type { StackPlan } from "../../../../plan/stack";

/** Pods of another component that serve metrics. */
export interface Source {
  job: string;
  namespace: string;
  app: string;
  port: number;
}

export interface MonitoringPlan {
  /** The stack's `name`, which labels every alert. */
  stack: string;
  /** Whether the nodes, k3s and etcd are ours. */
  isFleet: boolean;
  hasLonghorn: boolean;
  sources: Source[];
  /** The ranges of the nodes' addresses. */
  nodeCidrs: string[];
  apiServers: { cidrs: string[]; ports: number[] };
  /** The nodes that config keeps cordoned. */
  cordoned: string[];
  /** The autoscaled groups, with whose names those of their nodes begin. */
  groups: string[];
  /** How long a node may stay cordoned while it reboots or leaves. */
  cordonSeconds: number;
  /** The ages in seconds from which a backup is late, if there are backups. */
  lateAfter?: { data: number; etcd: number };
  /** The page of recipes. */
  recipesUrl: string;
}

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
/** How long a backup may take before it is missed. */
const GRACE = 2 * HOUR;

const steps = (sorted: number[]): number[] => sorted.slice(1).map((value, i) => value - (sorted[i] ?? value));

/** The longest time in seconds between two runs of a cron line, within a leap year and the year after it. */
export function longestGap(line: string): number {
  const { hour, minute } = CronExpressionParser.parse(line).fields;
  const times = hour.values.flatMap((h) => minute.values.map((m) => h * HOUR + m * MINUTE));
  const midnights = CronExpressionParser.parse(line.replace(/^\S+ \S+/, "0 0"), {
    currentDate: "2028-01-01T00:00:00Z",
    tz: "UTC",
  });
  const days = [midnights.next().getTime() / 1000];
  const end = line.endsWith(" * * *") ? 0 : Date.parse("2030-01-01") / 1000;
  do days.push(midnights.next().getTime() / 1000);
  while (Math.max(...days) < end);
  const overnight = Math.max(DAY, ...steps(days)) - (Math.max(...times) - Math.min(...times));
  return Math.max(overnight, ...steps(times));
}

function lateAfter({ backups }: StackPlan | OwnClusterPlan): MonitoringPlan["lateAfter"] {
  if (!backups) return undefined;
  const { schedule, etcdSchedule = schedule, maxAgeHours } = backups;
  const limit = (line: string) => (maxAgeHours ? maxAgeHours * HOUR : longestGap(line) + GRACE);
  return { data: limit(schedule), etcd: limit(etcdSchedule) };
}

export function planMonitoring(config: Config, plan: StackPlan | OwnClusterPlan): MonitoringPlan {
  const fleet = plan.kind === "fleet" ? plan.fleet : undefined;
  const hasLonghorn = !config.cluster?.storageClasses;
  const edge = { job: "edge", namespace: EDGE.namespace, app: EDGE.app, port: EDGE.metricsPort };
  // Each manager reports only its own node, and the volumes that it owns.
  const longhorn = { job: "longhorn", namespace: LONGHORN_NAMESPACE, ...LONGHORN_MANAGER };
  return {
    stack: config.name,
    isFleet: fleet !== undefined,
    hasLonghorn,
    sources: hasLonghorn ? [edge, longhorn] : [edge],
    nodeCidrs: fleet ? [fleet.network.nodesSubnet] : plan.longhorn.hostRanges,
    apiServers: plan.app.apiServers,
    cordoned: fleet?.nodes.filter(({ actions }) => actions.cordon).map(({ name }) => name) ?? [],
    groups: fleet?.groups.map(({ name }) => name) ?? [],
    cordonSeconds: 2 * config.timeouts.drainSeconds + HOUR,
    lateAfter: lateAfter(plan),
    recipesUrl: config.monitoring?.recipesUrl?.replace(/#.*/, "") ?? "docs/alerts.md",
  };
}
