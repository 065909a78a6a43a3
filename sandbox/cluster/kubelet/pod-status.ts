import type { V1Container } from "@kubernetes/client-node";
import type { PodObject } from "../kube/kinds";
import { now, truth, withConditions } from "../kube/objects";

export type Outcome =
  | { phase: "Pending"; reason: string; message: string }
  /** With a message, its containers keep crashing. */
  | { phase: "Running"; message?: string }
  | { phase: "Succeeded"; message?: string }
  | { phase: "Failed"; message: string };

/** The status that a kubelet reports for a pod with this outcome. */
export function podStatus(pod: PodObject, outcome: Outcome, addresses: { hostIP: string; podIP?: string }) {
  const startTime = pod.status?.startTime ?? now();
  const message = "message" in outcome ? outcome.message || undefined : undefined;
  const ready = outcome.phase === "Running" && message === undefined;
  const started = outcome.phase !== "Pending";

  const ended = (exitCode: number, message?: string) => ({
    terminated: {
      exitCode,
      reason: exitCode ? "Error" : "Completed",
      message,
      startedAt: startTime,
      finishedAt: startTime,
    },
  });
  const states = {
    Pending: { waiting: { reason: "reason" in outcome ? outcome.reason : undefined, message } },
    Running: ready ? { running: { startedAt: startTime } } : { waiting: { reason: "CrashLoopBackOff", message } },
    Succeeded: ended(0, message),
    Failed: ended(1, message),
  };
  const statusOf = ({ name, image }: V1Container, state: object, isReady: boolean) => {
    return { name, image, imageID: "", restartCount: 0, state, ready: isReady };
  };
  const reason = ready ? undefined : outcome.phase === "Succeeded" ? "PodCompleted" : "ContainersNotReady";

  return {
    phase: outcome.phase,
    message: message ?? null,
    startTime,
    ...addresses,
    conditions: withConditions(pod.status?.conditions, [
      { type: "PodScheduled", status: "True" },
      { type: "Initialized", status: truth(started || !pod.spec?.initContainers) },
      { type: "ContainersReady", status: truth(ready), reason, message },
      { type: "Ready", status: truth(ready), reason, message },
    ]),
    initContainerStatuses: pod.spec?.initContainers?.map((container) =>
      started && container.restartPolicy !== "Always"
        ? statusOf(container, ended(0), true)
        : statusOf(container, states[outcome.phase], ready),
    ),
    containerStatuses: pod.spec?.containers.map((container) => statusOf(container, states[outcome.phase], ready)),
  };
}
