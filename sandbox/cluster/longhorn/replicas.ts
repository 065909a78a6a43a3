import { randomBytes } from "node:crypto";
import { each } from "../kube/controllers";
import { Node } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { finalizer, namespace, released, Replica, type ReplicaObject, type VolumeObject } from "../kube/longhorn";
import { isReady, now } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { cordonEvicts } from "./drain-policy";
import { disksOf } from "./nodes";
import { isHealthy, planReplicas, type Copy } from "./placement";
import { setting } from "./settings";

const rebuildMs = 500;

export function replicasOf(objects: Objects, volumeName: string): ReplicaObject[] {
  return objects.list(Replica).filter(({ spec }) => spec.volumeName === volumeName);
}

export function wantedReplicas(objects: Objects, given?: number | string): number {
  return Number(given) || Number(setting(objects, "default-replica-count"));
}

function isEvicting(objects: Objects, replica: ReplicaObject, hasSpare: boolean, disks = disksOf(objects)): boolean {
  const requested = disks.some(({ diskID, evicting }) => diskID === replica.spec.diskID && evicting);
  return requested || cordonEvicts(objects, replica, hasSpare);
}

/**
 * Only an attached volume gets new replicas. Longhorn attaches one by itself for an eviction, and for a missing replica
 * if a setting says so (longhorn-manager, replenishReplicas in controller/volume_controller.go, and
 * controller/volume_rebuilding_controller.go).
 */
function rebuilds(objects: Objects, { metadata, status }: VolumeObject): boolean {
  if (status?.state === "attached" || setting(objects, "offline-replica-rebuilding") === "true") return true;
  return replicasOf(objects, metadata.name).some((replica) => isEvicting(objects, replica, false));
}

/** Fails a replica whose disk is away, and uses it again when the disk returns, if the volume still lacks one. */
async function follow(
  context: ClusterContext,
  replica: ReplicaObject,
  siblings: ReplicaObject[],
  volume: VolumeObject,
) {
  const { kube, hosts } = context;
  const { size, numberOfReplicas } = volume.spec;
  const { nodeID, diskID, healthyAt, failedAt } = replica.spec;
  const present = isReady(kube.get(Node, nodeID)) && hosts.get(nodeID)?.diskId === diskID;
  const hasSource = siblings.some(isHealthy);
  const isNewest = healthyAt !== "" && siblings.every(({ spec }) => spec.healthyAt === "" || spec.failedAt <= failedAt);

  let change = {};
  if (!present) change = { failedAt: failedAt || now() };
  else if (failedAt && hasSource) {
    const lacksOne = siblings.filter(({ spec }) => !spec.failedAt).length < wantedReplicas(kube, numberOfReplicas);
    if (lacksOne && rebuilds(kube, volume)) change = { failedAt: "", healthyAt: "" };
  } else if (failedAt && isNewest) change = { failedAt: "" };
  else if (!healthyAt && hasSource) {
    const rebuild = `rebuild ${replica.metadata.uid} ${replica.metadata.generation ?? 0}`;
    if (context.elapsed(rebuild, rebuildMs)) change = { healthyAt: now() };
  }
  await kube.patch(Replica, replica, { spec: { volumeSize: size, ...change } });
  await kube.setStatus(Replica, replica, { currentState: present ? "running" : "unknown" });
}

/** Takes one volume's replicas a step towards its count, on disks that are there and may keep them. */
export async function reconcileReplicas(context: ClusterContext, volume: VolumeObject): Promise<void> {
  const { kube } = context;
  const { name: volumeName, deletionTimestamp } = volume.metadata;
  const { size, staleReplicaTimeout = 0 } = volume.spec;
  const all = replicasOf(kube, volumeName);
  await each(all, (replica) => {
    if (replica.metadata.deletionTimestamp) return kube.patch(Replica, replica, released(replica));
    return deletionTimestamp ? kube.remove(Replica, replica) : follow(context, replica, all, volume);
  });
  const replicas = replicasOf(kube, volumeName);
  const isNew = !volume.status?.robustness;
  if (deletionTimestamp || replicas.some(({ metadata }) => metadata.deletionTimestamp)) return;
  if (replicas.length === 0 && !isNew) return;

  const disks = disksOf(kube);
  const wanted = wantedReplicas(kube, volume.spec.numberOfReplicas);
  const hasSpare = replicas.filter(isHealthy).length > wanted;
  const copies = replicas.map((replica): Copy => {
    const { nodeID, failedAt, healthyAt } = replica.spec;
    const evicting = isEvicting(kube, replica, hasSpare, disks);
    // The timeout is minutes long on a real cluster.
    const stale =
      failedAt !== "" && staleReplicaTimeout > 0 && context.elapsed(`stale ${replica.metadata.uid} ${failedAt}`, 0);
    const state = failedAt ? "failed" : healthyAt ? "healthy" : "rebuilding";
    return { name: replica.metadata.name, node: nodeID, state, evicting, stale };
  });
  // A selector decides where a new replica goes, and moves none (longhorn-manager, scheduler/replica_scheduler.go).
  const selected = disks.filter(({ tags }) => (volume.spec.nodeSelector ?? []).every((tag) => tags.includes(tag)));
  const open = isNew || rebuilds(kube, volume) ? selected.filter((disk) => disk.open) : [];
  const { add, remove } = planReplicas({ size: Number(size), wanted, copies }, open);

  await each(add, ({ node, diskID }) =>
    kube.ensure(Replica, {
      metadata: {
        name: `${volumeName}-r-${randomBytes(4).toString("hex")}`,
        namespace,
        labels: { longhornvolume: volumeName, longhornnode: node },
        finalizers: [finalizer],
      },
      spec: {
        active: true,
        volumeName,
        volumeSize: size,
        nodeID: node,
        diskID,
        healthyAt: isNew ? now() : "",
        failedAt: "",
      },
    }),
  );
  await each(
    replicas.filter(({ metadata }) => remove.includes(metadata.name)),
    (replica) => kube.remove(Replica, replica),
  );
}
