/** The part of the scheduler that the stand-in simulates: labels, taints, CPU and memory. */
import type { V1NodeSelectorRequirement, V1Taint } from "@kubernetes/client-node";
import { Pod, type NodeObject, type PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { isFinished, ownerOf, quantity } from "../kube/objects";

export const RESOURCES = ["cpu", "memory"] as const;

/** A node, or one that could be bought, with what it has left. */
export interface Room extends Record<(typeof RESOURCES)[number], number> {
  labels: Record<string, string>;
  taints: V1Taint[];
}

export const podsOn = (objects: Objects, { metadata }: NodeObject): PodObject[] =>
  objects.list(Pod).filter((pod) => pod.spec?.nodeName === metadata.name && !isFinished(pod));

export const isDaemon = (pod: PodObject): boolean =>
  ownerOf(pod)?.kind === "DaemonSet" ||
  pod.metadata.annotations?.["cluster-autoscaler.kubernetes.io/daemonset-pod"] === "true";

export const requested = (pods: PodObject[], resource: string): number =>
  pods
    .flatMap(({ spec }) => spec?.containers ?? [])
    .reduce((sum, { resources }) => sum + quantity(resources?.requests?.[resource] ?? "0"), 0);

export function roomOn({ metadata, spec, status }: NodeObject, pods: PodObject[]): Room {
  const left = (resource: string) => quantity(status?.allocatable?.[resource]) - requested(pods, resource);
  return { labels: metadata.labels ?? {}, taints: spec?.taints ?? [], cpu: left("cpu"), memory: left("memory") };
}

export function meets(labels: Room["labels"], { key, operator, values = [] }: V1NodeSelectorRequirement): boolean {
  const isMet = ["Exists", "DoesNotExist"].includes(operator) ? key in labels : values.includes(labels[key] ?? "");
  return isMet === ["Exists", "In"].includes(operator);
}

function admits({ labels, taints }: Room, { spec }: PodObject): boolean {
  const terms = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const isTolerated = (taint: V1Taint) =>
    spec?.tolerations?.some(
      ({ key = taint.key, effect = taint.effect, operator, value = "" }) =>
        key === taint.key && effect === taint.effect && (operator === "Exists" || value === (taint.value ?? "")),
    );
  return (
    Object.entries(spec?.nodeSelector ?? {}).every(([key, value]) => labels[key] === value) &&
    (terms?.some(({ matchExpressions = [] }) => matchExpressions.every((one) => meets(labels, one))) ?? true) &&
    taints.every((taint) => taint.effect === "PreferNoSchedule" || isTolerated(taint))
  );
}

/** Takes a pod's requests out of the first room that it fits, and returns whether there was one. */
export function place(pod: PodObject, rooms: Room[]): boolean {
  const room = rooms.find((one) => admits(one, pod) && RESOURCES.every((name) => requested([pod], name) <= one[name]));
  if (room) for (const name of RESOURCES) room[name] -= requested([pod], name);
  return room !== undefined;
}
