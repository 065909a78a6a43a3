/** The fields of Longhorn's own objects that steps read. */
import { z } from "zod";
import { ifExists, type Kube } from "../steps/kube";

export const LONGHORN_NAMESPACE = "longhorn-system";
export const LONGHORN_API = { group: "longhorn.io", version: "v1beta2", namespace: LONGHORN_NAMESPACE };

const metadata = z.object({ name: z.string() });
const text = z.string().default("");
const disk = z.object({ conditions: z.array(z.object({ type: text, status: text })).nullish() });

const KINDS = {
  nodes: z.object({ metadata, status: z.object({ diskStatus: z.record(z.string(), disk).nullish() }).optional() }),
  replicas: z.object({ metadata, spec: z.object({ nodeID: text, volumeName: text, healthyAt: text, failedAt: text }) }),
  volumes: z.object({
    metadata,
    spec: z.object({ numberOfReplicas: z.number() }),
    status: z
      .object({ robustness: text, kubernetesStatus: z.object({ namespace: text, pvcName: text }).optional() })
      .optional(),
  }),
};
export type LonghornObject<Plural extends keyof typeof KINDS> = z.output<(typeof KINDS)[Plural]>;

/** Empty where Longhorn is not installed. */
export async function listLonghorn<Plural extends keyof typeof KINDS>(kube: Kube, plural: Plural) {
  const reply: unknown = await ifExists(kube.custom.listNamespacedCustomObject({ ...LONGHORN_API, plural }));
  return z.object({ items: z.array(KINDS[plural]) }).parse(reply ?? { items: [] }).items as LonghornObject<Plural>[];
}

export async function patchLonghorn(kube: Kube, plural: keyof typeof KINDS, name: string, spec: object): Promise<void> {
  await ifExists(kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, plural, name, body: { spec } }));
}

export async function deleteLonghorn(kube: Kube, plural: keyof typeof KINDS, name: string): Promise<void> {
  await ifExists(kube.custom.deleteNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
}
