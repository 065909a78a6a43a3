import { randomBytes } from "node:crypto";
import { each } from "../kube/controllers";
import { Node } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { isReady, now } from "../kube/objects";
import type { World } from "../world";
import { cordonEvicts } from "./drain-policy";
import { finalizer, namespace, released, Replica, type ReplicaObject, type VolumeObject } from "./kinds";
import { disksOf } from "./nodes";
import { type Copy, isHealthy, planReplicas } from "./placement";
import { setting } from "./settings";

const rebuildMs = 500;

export function replicasOf(objects: Objects, volumeName: string): ReplicaObject[] {
  return objects.list(Replica).filter(({ spec }) => spec.volumeName === volumeName);
}

export function wantedReplicas(objects: Objects, given?: number | string): number {
  return Number(given) || Number(setting(objects, "default-replica-count"));
}

/** Fails a replica whose disk is away, and brings it back when the disk returns. */
async function follow(world: World, replica: ReplicaObject, siblings: ReplicaObject[], size: string): Promise<void> {
  const { kube, hosts } = world;
  const { nodeID, diskID, healthyAt, failedAt } = replica.spec;
  const present = isReady(kube.get(Node, nodeID)) && hosts.get(nodeID)?.diskId === diskID;
  const hasSource = siblings.some(isHealthy);
  const isNewest = healthyAt !== "" && siblings.every(({ spec }) => spec.healthyAt === "" || spec.failedAt <= failedAt);

  let change = {};
  if (!present) change = { failedAt: failedAt || now() };
  else if (failedAt && hasSource) change = { failedAt: "", healthyAt: "" };
  else if (failedAt && isNewest) change = { failedAt: "" };
  else if (!healthyAt && hasSource) {
    const rebuild = `rebuild ${replica.metadata.uid} ${replica.metadata.generation ?? 0}`;
    if (world.elapsed(rebuild, rebuildMs)) change = { healthyAt: now() };
  }
  await kube.patch(Replica, replica, { spec: { volumeSize: size, ...change } });
  await kube.setStatus(Replica, replica, { currentState: present ? "running" : "unknown" });
}

/** Takes one volume's replicas a step towards its count, on disks that are there and may keep them. */
export async function reconcileReplicas(world: World, volume: VolumeObject): Promise<void> {
  const { kube } = world;
  const { name: volumeName, deletionTimestamp } = volume.metadata;
  const { size } = volume.spec;
  const all = replicasOf(kube, volumeName);
  await each(all, (replica) => {
    if (replica.metadata.deletionTimestamp) return kube.patch(Replica, replica, released(replica));
    return deletionTimestamp ? kube.remove(Replica, replica) : follow(world, replica, all, size);
  });
  const replicas = replicasOf(kube, volumeName);
  const isNew = !volume.status?.robustness;
  if (deletionTimestamp || replicas.some(({ metadata }) => metadata.deletionTimestamp)) return;
  if (replicas.length === 0 && !isNew) return;

  const disks = disksOf(kube);
  const wanted = wantedReplicas(kube, volume.spec.numberOfReplicas);
  const hasSpare = replicas.filter(isHealthy).length > wanted;
  const copies = replicas.map((replica): Copy => {
    const { nodeID, diskID, failedAt, healthyAt } = replica.spec;
    const evicting =
      disks.some((disk) => disk.diskID === diskID && disk.evicting) || cordonEvicts(kube, replica, hasSpare);
    const state = failedAt ? "failed" : healthyAt ? "healthy" : "rebuilding";
    return { name: replica.metadata.name, node: nodeID, state, evicting };
  });
  const open = disks.filter((disk) => disk.open);
  const { add, remove } = planReplicas({ size: Number(size), wanted, copies }, open);

  await each(add, ({ node, diskID }) =>
    kube.ensure(Replica, {
      metadata: {
        name: `${volumeName}-r-${randomBytes(4).toString("hex")}`,
        namespace,
        labels: { longhornvolume: volumeName, longhornnode: node },
        finalizers: [finalizer],
      },
      spec: { volumeName, volumeSize: size, nodeID: node, diskID, healthyAt: isNew ? now() : "", failedAt: "" },
    }),
  );
  await each(
    replicas.filter(({ metadata }) => remove.includes(metadata.name)),
    (replica) => kube.remove(Replica, replica),
  );
}
