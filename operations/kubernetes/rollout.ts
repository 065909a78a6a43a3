/**
 * Checks that a workload runs what its template says. Readiness cannot tell, since during an upgrade the old pods are
 * ready too.
 */
import type { V1DaemonSet, V1Deployment, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { ifExists, type Kube } from "./client";

export interface Rollout {
  kind: "DaemonSet" | "Deployment";
  namespace: string;
  name: string;
  /** An image that the template must have. Only its last part counts, such as `cert-manager-webhook:v1.21.1`. */
  image?: string;
}

/** An image's name and version. The user's own cluster may send pods to another registry, or add a digest. */
const versioned = (image = ""): string => image.replace(/.*\//, "").replace(/(:[^@]+)@.*/, "$1");

const imagesOf = (spec?: V1PodSpec): string[] => spec?.containers.map(({ image }) => versioned(image)) ?? [];

function podProblem(pod: V1Pod, wanted: string[]): string | undefined {
  const lacking = wanted.find((image) => !imagesOf(pod.spec).includes(image));
  if (lacking) return `pod ${nameOf(pod)} does not run ${lacking} yet`;
  return isReady(pod) ? undefined : `pod ${nameOf(pod)} is not ready`;
}

function hasItsPods({ metadata, status }: V1DaemonSet | V1Deployment): boolean {
  if (!status || (status.observedGeneration ?? 0) < (metadata?.generation ?? 0)) return false;
  return !("desiredNumberScheduled" in status) || status.currentNumberScheduled >= status.desiredNumberScheduled;
}

export async function liveNodes(kube: Kube): Promise<string[]> {
  return (await kube.core.listNode()).items.filter(isReady).map(nameOf);
}

/** Returns what the rollout still lacks, if anything. Pods on dead nodes are not waited for. */
export async function rolloutProblem(kube: Kube, { kind, namespace, name, image }: Rollout) {
  const object = await (kind === "DaemonSet"
    ? ifExists(kube.apps.readNamespacedDaemonSet({ namespace, name }))
    : ifExists(kube.apps.readNamespacedDeployment({ namespace, name })));
  if (!object) return `${name} does not exist yet`;
  const wanted = imagesOf(object.spec?.template.spec);
  if (image && !wanted.includes(versioned(image))) return `${name} does not have the image ${versioned(image)} yet`;
  if (!hasItsPods(object)) return `${name} does not have all its pods yet`;

  const labels = Object.entries(object.spec?.selector.matchLabels ?? {});
  const labelSelector = labels.map((label) => label.join("=")).join();
  const [{ items }, live] = await Promise.all([
    kube.core.listNamespacedPod({ namespace, labelSelector }),
    liveNodes(kube),
  ]);
  // An evicted pod lingers beside its successor.
  const pods = items.filter(
    ({ spec, status }) =>
      !["Failed", "Succeeded"].includes(status?.phase ?? "") && (!spec?.nodeName || live.includes(spec.nodeName)),
  );
  if (pods.length === 0) return `${name} has no pod on a live node`;
  return pods.map((pod) => podProblem(pod, wanted)).find(Boolean);
}
