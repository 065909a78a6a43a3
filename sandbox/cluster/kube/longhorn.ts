import { kind, Pod, type Kind, type PodObject, type Stored } from "./kinds";
import type { Objects } from "./kube";
import { isReady, type Condition } from "./objects";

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
  spec: { allowScheduling?: boolean; evictionRequested?: boolean; disks?: Record<string, Disk>; tags?: string[] };
  status?: {
    conditions?: Condition[];
    diskStatus?: Record<
      string,
      { diskUUID: string; storageMaximum: number; conditions: Condition[]; scheduledReplica?: Record<string, number> }
    >;
  };
}

interface VolumeShape {
  spec: {
    size: string;
    numberOfReplicas?: number;
    staleReplicaTimeout?: number;
    accessMode?: string;
    encrypted?: boolean;
    fromBackup?: string;
    nodeSelector?: string[];
  };
  status?: {
    state?: string;
    robustness?: string;
    restoreInitiated?: boolean;
    restoreRequired?: boolean;
    currentNodeID?: string;
    conditions?: Condition[];
    kubernetesStatus?: { pvName?: string; namespace?: string; pvcName?: string };
  };
}

interface ReplicaShape {
  /** `healthyAt` is empty until it has the data, and `failedAt` until it fails. */
  spec: { volumeName: string; volumeSize: string; nodeID: string; diskID: string; healthyAt: string; failedAt: string };
}

interface BackupTargetShape {
  spec: { backupTargetURL?: string; credentialSecret?: string; pollInterval?: string; syncRequestedAt?: string };
  status?: { available?: boolean; lastSyncedAt?: string; conditions?: Condition[] };
}

interface RecurringJobShape {
  spec: { task: string; cron: string; retain?: number; groups?: string[]; labels?: Record<string, string> };
  status?: { executionCount?: number };
}

const custom = <T>(name: string) => kind<T>("longhorn.io/v1beta2", name, "namespaced");

export const Backup = custom<{ status?: { url?: string; volumeName?: string } }>("Backup");
export const BackupTarget = custom<BackupTargetShape>("BackupTarget");
export const BackupVolume = custom<{ status?: { size?: string } }>("BackupVolume");
export const InstanceManager = custom<{ spec: { nodeID: string } }>("InstanceManager");
export const LonghornNode = custom<NodeShape>("Node");
export const RecurringJob = custom<RecurringJobShape>("RecurringJob");
export const Replica = custom<ReplicaShape>("Replica");
export const Setting = custom<{ value: string }>("Setting");
export const Snapshot = custom<{ spec: { volume: string; labels?: Record<string, string> } }>("Snapshot");
export const Volume = custom<VolumeShape>("Volume");

/** The kinds that the simulation acts on. */
export const longhornKinds: Kind[] = [
  Backup,
  BackupTarget,
  BackupVolume,
  InstanceManager,
  LonghornNode,
  RecurringJob,
  Replica,
  Setting,
  Snapshot,
  Volume,
];

export type LonghornNodeObject = Stored<NodeShape>;
export type RecurringJobObject = Stored<RecurringJobShape>;
export type ReplicaObject = Stored<ReplicaShape>;
export type VolumeObject = Stored<VolumeShape>;

/** The ready pods of one of Longhorn's own workloads. */
export function readyPods(objects: Objects, app: string): PodObject[] {
  return objects
    .list(Pod)
    .filter((pod) => pod.metadata.namespace === namespace && pod.metadata.labels?.app === app && isReady(pod));
}

/** The patch that removes Longhorn's finalizer, so that a deleted object disappears. */
export function released({ metadata }: Stored) {
  return { metadata: { finalizers: (metadata.finalizers ?? []).filter((name) => name !== finalizer) } };
}
