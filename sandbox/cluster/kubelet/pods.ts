import { each, type Controller } from "../kube/controllers";
import { Node, Pod, type PodObject } from "../kube/kinds";
import { isFinished, isReady, ownerOf, withConditions } from "../kube/objects";
import { nthAddress } from "../model/addresses";
import type { ClusterContext, Host } from "../model/context";
import { FIRST_SIMULATED_ADDRESS } from "../model/real-nodes";
import { podStatus, type Outcome } from "./pod-status";
import { delayOf } from "./start-up";
import { containersOf, obstacleOf } from "./verdict";

/** What the programs in simulated pods do. Any other pod runs, or succeeds if it is a Job's. */
export interface PodPrograms {
  /** Why a pod's containers keep exiting, if they do. */
  crash(pod: PodObject): string | undefined;
  /** The state of a Job's pod, if its program is one that is simulated. */
  job(pod: PodObject, host: Host): Outcome | undefined;
}

/** Does the kubelet's work for every pod that no real kubelet runs. */
export function pods(context: ClusterContext, programs: PodPrograms): Controller {
  const { kube, hosts, realNodes } = context;
  const deletedNodes = new Set<string>();
  kube.observe(Node, (before, after) => {
    if (after) deletedNodes.delete(after.metadata.name);
    else if (before) deletedNodes.add(before.metadata.name);
  });

  function outcomeOf(pod: PodObject, host: Host, started: PodObject[]): Outcome {
    if (pod.status?.phase !== "Running") {
      const obstacle = obstacleOf(pod, kube, started);
      if (obstacle) return { phase: "Pending", ...obstacle };
      const unreadable = context.contents.mountProblem(pod);
      if (unreadable) return { phase: "Pending", reason: "ContainerCreating", message: unreadable };
      started.push(pod);
      const delay = delayOf(context, pod);
      if (delay) return { phase: "Pending", ...delay };
    }
    const failing = containersOf(pod).find(({ image = "" }) => context.imageFails(image));
    const message = failing ? `container ${failing.name} exits with an error` : programs.crash(pod);
    if (ownerOf(pod)?.kind !== "Job") return { phase: "Running", message };
    if (message) return { phase: "Failed", message };
    return programs.job(pod, host) ?? { phase: "Succeeded" };
  }

  function addressFor(pod: PodObject, host: Host, taken: Set<string | undefined>): string | undefined {
    if (pod.spec?.hostNetwork) return host.address;
    const range = kube.get(Node, host.name)?.spec?.podCIDR;
    if (!range) return undefined;
    let offset = realNodes ? FIRST_SIMULATED_ADDRESS : 2;
    while (taken.has(nthAddress(range, offset))) offset++;
    taken.add(nthAddress(range, offset));
    return nthAddress(range, offset);
  }

  function isStopping({ metadata, status }: PodObject): boolean {
    const ms = Math.min(context.delays.podStop ?? 0, (metadata.deletionGracePeriodSeconds ?? 0) * 1000);
    return ms > 0 && status?.phase === "Running" && !context.elapsed(`stop ${metadata.uid}`, ms);
  }

  async function markUnreachable(pod: PodObject): Promise<void> {
    if (!isReady(pod)) return;
    const conditions = withConditions(pod.status?.conditions, [{ type: "Ready", status: "False" }]);
    await kube.setStatus(Pod, pod, { conditions });
  }

  return () => {
    const all = kube.list(Pod);
    const started = all.filter((pod) => pod.status?.phase === "Running");
    const taken = new Set(all.map((pod) => pod.status?.podIP));

    return each(all, async (pod) => {
      const nodeName = pod.spec?.nodeName ?? "";
      const host = hosts.get(nodeName);
      // Kubernetes collects these too, but takes a minute.
      if (deletedNodes.has(nodeName)) return kube.remove(Pod, pod);
      if (!host?.live) return markUnreachable(pod);
      if (realNodes?.runs(pod)) return;
      if (pod.metadata.deletionTimestamp) return isStopping(pod) ? undefined : kube.remove(Pod, pod);
      if (isFinished(pod)) return;

      const podIP = pod.status?.podIP ?? addressFor(pod, host, taken);
      const outcome: Outcome = podIP
        ? outcomeOf(pod, host, started)
        : { phase: "Pending", reason: "ContainerCreating", message: `node ${nodeName} has no pod range` };
      return kube.setStatus(Pod, pod, podStatus(pod, outcome, { hostIP: host.address, podIP }));
    });
  };
}
