import type { NodeObject, PodObject } from "./kinds";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: unknown;
}

interface HasConditions {
  status?: { conditions?: Condition[] };
}

/** The time as Kubernetes stores it, in whole seconds. */
export const now = () => new Date().toISOString().replace(/\.\d+Z$/, "Z");

export const truth = (value: boolean) => (value ? "True" : "False");

export function holds(conditions: Condition[] | undefined, type: string): boolean {
  return conditions?.some((condition) => condition.type === type && condition.status === "True") ?? false;
}

export const isReady = (object: HasConditions | undefined) => holds(object?.status?.conditions, "Ready");

/** Sets some conditions and keeps the rest; a transition time moves only when the status does. */
export function withConditions(current: Condition[] = [], updates: Condition[]): Condition[] {
  const merged = new Map(current.map((condition) => [condition.type, condition]));
  for (const update of updates) {
    const old = merged.get(update.type);
    const lastTransitionTime = old?.status === update.status ? old.lastTransitionTime : now();
    merged.set(update.type, { ...update, lastTransitionTime });
  }
  return [...merged.values()];
}

/** Whether a JSON merge patch would change nothing, leaving aside fields that the server adds to list items. */
export function contains(current: unknown, patch: unknown): boolean {
  if (patch === undefined) return true;
  if (patch === null) return current === undefined || current === null;
  if (typeof patch !== "object") return current === patch;
  if (Array.isArray(patch)) {
    const items: unknown[] = Array.isArray(current) ? current : [];
    return items.length === patch.length && patch.every((item, index) => contains(items[index], item));
  }
  const fields = (current ?? {}) as Record<string, unknown>;
  return Object.entries(patch).every(([key, value]) => contains(fields[key], value));
}

export const isFinished = (pod: PodObject) => pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed";

export const ownerOf = (pod: PodObject) => pod.metadata.ownerReferences?.find((owner) => owner.controller);

export function claimNames(pod: PodObject): string[] {
  return (pod.spec?.volumes ?? []).flatMap((volume) => {
    if (volume.ephemeral) return `${pod.metadata.name}-${volume.name}`;
    return volume.persistentVolumeClaim?.claimName ?? [];
  });
}

const scales: Record<string, number> = { "": 1, m: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 };
for (const [index, suffix] of ["Ki", "Mi", "Gi", "Ti", "Pi"].entries()) scales[suffix] = 1024 ** (index + 1);

/** A quantity such as 500m or 2Gi as a number; NaN if it is none. */
export function quantity(text = ""): number {
  const [, digits, suffix = ""] = /^([\d.]+(?:e\d+)?)([A-Za-z]*)$/.exec(text) ?? [];
  return Number(digits) * (scales[suffix] ?? NaN);
}

interface Workload {
  name: string;
  namespace: string;
  labels: Record<string, string>;
  /** Left out for a DaemonSet. */
  replicas?: number;
  pod: object;
}

/** A Deployment or DaemonSet that selects its pods by all of its labels. */
export function workload({ name, namespace, labels, replicas, pod }: Workload) {
  return {
    metadata: { name, namespace, labels },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  };
}

/** The taint of a node that the autoscaler is removing. */
export const DOOMED = "ToBeDeletedByClusterAutoscaler";

export const isAutoscaled = (node: NodeObject | undefined) => node?.spec?.providerID?.startsWith("hcloud://") ?? false;

export const isDoomed = (node: NodeObject | undefined) =>
  node?.spec?.taints?.some(({ key }) => key === DOOMED) ?? false;
