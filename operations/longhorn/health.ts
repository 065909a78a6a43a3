/** Counts each volume's healthy replicas. Longhorn itself judges only the volumes that are attached. */
import type { LonghornObject } from "../../plan/live/longhorn";
import type { Kube } from "../kubernetes/client";
import { liveNodes } from "../kubernetes/rollout";
import { listLonghorn } from "./client";

export type Replica = LonghornObject<"replicas">;

export interface VolumeHealth {
  volume: LonghornObject<"volumes">;
  replicas: Replica[];
  /** The replicas that have all the data and are on a node that is up. */
  healthy: Replica[];
}

/** @param live the nodes that are up. Longhorn does not mark a detached volume's replica on a dead node as failed. */
export function healthOf(volume: VolumeHealth["volume"], all: Replica[], live: string[]): VolumeHealth {
  const replicas = all.filter(({ spec }) => spec.volumeName === volume.metadata.name);
  // Longhorn first calls a replica healthy when its volume is first attached. Before that there is no data to lack.
  const isUnused = replicas.every(({ spec }) => !spec.healthyAt && !spec.lastHealthyAt);
  const healthy = replicas.filter(
    ({ metadata, spec }) =>
      (spec.healthyAt || isUnused) &&
      !spec.failedAt &&
      // During an upgrade of the engine, each replica has a twin that is not active.
      spec.active &&
      !metadata.deletionTimestamp &&
      live.includes(spec.nodeID),
  );
  return { volume, replicas, healthy };
}

/** The health of every volume that is not being deleted. */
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
