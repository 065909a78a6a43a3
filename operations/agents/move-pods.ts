/** Restarts the pods that are on the wrong side of `app.agentPools`. */
import type { V1Pod } from "@kubernetes/client-node";
import { AGENTS } from "../../config/schema/pools";
import { nameOf } from "../../plan/kubernetes/objects";
import { strayAgents, strayPlatform, type Separation } from "../../plan/live/strays";
import { NAMESPACE, PODS, UPGRADE_POOL } from "../../plan/names/clawmanager";
import { retry, waitFor } from "../base/wait";
import { ifExists, type Kube } from "../kubernetes/client";
import { evict } from "../nodes/drain";

/** The app's copies of OpenClaw's runtime keep the placement that the original had when they were made. */
async function placeUpgradePools(kube: Kube): Promise<void> {
  const namespace = NAMESPACE;
  const labelSelector = Object.entries(UPGRADE_POOL)
    .map((pair) => pair.join("="))
    .join();
  const original = await kube.apps.readNamespacedDeployment({ namespace, name: PODS.openclaw });
  const { nodeSelector, tolerations = null } = original.spec?.template.spec ?? {};
  for (const copy of (await kube.apps.listNamespacedDeployment({ namespace, labelSelector })).items) {
    const dropped = Object.keys(copy.spec?.template.spec?.nodeSelector ?? {}).map((key) => [key, null] as const);
    const spec = { nodeSelector: { ...Object.fromEntries(dropped), ...nodeSelector }, tolerations };
    await kube.apps.patchNamespacedDeployment({
      namespace,
      name: nameOf(copy),
      body: { spec: { template: { spec } } },
    });
  }
}

async function unreadySuccessor(kube: Kube, { metadata }: V1Pod): Promise<string | undefined> {
  const { kind, name = "" } = metadata?.ownerReferences?.[0] ?? {};
  const target = { namespace: metadata?.namespace ?? "", name };
  const owner = await ifExists<{ spec?: { replicas?: number }; status?: { readyReplicas?: number } }>(
    kind === "ReplicaSet" ? kube.apps.readNamespacedReplicaSet(target) : kube.apps.readNamespacedStatefulSet(target),
  );
  const isShort = (owner?.status?.readyReplicas ?? 0) < (owner?.spec?.replicas ?? 0);
  return isShort ? `${target.namespace}/${name} has a pod that is not ready` : undefined;
}

export async function movePods(kube: Kube, plan: Separation, seconds: number): Promise<void> {
  const advice = `See \`kubectl get pods -A -o wide\` and \`kubectl get nodes -L ${AGENTS.key}\`, or raise timeouts.drainSeconds.`;
  const wait = (goal: string) => ({ goal, seconds, advice });
  const find = async (strays: typeof strayAgents) =>
    strays((await kube.core.listPodForAllNamespaces()).items, (await kube.core.listNode()).items, plan);

  const agents = wait("the agents to move");
  await retry(agents, () => placeUpgradePools(kube));
  // First, since they may take the room that the platform needs.
  await waitFor(agents, async () => {
    const left = await Promise.all((await find(strayAgents)).map((pod) => evict(kube, pod)));
    return left.at(0);
  });

  // One at a time, since CoreDNS has no disruption budget.
  const platform = wait("the platform to leave the agent pools");
  for (const pod of await retry(platform, () => find(strayPlatform))) {
    const target = { namespace: pod.metadata?.namespace ?? "", name: nameOf(pod) };
    await waitFor(platform, async () => {
      const now = await ifExists(kube.core.readNamespacedPod(target));
      return now && now.metadata?.uid === pod.metadata?.uid ? evict(kube, now) : unreadySuccessor(kube, pod);
    });
  }
}
