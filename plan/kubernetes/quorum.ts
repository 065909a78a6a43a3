/** Decides whether the cluster can spare a node now. */
import type { V1Node } from "@kubernetes/client-node";
import { ETCD_ROLE, REMOVED_FROM_ETCD } from "../names/k3s";
import { LABELS } from "../names/labels";
import { isInPassing } from "./autoscaled";
import { isSwitching } from "./node-settings";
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

/** @param isAlone whether no other node is taking its turn. Those that are at work are not among `nodes`. */
export type Judge = (nodes: V1Node[], isAlone: boolean) => Verdict;

/** Goes by the Node and not by its pool, whose config may have changed since. */
export function holdsNoData(node: V1Node): boolean {
  const labels = node.metadata?.labels ?? {};
  return !(ETCD_ROLE in labels || LABELS.storage in labels || isSwitching(node));
}

const isDown = (node: V1Node): boolean => !isReady(node) && !isInPassing(node);

/** A node may be drained or restarted only while all the others are up, but for autoscaled ones, which come and go. */
export function mayPause(name: string, nodes: V1Node[]): Verdict {
  const down = nodes.filter((node) => nameOf(node) !== name && isDown(node));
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
    return { ...pause, wait: others.every((node) => !isDown(node) || isLeaving(node)) };
  const members = others.filter(isEtcdMember);
  const healthy = members.filter(isReady).length;
  if (self && isEtcdMember(self) && healthy <= members.length / 2) {
    const reason = `etcd would lose quorum, with ${healthy} of ${members.length} members healthy; repair those first.`;
    return { go: false, wait: false, reason };
  }
  return { go: true };
}

/**
 * Like `mayLeave`, but the nodes that an interrupted run left half removed go first, or too many would be out of service
 * at once. It yields only `turnsToYield` times, since Pulumi may have no slot free for their deletes. After that the node
 * goes alone, unless one that is down holds data.
 */
export function judgeOfLeaving(name: string, turnsToYield = 30): Judge {
  const hasBegun = (node: V1Node): boolean =>
    isLeaving(node) && (node.spec?.unschedulable ?? false) && !isInPassing(node);
  function yielding(nodes: V1Node[]): Verdict {
    const verdict = mayLeave(name, nodes);
    const self = nodes.find((node) => nameOf(node) === name);
    const first = self && isReady(self) && !hasBegun(self) ? nodes.find(hasBegun) : undefined;
    return verdict.go && first ? { go: false, wait: true, reason: `Node ${nameOf(first)} is half drained.` } : verdict;
  }
  return (nodes, isAlone) => {
    const verdict = yielding(nodes);
    if (verdict.go || !verdict.wait || turnsToYield-- > 0 || !isAlone) return verdict;
    const needed = nodes.filter((node) => isReady(node) || !holdsNoData(node));
    if (mayLeave(name, needed).go) return { go: true };
    const down = needed.filter(isDown).map(nameOf).join(", ");
    const reason = `Node ${down} is down and has to leave first, but Pulumi has not come to it; raise \`--parallel\`.`;
    return down ? { go: false, wait: false, reason } : mayLeave(name, needed);
  };
}
