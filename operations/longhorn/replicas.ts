/** What Longhorn needs when a node leaves. */
import { PermanentError, retry, waitFor } from "../base/wait";
import { ifExists, type Kube } from "../kubernetes/client";
import { deleteLonghorn, listLonghorn, patchLonghorn } from "./client";
import { lacksReplica, readHealth, type VolumeHealth } from "./health";

export function setScheduling(
  kube: Kube,
  node: string,
  spec: { allowScheduling: boolean; evictionRequested?: boolean },
) {
  return patchLonghorn(kube, "nodes", node, spec);
}

/** Names volumes by their claims, which is how people know them. */
function describe(volumes: VolumeHealth[]): string {
  return volumes
    .map(({ volume: { metadata, status } }) => {
      const claim = status?.kubernetesStatus;
      return claim?.pvcName ? `${claim.namespace}/${claim.pvcName}` : metadata.name;
    })
    .join(", ");
}

const on = (node: string, { replicas }: VolumeHealth) => replicas.filter(({ spec }) => spec.nodeID === node);

/**
 * Waits until every volume has all its replicas, detached volumes too. One with no replica left is not waited for,
 * since nothing can rebuild it.
 */
export async function awaitHealthyVolumes(kube: Kube, seconds: number): Promise<void> {
  const advice =
    "Each replica needs a storage node with room; see `kubectl -n longhorn-system get volumes.longhorn.io`.";
  await waitFor({ goal: "every volume to be healthy", seconds, advice }, async () => {
    const short = (await readHealth(kube)).filter(
      (one) => one.volume.status?.robustness === "degraded" || (one.healthy.length > 0 && lacksReplica(one)),
    );
    return short.length > 0 ? `${describe(short)} lacks a replica` : undefined;
  });
}

/**
 * Moves a node's replicas away. Longhorn builds each one elsewhere before it drops the one here, but it leaves a failed
 * one where it is, so this deletes those.
 */
export async function evictReplicas(kube: Kube, node: string, seconds: number): Promise<void> {
  const advice =
    "Each needs another storage node with room; see `kubectl -n longhorn-system get replicas.longhorn.io`.";
  const wait = { goal: `Longhorn to move its replicas off node ${node}`, seconds, advice };
  const holds = (volumes: VolumeHealth[]) => (volumes.length > 0 ? `it still holds ${describe(volumes)}` : undefined);
  const readHeld = async () => (await readHealth(kube)).filter((one) => on(node, one).length > 0);
  const isReplaced = (one: VolumeHealth) => on(node, one).every(({ spec }) => spec.failedAt) && !lacksReplica(one);

  await retry(wait, () => setScheduling(kube, node, { allowScheduling: false, evictionRequested: true }));
  await waitFor(wait, async () => holds((await readHeld()).filter((one) => !isReplaced(one))));
  await retry(wait, async () => {
    const failed = (await readHeld()).filter(isReplaced).flatMap((one) => on(node, one));
    for (const { metadata } of failed) await deleteLonghorn(kube, "replicas", metadata.name);
  });
  await waitFor(wait, async () => holds(await readHeld()));
}

/** Throws if a node that is down holds the only good copy of a volume. */
export async function assertNoLastReplica(kube: Kube, node: string): Promise<void> {
  const atRisk = (await readHealth(kube)).filter(
    (one) => on(node, one).length > 0 && one.healthy.every(({ spec }) => spec.nodeID === node),
  );
  if (atRisk.length === 0) return;
  throw new Error(
    `It holds the last replica of ${describe(atRisk)}. Bring it back, or delete those claims to give up their data. ` +
      "A node that was deleted with kubectl comes back when its server restarts.",
  );
}

/** Makes a node take replicas or none. Longhorn reads the storage label only once, and keeps the disk that it made. */
export async function setStorage(kube: Kube, node: string, storage: boolean): Promise<void> {
  await setScheduling(kube, node, { allowScheduling: storage, evictionRequested: false });
  if (storage || !(await listLonghorn(kube, "replicas")).some(({ spec }) => spec.nodeID === node)) return;
  await setScheduling(kube, node, { allowScheduling: true });
  throw new PermanentError(
    `Node ${node} holds volume data. Raise its pool's generation as well, which moves the data off it.`,
  );
}

/** Deletes a Node whose server is off or gone, and with it the etcd member and Longhorn's record. */
export async function forgetNode(kube: Kube, node: string): Promise<void> {
  // Longhorn lets go of a node only when it takes no replicas and has none.
  await setScheduling(kube, node, { allowScheduling: false });
  for (const { metadata, spec } of await listLonghorn(kube, "replicas")) {
    if (spec.nodeID === node) await deleteLonghorn(kube, "replicas", metadata.name);
  }
  await ifExists(kube.core.deleteNode({ name: node }));
}
