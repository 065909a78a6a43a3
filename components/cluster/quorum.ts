/** Whether the cluster can spare a node now. */
import type { V1Node } from "@kubernetes/client-node";
import { isReady, nameOf } from "../steps/kube";

/** Keeps pods from moving to a node that is next to go, and tells the other leavers about it. */
export const LEAVING = { key: "clawfleet/leaving", effect: "PreferNoSchedule" };

export const isEtcdMember = (node: V1Node): boolean => "node-role.kubernetes.io/etcd" in (node.metadata?.labels ?? {});
export const isLeaving = (node: V1Node): boolean => node.spec?.taints?.some(({ key }) => key === LEAVING.key) ?? false;

export type Verdict = { go: true } | { go: false; wait: boolean; reason: string };

export function mayLeave(name: string, nodes: V1Node[]): Verdict {
  const self = nodes.find((node) => nameOf(node) === name);
  const others = nodes.filter((node) => node !== self);
  const down = others.filter((node) => !isReady(node));
  if (self && isReady(self) && down.length > 0) {
    const reason = `${down.map(nameOf).join(", ")} is down; bring it back, or replace or remove it first`;
    // Dead nodes that are leaving too go first.
    return { go: false, wait: down.every(isLeaving), reason };
  }
  const members = others.filter(isEtcdMember);
  const healthy = members.filter(isReady).length;
  if (self && isEtcdMember(self) && healthy <= members.length / 2) {
    const reason = `etcd would lose quorum, with ${healthy} of ${members.length} members healthy; repair those first`;
    return { go: false, wait: false, reason };
  }
  return { go: true };
}
