/** What is copied out of the cluster, where to, and when. */
import { CronExpressionParser } from "cron-parser";
import { defaulted, integer, Refusal, scalar, section } from "../values";
import { BUCKET_KEYS, regionOf } from "./s3";

const SHORTHANDS: Record<string, string> = { hourly: "0 * * * *", daily: "0 0 * * *", weekly: "0 0 * * 0" };

/** A cron line in the dialect that Kubernetes, Longhorn and k3s all read. */
export const cron = scalar(
  'but must be a cron line in UTC, such as "0 */6 * * *", or hourly, daily or weekly',
  (text) => {
    const shorthand = Object.entries(SHORTHANDS).find(([name]) => name === text.toLowerCase().replace(/^@/, ""));
    const line = shorthand?.[1] ?? text.split(/\s+/).join(" ");
    if (!/^(([\d*/,-]|[a-z]{3})+( |$)){5}$/i.test(line)) return undefined;
    if (/[ ,-]7[^ ]*$/.test(line)) return new Refusal("but the days of the week go from 0 to 6; write Sunday as 0");
    try {
      CronExpressionParser.parse(line, { tz: "UTC" }).next();
      return line;
    } catch {
      return undefined;
    }
  },
);

/** A folder in a bucket. Slashes at its ends are dropped. */
export function folder(depth: number) {
  return scalar(`but must be a folder such as claw/prod: up to ${depth} parts of letters, digits and _.-`, (text) => {
    const parts = text.replace(/^\/+|\/+$/g, "").split("/");
    return parts.length <= depth && parts.every((part) => /^\w[\w.-]{0,62}$/.test(part)) ? parts.join("/") : undefined;
  });
}

export const PREFIX_DEPTH = 3;
/** Longhorn keeps at most 100 backups or snapshots for one job. */
const retention = integer(1, 100);

export const backups = section({
  ...BUCKET_KEYS,
  region: BUCKET_KEYS.region.optional().describe("The region that requests are signed for. By default the endpoint's."),
  prefix: folder(PREFIX_DEPTH)
    .optional()
    .describe("The folder in which the stack makes a folder of its own. By default the stack's `name`."),
  schedule: cron.default("0 */6 * * *").describe("When the database, the volumes and etcd are backed up, in UTC."),
  retention: retention.default(28).describe("How many backups of each are kept."),
  maxAgeHours: integer(1, 8760)
    .optional()
    .describe("The age at which `status` calls the newest backup too old. By default, when one is two hours overdue."),
  snapshots: defaulted({
    schedule: cron.default("30 * * * *").describe("When they are taken, in UTC."),
    retention: retention.default(6).describe("How many of each volume are kept."),
  }).describe("Longhorn's snapshots, which stay on the nodes' disks."),
  timeoutMinutes: integer(1, 1440).default(240).describe("How long one dump, load or restore of a volume may take."),
  trimSchedule: cron
    .default("45 3 * * 0")
    .describe("When volumes give back the space of deleted files, in UTC. Encrypted ones cannot."),
})
  .transform((given) => ({ ...given, region: given.region ?? regionOf(given.endpoint) }))
  .optional()
  .describe("Backups of the database, every volume and etcd, to one S3 bucket.");
