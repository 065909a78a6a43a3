/** Reads and writes Longhorn's own objects. */
import { LONGHORN_KINDS, parseLonghorn, type LonghornObject } from "../../plan/live/longhorn";
import { LONGHORN_API } from "../../plan/names/longhorn";
import { ifExists, type Kube } from "../kubernetes/client";

/** The list is empty where Longhorn is not installed. */
export async function listLonghorn<Plural extends keyof typeof LONGHORN_KINDS>(kube: Kube, plural: Plural) {
  const reply: unknown = await ifExists(kube.custom.listNamespacedCustomObject({ ...LONGHORN_API, plural }));
  return parseLonghorn(plural, reply);
}

export async function getLonghorn<Plural extends keyof typeof LONGHORN_KINDS>(
  kube: Kube,
  plural: Plural,
  name: string,
) {
  const reply: unknown = await ifExists(kube.custom.getNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
  return reply === undefined ? undefined : (LONGHORN_KINDS[plural].parse(reply) as LonghornObject<Plural>);
}

/** @param resourceVersion makes it fail if the object has changed since it was read */
export async function patchLonghorn(
  kube: Kube,
  plural: keyof typeof LONGHORN_KINDS,
  name: string,
  spec: object,
  resourceVersion?: string,
): Promise<void> {
  const body = { metadata: { resourceVersion }, spec };
  await ifExists(kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, plural, name, body }));
}

export async function deleteLonghorn(kube: Kube, plural: keyof typeof LONGHORN_KINDS, name: string): Promise<void> {
  await ifExists(kube.custom.deleteNamespacedCustomObject({ ...LONGHORN_API, plural, name }));
}
