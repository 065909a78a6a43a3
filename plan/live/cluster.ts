import type {
  V1DaemonSet,
  V1Deployment,
  V1Job,
  V1Node,
  V1PersistentVolumeClaim,
  V1Pod,
  V1RoleBinding,
  V1StorageClass,
} from "@kubernetes/client-node";
import type { LonghornObject } from "./longhorn";
import type { TenantRoom } from "./tenants";

export interface LiveCluster {
  nodes: V1Node[];
  /** The Jobs that an interrupted update of a host has left. */
  hostUpdates: V1Job[];
  coreDns?: V1Deployment;
  /** The bindings that give people their rights, both those in a namespace and those for the whole cluster. */
  bindings?: Pick<V1RoleBinding, "metadata" | "subjects">[];
  claims: V1PersistentVolumeClaim[];
  /** The Deployments in ClawManager's namespace. `bootstrap` and `pods` are from there too. */
  deployments: V1Deployment[];
  bootstrap?: V1Job;
  /** The pods that use the database's files or migrate it. */
  pods: V1Pod[];
  /** Whether a load of the database has stopped the app, and not ended. */
  isLoading?: boolean;
  /** How many users still find a prepared namespace. */
  tenants?: TenantRoom;
  classes: V1StorageClass[];
  longhorn?: string;
  manager?: V1DaemonSet;
  volumes: LonghornObject<"volumes">[];
  replicas: LonghornObject<"replicas">[];
}

/** A fleet that has no server yet. */
export const EMPTY_CLUSTER: LiveCluster = {
  nodes: [],
  hostUpdates: [],
  claims: [],
  deployments: [],
  pods: [],
  classes: [],
  volumes: [],
  replicas: [],
};
