/** Decides whether the cluster can spare a node now. */
import type { V1Node } from "@kubernetes/client-node";
import { ETCD_ROLE, REMOVED_FROM_ETCD } from "../names/k3s";
import { isReady, nameOf } from "./objects";

/** The taint of a node that is to be removed. It keeps pods from moving there, and other removals can see it. */
export const LEAVING = { key: "clawfleet/leaving", effect: "PreferNoSchedule" };

/**
 * Goes by the Node object, which is enough to wait or refuse on. Only etcd's own list proves that a server has left.
 */
export function isEtcdMember({ metadata }: V1Node): boolean {
  return ETCD_ROLE in (metadata?.labels ?? {}) && !(REMOVED_FROM_ETCD in (metadata?.annotations ?? {}));
}

export const isLeaving = (node: V1Node): boolean => node.spec?.taints?.some(({ key }) => key === LEAVING.key) ?? false;

export type Verdict = { go: true } | { go: false; wait: boolean; reason: string };

/** A node may be drained or restarted only while all the others are up. */
export function mayPause(name: string, nodes: V1Node[]): Verdict {
  const down = nodes.filter((node) => nameOf(node) !== name && !isReady(node));
  if (down.length === 0) return { go: true };
  const reason = `Node ${down.map(nameOf).join(", ")} is down; bring it back, or replace or remove it first.`;
  return { go: false, wait: false, reason };
}

export function mayLeave(name: string, nodes: V1Node[]): Verdict {
  const self = nodes.find((node) => nameOf(node) === name);
  const others = nodes.filter((node) => node !== self);
  const pause = mayPause(name, nodes);
  // If every node that is down is being removed too, this one waits for them to go first.
  if (self && isReady(self) && !pause.go)
    return { ...pause, wait: others.every((node) => isReady(node) || isLeaving(node)) };
  const members = others.filter(isEtcdMember);
  const healthy = members.filter(isReady).length;
  if (self && isEtcdMember(self) && healthy <= members.length / 2) {
    const reason = `etcd would lose quorum, with ${healthy} of ${members.length} members healthy; repair those first.`;
    return { go: false, wait: false, reason };
  }
  return { go: true };
}

/**
 * Like `mayLeave`, but a node that an interrupted run left half drained goes first, or two would be out of service at
 * once. It yields only `turnsToYield` times, since this run may not be removing that node at all.
 */
export function judgeOfLeaving(name: string, turnsToYield = 30): (nodes: V1Node[]) => Verdict {
  const hasBegun = (node: V1Node): boolean => isLeaving(node) && (node.spec?.unschedulable ?? false);
  return (nodes) => {
    const verdict = mayLeave(name, nodes);
    const self = nodes.find((node) => nameOf(node) === name);
    const first = self && isReady(self) && !hasBegun(self) ? nodes.find(hasBegun) : undefined;
    if (!verdict.go || !first || turnsToYield-- <= 0) return verdict;
    return { go: false, wait: true, reason: `Node ${nameOf(first)} is half drained.` };
  };
}
