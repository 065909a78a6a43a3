import type { Hetzner } from "../../hetzner";
import { each, type Controller } from "../kube/controllers";
import { kind, Node } from "../kube/kinds";
import type { ClusterContext } from "../model/context";
import { containerOf, driver, driverPods, locationKey, reachesMetadata } from "./pods";

const CsiNode = kind("storage.k8s.io/v1", "CSINode", "cluster");
const volumesPerNode = 16;

/** The ids of the servers whose plugin has registered, by node name. */
export type Registered = Map<string, number>;

/** Registers each node plugin that can learn its server's id, as the kubelet does. The scheduler goes by that. */
export function registration(
  { kube }: ClusterContext,
  { project }: Pick<Hetzner, "project">,
  registered: Registered,
): Controller {
  return () =>
    each(driverPods(kube, "node"), async (pod) => {
      const node = kube.get(Node, pod.spec?.nodeName ?? "");
      if (!node || !reachesMetadata(pod) || !containerOf(pod, "csi-node-driver-registrar")) return;
      const { name, uid } = node.metadata;
      // In place of the metadata service.
      const server = [...project.servers.values()].find((one) => one.name === name);
      if (!server || registered.get(name) === server.id) return;
      await kube.patch(Node, node, { metadata: { labels: { [locationKey]: server.location.name } } });
      const entry = { name: driver, nodeID: String(server.id), topologyKeys: [locationKey] };
      await kube.upsert(CsiNode, {
        metadata: { name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
        spec: { drivers: [{ ...entry, allocatable: { count: volumesPerNode } }] },
      });
      registered.set(name, server.id);
    });
}
