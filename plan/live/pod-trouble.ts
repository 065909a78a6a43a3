/** Says why a pod does not run, from its status alone. */
import type { V1ContainerStatus, V1Pod } from "@kubernetes/client-node";
import { isReady } from "../kubernetes/objects";

/** Until then a pod may just be pulling its image or waiting for its volume. */
export const PATIENCE_MS = 300_000;
/** Pods that start ahead of what they need end once or twice. */
const RESTARTS = 3;
const FAULTS = /^(ImagePullBackOff|InvalidImageName|ErrImageNeverPull|CreateContainer(Config)?Error)$/;

export interface Trouble {
  reason: string;
  /** Whether the scheduler has found no node, which is the cluster's fault and not the pod's. */
  isUnplaced: boolean;
  /** Whether it is unlikely to pass by itself. */
  isStuck: boolean;
  /** The container that is to blame. */
  container?: V1ContainerStatus;
}

/** A time is a Date from the client, and text from a plain GET. */
export const msOf = (time: Date | string | undefined): number => new Date(time ?? NaN).getTime();

function describeContainer({ name, state, lastState, restartCount }: V1ContainerStatus): string {
  const end = state?.terminated ?? lastState?.terminated;
  const restarts = restartCount > 0 ? `, and has restarted ${restartCount} times` : "";
  if (end) return `container ${name} ended with ${end.reason ?? "Error"} (exit code ${end.exitCode})${restarts}`;
  if (!state?.waiting) return `container ${name} runs, but is not ready`;
  const { reason = "Waiting", message } = state.waiting;
  return `container ${name} is in ${reason}${message ? `: ${message}` : ""}`;
}

export function troubleOf(pod: V1Pod, now: number): Trouble | undefined {
  const { phase, conditions = [], initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  if (phase === "Succeeded" || isReady(pod) || pod.metadata?.deletionTimestamp) return undefined;
  const condition = (type: string) => conditions.find((one) => one.type === type);
  const since = condition("Ready")?.lastTransitionTime ?? pod.metadata?.creationTimestamp;
  const isLate = now - msOf(since) >= PATIENCE_MS;
  const placing = condition("PodScheduled");
  if (placing?.status === "False") {
    // The rest is about preemption, and repeats the first part.
    const why = placing.message?.replace(/\.? preemption: .*/, "") ?? "no reason is given";
    return { reason: `no node takes it: ${why}`, isUnplaced: true, isStuck: isLate };
  }
  const container = [...initContainerStatuses, ...containerStatuses].find(({ ready }) => !ready);
  const isFaulty = (container?.restartCount ?? 0) >= RESTARTS || FAULTS.test(container?.state?.waiting?.reason ?? "");
  const reason = container ? describeContainer(container) : (pod.status?.message ?? "its node does not report on it");
  return { reason, isUnplaced: false, isStuck: isLate || isFaulty || phase === "Failed", container };
}
