import { nthAddress } from "../addresses";
import type { HostUpdates } from "../k3s/updates";
import { type Controller, each } from "../kube/controllers";
import { Node, Pod, type PodObject } from "../kube/kinds";
import { isFinished, isReady, ownerOf, withConditions } from "../kube/objects";
import { upgradeProblem } from "../longhorn/upgrade";
import { PLAYED_FROM } from "../real-nodes";
import type { Site } from "../site";
import type { Host } from "../world";
import type { Jobs } from "./jobs";
import { type Outcome, podStatus } from "./pod-status";
import { delayOf } from "./start-up";
import { containersOf, obstacleOf } from "./verdict";

/** Plays every kubelet's part for its pods, but for those that a real kubelet runs. */
export function pods(world: Site, updates: HostUpdates, jobs: Jobs): Controller {
  const { kube, hosts, realNodes } = world;
  const deletedNodes = new Set<string>();
  kube.observe(Node, (before, after) => {
    if (after) deletedNodes.delete(after.metadata.name);
    else if (before) deletedNodes.add(before.metadata.name);
  });

  function outcomeOf(pod: PodObject, host: Host, started: PodObject[]): Outcome {
    if (pod.status?.phase !== "Running") {
      const obstacle = obstacleOf(pod, kube, started);
      if (obstacle) return { phase: "Pending", ...obstacle };
      const unreadable = world.contents.mountProblem(pod);
      if (unreadable) return { phase: "Pending", reason: "ContainerCreating", message: unreadable };
      started.push(pod);
      const delay = delayOf(world, pod);
      if (delay) return { phase: "Pending", ...delay };
    }
    const failing = containersOf(pod).find(({ image = "" }) => world.imageFails(image));
    const message = failing ? `container ${failing.name} exits with an error` : upgradeProblem(pod, kube);
    if (ownerOf(pod)?.kind !== "Job") return { phase: "Running", message };
    if (message) return { phase: "Failed", message };
    return jobs.outcomeOf(pod, host) ?? updates.outcomeOf(pod, host) ?? { phase: "Succeeded" };
  }

  function addressFor(pod: PodObject, host: Host, taken: Set<string | undefined>): string | undefined {
    if (pod.spec?.hostNetwork) return host.address;
    const range = kube.get(Node, host.name)?.spec?.podCIDR;
    if (!range) return undefined;
    let offset = realNodes ? PLAYED_FROM : 2;
    while (taken.has(nthAddress(range, offset))) offset++;
    taken.add(nthAddress(range, offset));
    return nthAddress(range, offset);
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
      if (pod.metadata.deletionTimestamp) return kube.remove(Pod, pod);
      if (isFinished(pod)) return;

      const podIP = pod.status?.podIP ?? addressFor(pod, host, taken);
      const outcome: Outcome = podIP
        ? outcomeOf(pod, host, started)
        : { phase: "Pending", reason: "ContainerCreating", message: `node ${nodeName} has no pod range` };
      return kube.setStatus(Pod, pod, podStatus(pod, outcome, { hostIP: host.address, podIP }));
    });
  };
}
