/**
 * Keeps the platform's volumes off the agent pools. A claim's class cannot change, so each volume itself gets a selector
 * for a tag that only the other nodes have. Longhorn reads it when it places a replica, and moves none because of it.
 */
import { nameOf } from "../../plan/kubernetes/objects";
import { claimOf, REPLICA_COUNT, type LonghornObject } from "../../plan/live/longhorn";
import { agentNodes, isPlatformVolume, keepsToPlatform, type Separation } from "../../plan/live/strays";
import { LONGHORN_API, PLATFORM_TAG } from "../../plan/names/longhorn";
import { retry, waitFor, type Wait } from "../base/wait";
import type { Kube } from "../kubernetes/client";
import { deleteLonghorn, listLonghorn, patchLonghorn } from "../longhorn/client";
import { readHealth } from "../longhorn/health";

/** Other tags are the operator's own. */
const withTag = (tags: string[] | null | undefined, wanted: boolean): string[] => [
  ...(tags ?? []).filter((tag) => tag !== PLATFORM_TAG),
  ...(wanted ? [PLATFORM_TAG] : []),
];

async function tag(kube: Kube, plan: Separation, theirs: string[]): Promise<void> {
  for (const { metadata, spec } of await listLonghorn(kube, "nodes")) {
    const wanted = !theirs.includes(metadata.name);
    if ((spec.tags ?? []).includes(PLATFORM_TAG) === wanted) continue;
    await patchLonghorn(kube, "nodes", metadata.name, { tags: withTag(spec.tags, wanted) });
  }
  for (const volume of await listLonghorn(kube, "volumes")) {
    const wanted = isPlatformVolume(volume, plan);
    if (keepsToPlatform(volume) === wanted) continue;
    await patchLonghorn(kube, "volumes", nameOf(volume), { nodeSelector: withTag(volume.spec.nodeSelector, wanted) });
  }
}

/** @param isPassing marks the count as ours, so that the next run takes it back if this one is killed */
function setCount(kube: Kube, name: string, count: number, isPassing: boolean): Promise<unknown> {
  const annotations = { [REPLICA_COUNT]: isPassing ? String(count) : null };
  const body = { metadata: { annotations }, spec: { numberOfReplicas: count } };
  return kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, plural: "volumes", name, body });
}

/** Builds the new replicas before it drops the old ones, so that the volume never has fewer copies than it should. */
async function move(kube: Kube, volume: LonghornObject<"volumes">, theirs: string[], wait: Wait): Promise<void> {
  const [name, count] = [nameOf(volume), volume.spec.numberOfReplicas];
  const replicas = await retry(wait, () => listLonghorn(kube, "replicas"));
  const strays = replicas.filter(({ spec }) => spec.volumeName === name && theirs.includes(spec.nodeID));
  if (strays.length === 0) return;
  // Longhorn counts every replica that has not failed.
  await retry(wait, () => setCount(kube, name, count + strays.filter(({ spec }) => !spec.failedAt).length, true));
  await waitFor(wait, async () => {
    const { healthy = [] } = (await readHealth(kube)).find((one) => nameOf(one.volume) === name) ?? {};
    const built = healthy.filter(({ spec }) => !theirs.includes(spec.nodeID)).length;
    return built < count ? `${claimOf(volume) ?? name} has ${built} of ${count} replicas elsewhere` : undefined;
  });
  await retry(wait, async () => {
    await setCount(kube, name, count, false);
    for (const replica of strays) await deleteLonghorn(kube, "replicas", nameOf(replica));
  });
}

export async function moveReplicas(kube: Kube, plan: Separation, seconds: number): Promise<void> {
  const advice =
    "Each replica needs a storage node with room outside those pools; see " +
    "`kubectl -n longhorn-system get replicas.longhorn.io`, or raise timeouts.drainSeconds.";
  const wait = { goal: "the platform's volumes to leave the agent pools", seconds, advice };
  const theirs = agentNodes((await retry(wait, () => kube.core.listNode())).items);
  await retry(wait, () => tag(kube, plan, theirs));
  const volumes = await retry(wait, () => listLonghorn(kube, "volumes"));
  for (const volume of volumes.filter((one) => isPlatformVolume(one, plan))) await move(kube, volume, theirs, wait);
}
