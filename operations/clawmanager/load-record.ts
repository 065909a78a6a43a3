/**
 * The record of a load that has stopped the app and not ended. It is kept in the cluster, since Pulumi keeps nothing of
 * an update that failed, and it holds all that an undo needs, since the undo may take `backups` out of config too.
 */
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { NAMESPACE as namespace, UNFINISHED_LOAD as name } from "../../plan/names/clawmanager";
import { ifExists, type Kube } from "../kubernetes/client";

export interface LoadRecord {
  /** The app's, before it was stopped. */
  replicas: number;
  /** The load's pod, which reads from the stack's own folder unless it is told otherwise. */
  template: V1PodTemplateSpec;
  seconds: number;
  /** The dump of the database as it was. No load begins before this is recorded. */
  saved?: string;
  /** Set while a Job that nobody has seen fail may have replaced the whole database. */
  mayHaveLoaded?: boolean;
}

export async function readRecord(kube: Kube): Promise<LoadRecord | undefined> {
  const text = (await ifExists(kube.core.readNamespacedConfigMap({ namespace, name })))?.data?.record;
  return text === undefined ? undefined : (JSON.parse(text) as LoadRecord);
}

export async function writeRecord(kube: Kube, record: LoadRecord): Promise<void> {
  const body = { metadata: { name }, data: { record: JSON.stringify(record) } };
  if (await ifExists(kube.core.patchNamespacedConfigMap({ namespace, name, body }))) return;
  await kube.core.createNamespacedConfigMap({ namespace, body });
}

export async function dropRecord(kube: Kube): Promise<void> {
  await ifExists(kube.core.deleteNamespacedConfigMap({ namespace, name }));
}
