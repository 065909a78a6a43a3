/** The fields of Longhorn's own objects that steps read. */
import { z } from "zod";
import { ifExists, type Kube } from "../steps/kube";

export const LONGHORN_NAMESPACE = "longhorn-system";
export const LONGHORN_API = { group: "longhorn.io", version: "v1beta2", namespace: LONGHORN_NAMESPACE };
export const KEY_SECRET = { namespace: LONGHORN_NAMESPACE, name: "clawfleet-volume-key" };
/** The RecurringJob that backs volumes up, and the CronJob that Longhorn makes of it. */
export const BACKUP_JOB = "clawfleet-backup";

const metadata = z.object({ name: z.string(), creationTimestamp: z.string().default("") });
const text = z.string().default("");
const disk = z.object({ conditions: z.array(z.object({ type: text, status: text })).nullish() });

const KINDS = {
  nodes: z.object({ metadata, status: z.object({ diskStatus: z.record(z.string(), disk).nullish() }).optional() }),
  replicas: z.object({ metadata, spec: z.object({ nodeID: text, volumeName: text, healthyAt: text, failedAt: text }) }),
  volumes: z.object({
    metadata,
    spec: z.object({ numberOfReplicas: z.number(), fromBackup: text }),
    status: z
      .object({
        state: text,
        robustness: text,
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

/** Empty where Longhorn is not installed. */
export async function listLonghorn<Plural extends keyof typeof KINDS>(kube: Kube, plural: Plural) {
  const reply: unknown = await ifExists(kube.custom.listNamespacedCustomObject({ ...LONGHORN_API, plural }));
  return z.object({ items: z.array(KINDS[plural]) }).parse(reply ?? { items: [] }).items as LonghornObject<Plural>[];
}

export async function getLonghorn<Plural extends keyof typeof KINDS>(kube: Kube, plural: Plural, name: string) {
  const reply: unknown = await ifExists(kube.custom.getNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
  return reply === undefined ? undefined : (KINDS[plural].parse(reply) as LonghornObject<Plural>);
}

export async function patchLonghorn(kube: Kube, plural: keyof typeof KINDS, name: string, spec: object): Promise<void> {
  await ifExists(kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, plural, name, body: { spec } }));
}

export async function deleteLonghorn(kube: Kube, plural: keyof typeof KINDS, name: string): Promise<void> {
  await ifExists(kube.custom.deleteNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
}
