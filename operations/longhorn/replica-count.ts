/** Applies a new `storage.replicas` to the volumes that exist. */
import { nameOf } from "../../plan/kubernetes/objects";
import { countSetByUs, REPLICA_COUNT } from "../../plan/live/longhorn";
import { LONGHORN_API } from "../../plan/names/longhorn";
import { ifExists, type Kube } from "../kubernetes/client";
import { deleteLonghorn, listLonghorn } from "./client";
import { readHealth, type Replica, type VolumeHealth } from "./health";

/**
 * Changes the replica count of existing volumes, since a change of class reaches only new ones. A volume to which
 * someone gave another count keeps it.
 * @param from the counts that the classes have had
 */
export async function changeCount(kube: Kube, from: number[], to: number): Promise<void> {
  for (const volume of await listLonghorn(kube, "volumes")) {
    const count = volume.spec.numberOfReplicas;
    if (count === to || !(from.includes(count) || countSetByUs(volume))) continue;
    const body = { metadata: { annotations: { [REPLICA_COUNT]: String(to) } }, spec: { numberOfReplicas: to } };
    const { name } = volume.metadata;
    await ifExists(kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, plural: "volumes", name, body }));
  }
}

/**
 * The healthy replicas beyond `count`: first those that would have to move anyway, then those on the fullest nodes.
 * @param staying the nodes that the stack keeps; all, if left out
 */
export function spareReplicas(all: VolumeHealth[], count: number, staying?: string[]): Replica[] {
  const load = new Map<string, number>();
  const loadOf = ({ spec }: Replica): number => load.get(spec.nodeID) ?? 0;
  const add = (replica: Replica, bytes: number) => load.set(replica.spec.nodeID, loadOf(replica) + bytes);
  for (const { volume, replicas } of all) for (const replica of replicas) add(replica, volume.spec.size);
  const leaves = ({ spec }: Replica): number =>
    Number(spec.evictionRequested || staying?.includes(spec.nodeID) === false);

  const ours = all.filter(({ volume }) => volume.spec.numberOfReplicas === count);
  return ours
    .sort((a, b) => b.volume.spec.size - a.volume.spec.size)
    .flatMap(({ volume, healthy }) => {
      const spare = healthy.toSorted((a, b) => leaves(a) - leaves(b) || loadOf(a) - loadOf(b)).slice(count);
      for (const replica of spare) add(replica, -volume.spec.size);
      return spare;
    });
}

/** Longhorn keeps the replicas beyond a lowered count, and with them their room. */
export async function dropSpareReplicas(kube: Kube, count: number, staying?: string[]): Promise<void> {
  const all = await readHealth(kube);
  // A replica on a drained node cannot start, so it must not be the one that is kept.
  const open = (await kube.core.listNode()).items.filter(({ spec }) => !spec?.unschedulable).map(nameOf);
  const spare = spareReplicas(all, count, staying?.filter((name) => open.includes(name)) ?? open);
  // During an upgrade of the engine, a replica shares its data with a twin, so deleting one would harm the other.
  const upgrading = all.find(
    ({ volume: { spec, status }, replicas }) =>
      replicas.some((replica) => spare.includes(replica)) && spec.image !== (status?.currentImage || spec.image),
  );
  if (upgrading) throw new Error(`the engine of volume ${upgrading.volume.metadata.name} is being upgraded`);
  for (const { metadata } of spare) await deleteLonghorn(kube, "replicas", metadata.name);
}
