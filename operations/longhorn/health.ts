/** How many copies each volume has. Longhorn itself judges only the volumes that are attached. */
import type { LonghornObject } from "../../plan/live/longhorn";
import type { Kube } from "../kubernetes/client";
import { liveNodes } from "../kubernetes/rollout";
import { listLonghorn } from "./client";

export type Replica = LonghornObject<"replicas">;

export interface VolumeHealth {
  volume: LonghornObject<"volumes">;
  replicas: Replica[];
  /** Those that have all the data, on a node that is up. */
  healthy: Replica[];
}

/** @param live the nodes that are up. A detached volume's replica on any other is not marked as failed. */
export function healthOf(volume: VolumeHealth["volume"], all: Replica[], live: string[]): VolumeHealth {
  const replicas = all.filter(({ spec }) => spec.volumeName === volume.metadata.name);
  // A replica is called healthy at its volume's first attachment. Until then each has all that there is.
  const isUnused = replicas.every(({ spec }) => !spec.healthyAt && !spec.lastHealthyAt);
  const healthy = replicas.filter(
    ({ metadata, spec }) =>
      (spec.healthyAt || isUnused) &&
      !spec.failedAt &&
      // During an upgrade of the engine each has a twin that is not active.
      spec.active &&
      !metadata.deletionTimestamp &&
      live.includes(spec.nodeID),
  );
  return { volume, replicas, healthy };
}

/** Of every volume that is not being deleted. */
export async function readHealth(kube: Kube): Promise<VolumeHealth[]> {
  const [volumes, replicas, live] = await Promise.all([
    listLonghorn(kube, "volumes"),
    listLonghorn(kube, "replicas"),
    liveNodes(kube),
  ]);
  return volumes.filter(({ metadata }) => !metadata.deletionTimestamp).map((one) => healthOf(one, replicas, live));
}

export const lacksReplica = ({ volume, healthy }: VolumeHealth): boolean =>
  healthy.length < volume.spec.numberOfReplicas;
