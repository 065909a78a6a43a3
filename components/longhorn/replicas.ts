/** What Longhorn needs when a node leaves. */
import { ifExists, type Kube } from "../steps/kube";
import { waitFor } from "../steps/wait";
import { deleteLonghorn, listLonghorn, patchLonghorn, type LonghornObject } from "./objects";

const isHealthy = ({ spec }: LonghornObject<"replicas">): boolean => spec.healthyAt !== "" && spec.failedAt === "";

export function setScheduling(
  kube: Kube,
  node: string,
  spec: { allowScheduling: boolean; evictionRequested?: boolean },
) {
  return patchLonghorn(kube, "nodes", node, spec);
}

/** Volumes by the claims that people know them by. */
async function describeVolumes(kube: Kube, names: string[]): Promise<string> {
  const volumes = await listLonghorn(kube, "volumes");
  return names
    .map((name) => {
      const claim = volumes.find(({ metadata }) => metadata.name === name)?.status?.kubernetesStatus;
      return claim?.pvcName ? `${claim.namespace}/${claim.pvcName}` : name;
    })
    .join(", ");
}

export async function awaitHealthyVolumes(kube: Kube, seconds: number): Promise<void> {
  const advice =
    "Each replica needs a storage node with room; see `kubectl -n longhorn-system get volumes.longhorn.io`.";
  await waitFor({ goal: "every volume to be healthy", seconds, advice }, async () => {
    const degraded = (await listLonghorn(kube, "volumes")).filter(({ status }) => status?.robustness === "degraded");
    if (degraded.length === 0) return undefined;
    return `${await describeVolumes(
      kube,
      degraded.map(({ metadata }) => metadata.name),
    )} lacks a replica`;
  });
}

/** Longhorn builds each replica elsewhere before it drops the one here. */
export async function evictReplicas(kube: Kube, node: string, seconds: number): Promise<void> {
  const advice =
    "Each needs another storage node with room; see `kubectl -n longhorn-system get replicas.longhorn.io`.";
  await waitFor({ goal: `Longhorn to move its replicas off node ${node}`, seconds, advice }, async () => {
    await setScheduling(kube, node, { allowScheduling: false, evictionRequested: true });
    const here = (await listLonghorn(kube, "replicas")).filter(({ spec }) => spec.nodeID === node);
    if (here.length === 0) return undefined;
    return `it still holds ${await describeVolumes(
      kube,
      here.map(({ spec }) => spec.volumeName),
    )}`;
  });
}

/** For a node that is down, whose disk may hold the only good copy of a volume. */
export async function assertNoLastReplica(kube: Kube, node: string): Promise<void> {
  const replicas = await listLonghorn(kube, "replicas");
  const safe = new Set(replicas.filter((r) => r.spec.nodeID !== node && isHealthy(r)).map((r) => r.spec.volumeName));
  const atRisk = replicas.filter(({ spec }) => spec.nodeID === node && !safe.has(spec.volumeName));
  if (atRisk.length === 0) return;
  const volumes = await describeVolumes(
    kube,
    atRisk.map(({ spec }) => spec.volumeName),
  );
  throw new Error(
    `It holds the last replica of ${volumes}. Bring it back, or delete those claims to give up their data.`,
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
