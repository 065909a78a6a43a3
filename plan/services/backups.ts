/** Backups and restores, as the components take them. */
import { isDeepStrictEqual } from "node:util";
import type { Config, VolumeName } from "../../config/schema";
import { regionOf, type Bucket } from "../../config/schema/s3";
import { isOnCsi } from "./csi";
import { deployed } from "./workloads";

type Given = NonNullable<Config["backups"]>;

export interface BackupsPlan extends Pick<
  Given,
  "schedule" | "retention" | "maxAgeHours" | "snapshots" | "trimSchedule"
> {
  bucket: Bucket;
  prefix: string;
  /** The schedule of etcd snapshots, if the `k3s` section sets one of its own. */
  etcdSchedule?: string;
  /** How long one dump, load or restore of a volume may take. */
  timeoutSeconds: number;
}

export interface Source {
  source: Bucket;
  /** The config section that names this bucket, for messages. */
  section: "backups" | "restore";
}

/** The restore of a whole backup into a new stack. */
export interface RestorePlan extends Source {
  /** A stack's folder, or a prefix with one stack in it. @default the kit's */
  from?: string;
  /** `latest`, a dump's id, or a time. */
  at: string;
  lookBackDays: number;
  /** The recovery kit's text, or its path. */
  kit?: string;
  passphrase?: string;
  keepSecrets: boolean;
}

/** The restore of the database alone, which a live stack can take too. */
export interface DatabaseRestorePlan extends Source {
  /** @default the stack's own folder */
  from?: string;
  dump: string;
  generation: number;
  /** The text or the path of the kit of the stack that encrypted the dump, if that was another. */
  kit?: string;
  passphrase?: string;
}

export interface OriginPlan {
  restore?: RestorePlan;
  /** Whether this stack encrypts its volumes. */
  encrypted: boolean;
  /** The sizes, in GiB, of the platform's claims that are on Longhorn. */
  sizes: Partial<Record<VolumeName, number>>;
}

export interface DataPlan {
  backups?: BackupsPlan;
  origin: OriginPlan;
  databaseRestore?: DatabaseRestorePlan;
}

export function bucketOf({ endpoint, bucket, region, accessKey, secretKey }: Bucket): Bucket {
  return { endpoint, bucket, region, accessKey, secretKey };
}

/** The bucket that a restore reads. Each setting that `restore` leaves out is taken from `backups`. */
export function sourceOf(own: Bucket, restore: Config["restore"]): Source {
  const region = restore?.region ?? (restore?.endpoint ? regionOf(restore.endpoint) : own.region);
  const source = bucketOf({ ...own, ...restore, region });
  return { source, section: isDeepStrictEqual(source, bucketOf(own)) ? "backups" : "restore" };
}

export function planData(config: Config): DataPlan {
  const { name, backups, restore, storage } = config;
  const onLonghorn = deployed(config, storage.volumes).filter(([volume]) => !isOnCsi(config, volume));
  const origin = { encrypted: storage.encrypted, sizes: Object.fromEntries(onLonghorn) };
  if (!backups) return { origin };
  const { prefix = name, schedule, retention, maxAgeHours, snapshots, trimSchedule } = backups;
  const timing = {
    schedule,
    retention,
    maxAgeHours,
    snapshots,
    trimSchedule,
    timeoutSeconds: backups.timeoutMinutes * 60,
  };
  const etcdSchedule = config.k3s["etcd-snapshot-schedule-cron"]?.toString();
  const plan = { backups: { bucket: bucketOf(backups), prefix, etcdSchedule, ...timing }, origin };
  if (!restore) return plan;
  const { from, at, lookBackDays, kit, passphrase, keepSecrets, database: dump, generation } = restore;
  const source = { ...sourceOf(backups, restore), from };
  return dump
    ? { ...plan, databaseRestore: { ...source, dump, generation, kit, passphrase } }
    : { ...plan, origin: { ...origin, restore: { ...source, at, lookBackDays, kit, passphrase, keepSecrets } } };
}
