import { isReady, nameOf, type Kube } from "../steps/kube";
import { waitFor } from "../steps/wait";
import { isEtcdMember, mayLeave, REMOVED_FROM_ETCD } from "./quorum";

/** Asks k3s to remove a node's member, and says whether it has. */
async function requestRemoval(kube: Kube, name: string): Promise<boolean> {
  const body = { metadata: { annotations: { "etcd.k3s.cattle.io/remove": "true" } } };
  const node = await kube.core.patchNode({ name, body });
  return REMOVED_FROM_ETCD in (node.metadata?.annotations ?? {});
}

/** While the node still runs: of two members, the other alone has no quorum to remove it. */
export async function leaveEtcd(kube: Kube, name: string): Promise<void> {
  const advice = "See `journalctl -u k3s` on the other control-plane nodes.";
  await waitFor({ goal: `node ${name} to leave etcd`, seconds: 300, advice }, async () =>
    (await requestRemoval(kube, name)) ? undefined : "it is still a member",
  );
}

/**
 * etcd admits no one while a member is dead, and Pulumi would remove that one only after its successor had joined.
 * @param planned the control-plane nodes that are to stay
 * @returns the dead members that are in the way and are to stay
 */
export async function dropDeadMembers(kube: Kube, planned: string[]): Promise<string[]> {
  const { items } = await kube.core.listNode();
  const dead = items.filter((node) => isEtcdMember(node) && !isReady(node)).map(nameOf);
  for (const name of dead) {
    if (!planned.includes(name) && mayLeave(name, items).go) await requestRemoval(kube, name);
  }
  return dead.filter((name) => planned.includes(name));
}
