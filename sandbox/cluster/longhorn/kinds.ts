import { kind, type PodObject, Pod, type Stored } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { type Condition, isReady } from "../kube/objects";

export const namespace = "longhorn-system";
export const driver = "driver.longhorn.io";
export const finalizer = "longhorn.io";

export interface Disk {
  path?: string;
  allowScheduling?: boolean;
  evictionRequested?: boolean;
  storageReserved?: number;
}

interface NodeShape {
  spec: { allowScheduling?: boolean; evictionRequested?: boolean; disks?: Record<string, Disk> };
  status?: {
    conditions?: Condition[];
    diskStatus?: Record<
      string,
      { diskUUID: string; storageMaximum: number; conditions: Condition[]; scheduledReplica?: Record<string, number> }
    >;
  };
}

interface VolumeShape {
  spec: { size: string; numberOfReplicas?: number; accessMode?: string };
  status?: {
    robustness?: string;
    currentNodeID?: string;
    conditions?: Condition[];
    kubernetesStatus?: { pvcName?: string };
  };
}

interface ReplicaShape {
  /** `healthyAt` is empty until it has the data, and `failedAt` until it fails. */
  spec: { volumeName: string; volumeSize: string; nodeID: string; diskID: string; healthyAt: string; failedAt: string };
}

const custom = <T>(name: string) => kind<T>("longhorn.io/v1beta2", name, "namespaced");

export const BackupTarget = custom("BackupTarget");
export const InstanceManager = custom<{ spec: { nodeID: string } }>("InstanceManager");
export const LonghornNode = custom<NodeShape>("Node");
export const RecurringJob = custom("RecurringJob");
export const Replica = custom<ReplicaShape>("Replica");
export const Setting = custom<{ value: string }>("Setting");
export const Volume = custom<VolumeShape>("Volume");

/** The kinds that the simulation acts on. */
export const longhornKinds = [BackupTarget, InstanceManager, LonghornNode, Replica, Setting, Volume];

export type LonghornNodeObject = Stored<NodeShape>;
export type ReplicaObject = Stored<ReplicaShape>;
export type VolumeObject = Stored<VolumeShape>;

/** The ready pods of one of Longhorn's own workloads. */
export function readyPods(objects: Objects, app: string): PodObject[] {
  return objects
    .list(Pod)
    .filter((pod) => pod.metadata.namespace === namespace && pod.metadata.labels?.app === app && isReady(pod));
}

/** The patch that lets a deleted object go. */
export function released({ metadata }: Stored) {
  return { metadata: { finalizers: (metadata.finalizers ?? []).filter((name) => name !== finalizer) } };
}
