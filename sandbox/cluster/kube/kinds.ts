import type * as k8s from "@kubernetes/client-node";

/** An object as the API server returns it. Timestamps are strings here, whatever the library's types say. */
export type Stored<T = unknown> = Omit<T, "metadata"> & {
  metadata: k8s.V1ObjectMeta & { name: string; uid: string; resourceVersion: string };
};

export interface Kind<T = unknown> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Never set: it ties the kind to the type of its objects. */
  readonly shape?: T;
}

export function kind<T>(apiVersion: string, name: string, scope: "namespaced" | "cluster"): Kind<T> {
  const plural = name.toLowerCase() + (name.endsWith("s") ? "es" : "s");
  return { apiVersion, kind: name, plural, namespaced: scope === "namespaced" };
}

export const ConfigMap = kind<k8s.V1ConfigMap>("v1", "ConfigMap", "namespaced");
export const Claim = kind<k8s.V1PersistentVolumeClaim>("v1", "PersistentVolumeClaim", "namespaced");
export const Crd = kind<k8s.V1CustomResourceDefinition>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "cluster",
);
export const CronJob = kind<k8s.V1CronJob>("batch/v1", "CronJob", "namespaced");
export const CsiDriver = kind<k8s.V1CSIDriver>("storage.k8s.io/v1", "CSIDriver", "cluster");
export const DaemonSet = kind<k8s.V1DaemonSet>("apps/v1", "DaemonSet", "namespaced");
export const Deployment = kind<k8s.V1Deployment>("apps/v1", "Deployment", "namespaced");
export const DisruptionBudget = kind<k8s.V1PodDisruptionBudget>("policy/v1", "PodDisruptionBudget", "namespaced");
export const EndpointSlice = kind<k8s.V1EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice", "namespaced");
export const Event = kind<k8s.CoreV1Event>("v1", "Event", "namespaced");
export const Ingress = kind<k8s.V1Ingress>("networking.k8s.io/v1", "Ingress", "namespaced");
export const Lease = kind<k8s.V1Lease>("coordination.k8s.io/v1", "Lease", "namespaced");
export const Namespace = kind<k8s.V1Namespace>("v1", "Namespace", "cluster");
export const Node = kind<k8s.V1Node>("v1", "Node", "cluster");
export const PersistentVolume = kind<k8s.V1PersistentVolume>("v1", "PersistentVolume", "cluster");
export const Pod = kind<k8s.V1Pod>("v1", "Pod", "namespaced");
export const Secret = kind<k8s.V1Secret>("v1", "Secret", "namespaced");
export const Service = kind<k8s.V1Service>("v1", "Service", "namespaced");
export const StorageClass = kind<k8s.V1StorageClass>("storage.k8s.io/v1", "StorageClass", "cluster");

/** The built-in kinds that every cluster keeps a copy of. */
export const watchedKinds: Kind[] = [
  Claim,
  ConfigMap,
  Crd,
  CronJob,
  CsiDriver,
  DaemonSet,
  Deployment,
  DisruptionBudget,
  EndpointSlice,
  Ingress,
  Namespace,
  Node,
  PersistentVolume,
  Pod,
  Secret,
  Service,
  StorageClass,
];

export type NodeObject = Stored<k8s.V1Node>;
export type PodObject = Stored<k8s.V1Pod>;
export type ClaimObject = Stored<k8s.V1PersistentVolumeClaim>;
