import { createHash } from "node:crypto";
import { Node, Pod } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { namespace, Replica, Volume, type ReplicaObject } from "../kube/longhorn";
import { isHealthy } from "./placement";
import { setting } from "./settings";

export const instanceManagerName = (node: string) =>
  `instance-manager-${createHash("sha256").update(node).digest("hex").slice(0, 32)}`;

const isCordoned = (objects: Objects, node: string) => objects.get(Node, node)?.spec?.unschedulable === true;

/** A replica on a drained node does not count as another healthy copy. */
function isLast(objects: Objects, replica: ReplicaObject): boolean {
  const isDrained = (node: string) =>
    isCordoned(objects, node) && !objects.get(Pod, instanceManagerName(node), namespace);
  const { volumeName, nodeID } = replica.spec;
  const others = objects.list(Replica).filter(({ spec }) => spec.volumeName === volumeName && spec.nodeID !== nodeID);
  return isHealthy(replica) && !others.some((other) => isHealthy(other) && !isDrained(other.spec.nodeID));
}

/** Whether the cordon of its node moves a replica away. Once its successor is there, it is the spare one. */
export function cordonEvicts(objects: Objects, replica: ReplicaObject, hasSpare: boolean): boolean {
  if (!isCordoned(objects, replica.spec.nodeID)) return false;
  const policy = setting(objects, "node-drain-policy");
  if (policy === "block-for-eviction-if-contains-last-replica") return hasSpare || isLast(objects, replica);
  return policy === "block-for-eviction";
}

/** Whether a node's instance manager is kept from being evicted. */
export function holdsDrain(objects: Objects, node: string): boolean {
  const attachedTo = (volume: string) => objects.get(Volume, volume, namespace)?.status?.currentNodeID;
  const runsEngine = objects.list(Volume).some(({ status }) => status?.currentNodeID === node);
  // With this setting, Longhorn judges every node as it does a cordoned one (syncInstanceManagerPDB).
  const mayGo = isCordoned(objects, node) || setting(objects, "kubernetes-cluster-autoscaler-enabled") === "true";
  if (!mayGo || runsEngine) return true;

  const here = objects.list(Replica).filter(({ spec }) => spec.nodeID === node);
  const last = here.filter((replica) => isLast(objects, replica));
  switch (setting(objects, "node-drain-policy")) {
    case "always-allow":
      return false;
    case "block-for-eviction":
      return here.length > 0;
    case "allow-if-replica-is-stopped":
      return last.some(({ spec }) => attachedTo(spec.volumeName));
    default:
      return last.length > 0;
  }
}
