import { each, type Controller } from "../kube/controllers";
import { Lease, Namespace, Node, type NodeObject } from "../kube/kinds";
import { truth, withConditions, type Condition } from "../kube/objects";
import type { ClusterContext, Host } from "../model/context";
import { nodeOf } from "./registration";

const leaseNamespace = "kube-node-lease";
const renewMs = 20_000;

function conditionsOf(host: Host, isEtcdMember: boolean, isReal: boolean): Condition[] {
  const pressures = ["MemoryPressure", "DiskPressure", "PIDPressure"];
  // The node controller would write this itself, but only after a grace period that needs frequent heartbeats.
  if (!host.live)
    return [...pressures, "Ready"].map((type) => ({ type, status: "Unknown", reason: "NodeStatusUnknown" }));
  const ofK3s = host.setup.role === "server" ? [{ type: "EtcdIsVoter", status: truth(isEtcdMember) }] : [];
  if (isReal) return ofK3s;
  return [
    ...pressures.map((type) => ({ type, status: "False" })),
    ...ofK3s,
    { type: "Ready", status: "True", reason: "KubeletReady" },
  ];
}

/** Registers each host once, and keeps its Node true to its power and to the setup that k3s last started with. */
export function nodes({ kube, hosts, realNodes }: ClusterContext, etcdMembers: ReadonlySet<Host>): Controller {
  const registered = new WeakSet<Host>();
  const reported = new WeakMap<Host, Host["setup"]>();
  return () =>
    each(hosts.values(), async (host) => {
      if (host.live && !registered.has(host)) {
        await kube.ensure(Node, nodeOf(host));
        registered.add(host);
      }
      const node = kube.get(Node, host.name);
      if (!node) return;
      const { setup } = host;
      if (!host.live) reported.delete(host);
      else if (reported.get(host) !== setup) {
        // Each start sets the labels again and removes none. Taints count only at registration.
        const { metadata, status } = nodeOf(host);
        await kube.setStatus(Node, node, status);
        await kube.patch(Node, node, { metadata: { labels: metadata.labels } });
        reported.set(host, setup);
      }
      const conditions = withConditions(
        node.status?.conditions,
        conditionsOf(host, etcdMembers.has(host), realNodes !== undefined),
      );
      await kube.setStatus(Node, node, { conditions });
    });
}

/** Renews the leases of live nodes. */
export function leases(context: ClusterContext): Controller {
  const { kube, hosts } = context;
  const renewed = new WeakMap<Host, number>();
  let round = 0;

  const renew = ({ metadata: { name, uid } }: NodeObject) =>
    kube.upsert(Lease, {
      metadata: { name, namespace: leaseNamespace, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
      spec: {
        holderIdentity: name,
        leaseDurationSeconds: 40,
        renewTime: new Date().toISOString().replace("Z", "000Z"),
      },
    });

  return async () => {
    while (context.elapsed(`leases ${round}`, renewMs)) round++;
    if (!kube.get(Namespace, leaseNamespace)) return;
    await each(hosts.values(), async (host) => {
      const node = kube.get(Node, host.name);
      if (!node || !host.live || renewed.get(host) === round) return;
      await renew(node);
      renewed.set(host, round);
    });
  };
}
