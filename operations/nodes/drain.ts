import type { V1Pod } from "@kubernetes/client-node";
import { hasEnded, nameOf } from "../../plan/kubernetes/objects";
import { waitFor } from "../base/wait";
import { hasStatus, type Kube } from "../kubernetes/client";

export interface DrainLimits {
  /** How long each pod gets to stop. */
  graceSeconds: number;
  /** How long the whole drain may take. */
  drainSeconds: number;
}

function movesElsewhere(pod: V1Pod): boolean {
  const tiedToNode = pod.metadata?.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !tiedToNode && !hasEnded(pod);
}

/** Asks a pod to go, and returns why it is still there. */
export async function evict(kube: Kube, pod: V1Pod, gracePeriodSeconds?: number): Promise<string> {
  const target = { name: nameOf(pod), namespace: pod.metadata?.namespace ?? "" };
  const label = `pod ${target.namespace}/${target.name}`;
  try {
    if (!pod.metadata?.deletionTimestamp) {
      const body = {
        apiVersion: "policy/v1",
        kind: "Eviction",
        metadata: target,
        deleteOptions: { gracePeriodSeconds },
      };
      await kube.core.createNamespacedPodEviction({ ...target, body });
    }
  } catch (error) {
    if (hasStatus(error, 429)) return `a disruption budget holds ${label}`;
    if (!hasStatus(error, 404)) throw error;
  }
  return `${label} is still stopping`;
}

/** Evicts a cordoned node's pods, within their disruption budgets. */
export async function drain(
  kube: Kube,
  name: string,
  { graceSeconds, drainSeconds: seconds }: DrainLimits,
): Promise<void> {
  const advice = "See `kubectl get poddisruptionbudgets -A`, or raise timeouts.drainSeconds.";
  await waitFor({ goal: `node ${name} to drain`, seconds, advice }, async () => {
    const { items } = await kube.core.listPodForAllNamespaces({ fieldSelector: `spec.nodeName=${name}` });
    const left = await Promise.all(items.filter(movesElsewhere).map((pod) => evict(kube, pod, graceSeconds)));
    return left.length > 0 ? left.join("; ") : undefined;
  });
}
