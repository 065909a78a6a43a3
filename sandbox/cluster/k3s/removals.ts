import { each, type Controller } from "../kube/controllers";
import { Node, type NodeObject } from "../kube/kinds";
import type { ClusterContext, Host } from "../model/context";
import { currentName, type Etcd } from "./etcd";

const removeKey = "etcd.k3s.cattle.io/remove";
const removedKey = "etcd.k3s.cattle.io/removed-node-name";
const nameKey = "etcd.k3s.cattle.io/node-name";
const addressKey = "etcd.k3s.cattle.io/node-address";

// Shorter than the real times, but in their worst order: a removed member is back after 5 s, another node gets its
// lease after that, and only then does it write its new name. The real lease lasts 45 s (wrangler, pkg/leader).
const leaseMs = 8000;
const namingMs = 6000;

/** The server that holds the Lease k3s-etcd, and so runs the removals (k3s, pkg/etcd/etcd.go, Register). */
function leaseHolder(context: ClusterContext, etcd: Etcd): () => Host | undefined {
  const renews = (host: Host) => host.live && etcd.members.has(host);
  let holder: Host | undefined;
  let outage = 0;
  let lapsing = false;
  return () => {
    if (holder && !renews(holder)) {
      lapsing = true;
      if (!context.elapsed(`k3s-etcd ${outage}`, leaseMs)) return undefined;
      holder = undefined;
    }
    if (lapsing) [outage, lapsing] = [outage + 1, false];
    return (holder ??= [...etcd.members].find(renews));
  };
}

/** Simulates k3s's controllers of etcd's annotations on Nodes (pkg/etcd/member_controller.go, metadata_controller.go). */
export function memberRemovals(context: ClusterContext, etcd: Etcd, onRemoved: () => void): Controller {
  const { kube, hosts } = context;
  const holderNow = leaseHolder(context, etcd);
  /** By Node uid. */
  const registrars = new Map<string, Host>();
  const annotate = (node: NodeObject, annotations: Record<string, string | null>) =>
    kube.patch(Node, node, { metadata: { annotations } });

  async function writeOwnName(node: NodeObject): Promise<void> {
    const host = hosts.get(node.metadata.name);
    if (!host?.live || !etcd.members.has(host)) return;
    const name = currentName(host);
    if (!registrars.has(node.metadata.uid)) registrars.set(node.metadata.uid, host);
    // Only a Node from before the host's last join can be seen with an old name.
    if (registrars.get(node.metadata.uid) !== host && !context.elapsed(`name ${name}`, namingMs)) return;
    await annotate(node, { [nameKey]: name, [addressKey]: host.address });
  }

  async function remove(node: NodeObject, holder: Host): Promise<void> {
    const { [removeKey]: asked, [removedKey]: removed, [nameKey]: name } = node.metadata.annotations ?? {};
    const address = node.metadata.annotations?.[addressKey];
    if (asked === undefined || name === undefined) return;
    if (removed !== undefined) {
      if (removed !== name) await annotate(node, { [removeKey]: null, [removedKey]: null });
      return;
    }
    if (asked !== "true") return;
    // A name that is no member's counts as removed, even if its host has joined again under another.
    const member = [...etcd.members].find((host) => currentName(host) === name && host.address === address);
    if (member) {
      if (!etcd.remove(member)) return annotate(node, { [removeKey]: null });
      onRemoved();
      // Its own API server has just lost its etcd, so the confirmation is never written.
      if (member === holder) return;
    }
    await annotate(node, { [removedKey]: name, [nameKey]: null, [addressKey]: null });
  }

  return async () => {
    await each(kube.list(Node), writeOwnName);
    await each(kube.list(Node), async (node) => {
      const holder = holderNow();
      if (holder) await remove(node, holder);
    });
  };
}
