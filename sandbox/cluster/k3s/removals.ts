import { type Controller, each } from "../kube/controllers";
import { Node } from "../kube/kinds";
import { memberName, nodeOf } from "../kubelet/registration";
import type { World } from "../world";
import type { Etcd } from "./etcd";

const removeKey = "etcd.k3s.cattle.io/remove";
const removedKey = "etcd.k3s.cattle.io/removed-node-name";

/** Removes the etcd member of a Node that is annotated so, confirms it as k3s does, and forgets both on a rejoin. */
export function memberRemovals({ kube, hosts }: World, etcd: Etcd, onRemoved: () => void): Controller {
  return () =>
    each(kube.list(Node), async (node) => {
      const host = hosts.get(node.metadata.name);
      if (host?.setup.role !== "server" || node.metadata.annotations?.[removeKey] !== "true") return;
      const rejoined = etcd.members.has(host) && removedKey in node.metadata.annotations;
      if (!rejoined && etcd.remove(host)) onRemoved();
      if (!rejoined && etcd.members.has(host)) return;
      const annotations = rejoined
        ? { ...nodeOf(host).metadata.annotations, [removeKey]: null, [removedKey]: null }
        : {
            [removedKey]: memberName(host),
            "etcd.k3s.cattle.io/node-name": null,
            "etcd.k3s.cattle.io/node-address": null,
          };
      await kube.patch(Node, node, { metadata: { annotations } });
    });
}
