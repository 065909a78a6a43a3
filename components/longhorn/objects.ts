/** The fields of Longhorn's own objects that steps read. */
import { z } from "zod";
import { ifExists, type Kube } from "../steps/kube";

export const LONGHORN_NAMESPACE = "longhorn-system";
export const LONGHORN_API = { group: "longhorn.io", version: "v1beta2", namespace: LONGHORN_NAMESPACE };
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

const text = z.string().default("");
const count = z.coerce.number().default(0);
const metadata = z.object({
  name: z.string(),
  resourceVersion: text,
  creationTimestamp: text,
  deletionTimestamp: text,
});
const disk = z.object({ conditions: z.array(z.object({ type: text, status: text })).nullish() });

const list = z.object({ items: z.array(z.unknown()) });

const KINDS = {
  nodes: z.object({
    metadata,
    spec: z.object({ disks: z.record(z.string(), z.object({ path: text, storageReserved: count })).nullish() }),
    status: z.object({ diskStatus: z.record(z.string(), disk).nullish() }).optional(),
  }),
  replicas: z.object({
    metadata,
    spec: z.object({
      nodeID: text,
      volumeName: text,
      healthyAt: text,
      lastHealthyAt: text,
      failedAt: text,
      active: z.boolean().default(true),
      evictionRequested: z.boolean().default(false),
    }),
  }),
  volumes: z.object({
    metadata: metadata.extend({ annotations: z.record(z.string(), z.string()).nullish() }),
    spec: z.object({
      numberOfReplicas: z.number(),
      size: count,
      staleReplicaTimeout: count,
      image: text,
      fromBackup: text,
    }),
    status: z
      .object({
        state: text,
        robustness: text,
        currentImage: text,
        restoreInitiated: z.boolean().optional(),
        restoreRequired: z.boolean().optional(),
        kubernetesStatus: z.object({ namespace: text, pvcName: text, lastPVCRefAt: text }).optional(),
      })
      .optional(),
  }),
  backups: z.object({ metadata, status: z.object({ state: text }).optional() }),
  backuptargets: z.object({
    metadata,
    spec: z.object({ backupTargetURL: text }),
    status: z
      .object({
        available: z.boolean().optional(),
        lastSyncedAt: z.string().nullish(),
        conditions: z.array(z.object({ type: text, status: text, message: z.string().optional() })).nullish(),
      })
      .optional(),
  }),
};
export type LonghornObject<Plural extends keyof typeof KINDS> = z.output<(typeof KINDS)[Plural]>;

/** As namespace/name. A retained volume has none: it remembers its deleted claim, whose name another may have by now. */
export function claimOf({ status }: LonghornObject<"volumes">): string | undefined {
  const { namespace = "", pvcName, lastPVCRefAt } = status?.kubernetesStatus ?? {};
  return pvcName && !lastPVCRefAt ? `${namespace}/${pvcName}` : undefined;
}

/** @param reply a list, or undefined where Longhorn is not installed */
export function parseLonghorn<Plural extends keyof typeof KINDS>(plural: Plural, reply: unknown) {
  const { items } = list.parse(reply ?? { items: [] });
  return items.map((item) => KINDS[plural].parse(item) as LonghornObject<Plural>);
}

/** Empty where Longhorn is not installed. */
export async function listLonghorn<Plural extends keyof typeof KINDS>(kube: Kube, plural: Plural) {
  const reply: unknown = await ifExists(kube.custom.listNamespacedCustomObject({ ...LONGHORN_API, plural }));
  return parseLonghorn(plural, reply);
}

export async function getLonghorn<Plural extends keyof typeof KINDS>(kube: Kube, plural: Plural, name: string) {
  const reply: unknown = await ifExists(kube.custom.getNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
  return reply === undefined ? undefined : (KINDS[plural].parse(reply) as LonghornObject<Plural>);
}

/** @param resourceVersion makes it fail if the object has changed since it was read */
export async function patchLonghorn(
  kube: Kube,
  plural: keyof typeof KINDS,
  name: string,
  spec: object,
  resourceVersion?: string,
): Promise<void> {
  const body = { metadata: { resourceVersion }, spec };
  await ifExists(kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, plural, name, body }));
}

export async function deleteLonghorn(kube: Kube, plural: keyof typeof KINDS, name: string): Promise<void> {
  await ifExists(kube.custom.deleteNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
}
