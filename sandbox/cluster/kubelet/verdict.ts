import type { V1Container, V1KeyToPath, V1Volume } from "@kubernetes/client-node";
import { Claim, ConfigMap, Secret, type PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { claimNames } from "../kube/objects";
import { mountProblem } from "./mounts";

/** Why a pod's containers wait, in the kubelet's terms. */
export interface Obstacle {
  reason: "ContainerCreating" | "CreateContainerConfigError";
  message: string;
}

interface Reference {
  kind: typeof Secret | typeof ConfigMap;
  name?: string;
  keys?: string[];
  optional?: boolean;
}

export const containersOf = (pod: PodObject) => [...(pod.spec?.initContainers ?? []), ...(pod.spec?.containers ?? [])];

function reference(
  kind: Reference["kind"],
  source?: { name?: string; secretName?: string; key?: string; items?: V1KeyToPath[]; optional?: boolean },
): Reference[] {
  if (!source) return [];
  const keys = source.key === undefined ? source.items?.map((item) => item.key) : [source.key];
  return [{ kind, name: source.secretName ?? source.name, keys, optional: source.optional }];
}

function volumeReferences(volume: V1Volume): Reference[] {
  return [volume, ...(volume.projected?.sources ?? [])].flatMap((source) => [
    ...reference(Secret, source.secret),
    ...reference(ConfigMap, source.configMap),
  ]);
}

function envReferences({ env = [], envFrom = [] }: V1Container): Reference[] {
  return [
    ...envFrom.flatMap((from) => [...reference(Secret, from.secretRef), ...reference(ConfigMap, from.configMapRef)]),
    ...env.flatMap(({ valueFrom }) => [
      ...reference(Secret, valueFrom?.secretKeyRef),
      ...reference(ConfigMap, valueFrom?.configMapKeyRef),
    ]),
  ];
}

function firstMissing(references: Reference[], objects: Objects, namespace?: string): string | undefined {
  for (const { kind, name = "", keys = [], optional } of references) {
    if (optional) continue;
    const object = objects.get<{ data?: object; binaryData?: object }>(kind, name, namespace);
    if (!object) return `${kind.kind} ${name} does not exist`;
    const key = keys.find((wanted) => !Object.hasOwn({ ...object.data, ...object.binaryData }, wanted));
    if (key !== undefined) return `${kind.kind} ${name} has no key ${key}`;
  }
  return undefined;
}

function claimProblem(pod: PodObject, objects: Objects, started: readonly PodObject[]): string | undefined {
  for (const name of claimNames(pod)) {
    const claim = objects.get(Claim, name, pod.metadata.namespace);
    if (claim?.status?.phase !== "Bound") return `claim ${name} is not bound`;
    const problem = mountProblem(pod, claim, objects, started);
    if (problem) return `claim ${name} cannot be mounted: ${problem}`;
  }
  return undefined;
}

/** What keeps a pod from starting on its node, given the pods that already hold their volumes. */
export function obstacleOf(pod: PodObject, objects: Objects, started: readonly PodObject[]): Obstacle | undefined {
  const { namespace } = pod.metadata;
  const mount =
    claimProblem(pod, objects, started) ??
    firstMissing((pod.spec?.volumes ?? []).flatMap(volumeReferences), objects, namespace);
  if (mount) return { reason: "ContainerCreating", message: mount };
  const env = firstMissing(containersOf(pod).flatMap(envReferences), objects, namespace);
  return env === undefined ? undefined : { reason: "CreateContainerConfigError", message: env };
}
