/** The fields of Longhorn's own objects that we read. */
import { z } from "zod";

const text = z.string().default("");
const count = z.coerce.number().default(0);
const metadata = z.object({
  name: z.string(),
  resourceVersion: text,
  creationTimestamp: text,
  deletionTimestamp: text,
});
const disk = z.object({
  conditions: z.array(z.object({ type: text, status: text })).nullish(),
  storageMaximum: count,
  storageAvailable: count,
});

const list = z.object({ items: z.array(z.unknown()) });

export const LONGHORN_KINDS = {
  nodes: z.object({
    metadata,
    spec: z.object({
      disks: z.record(z.string(), z.object({ path: text, storageReserved: count })).nullish(),
      tags: z.array(z.string()).nullish(),
    }),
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
      nodeSelector: z.array(z.string()).nullish(),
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
export type LonghornObject<Plural extends keyof typeof LONGHORN_KINDS> = z.output<(typeof LONGHORN_KINDS)[Plural]>;

/**
 * A volume's claim, as namespace/name. A retained volume counts as having none: it remembers its deleted claim, but
 * another claim may have that name by now.
 */
export function claimOf({ status }: LonghornObject<"volumes">): string | undefined {
  const { namespace = "", pvcName, lastPVCRefAt } = status?.kubernetesStatus ?? {};
  return pvcName && !lastPVCRefAt ? `${namespace}/${pvcName}` : undefined;
}

/** @param reply a list, or undefined where Longhorn is not installed */
export function parseLonghorn<Plural extends keyof typeof LONGHORN_KINDS>(plural: Plural, reply: unknown) {
  const { items } = list.parse(reply ?? { items: [] });
  return items.map((item) => LONGHORN_KINDS[plural].parse(item) as LonghornObject<Plural>);
}

/**
 * An annotation with the replica count that we last gave a volume. It tells a count that a failed run left behind from
 * one that someone chose for that volume.
 */
export const REPLICA_COUNT = "clawfleet/replicas";

export const countSetByUs = ({ metadata, spec }: LonghornObject<"volumes">): number | undefined =>
  metadata.annotations?.[REPLICA_COUNT] === String(spec.numberOfReplicas) ? spec.numberOfReplicas : undefined;
