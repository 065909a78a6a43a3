import { each } from "../kube/controllers";
import { DisruptionBudget, Node, Pod, type NodeObject, type Stored } from "../kube/kinds";
import { InstanceManager, LonghornNode, namespace } from "../kube/longhorn";
import { isAutoscaled, isReady, quantity } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { placementOf } from "./csi";
import { holdsDrain, instanceManagerName } from "./drain-policy";
import { setting } from "./settings";

const labelsFor = (node: string) => ({ "longhorn.io/component": "instance-manager", "longhorn.io/node": node });

function podFor({ kube }: ClusterContext, node: NodeObject, { metadata: { name, uid } }: Stored) {
  const cpu = quantity(node.status?.allocatable?.cpu) * Number(setting(kube, "guaranteed-instance-manager-cpu"));
  const resources = { requests: { cpu: `${Math.round(cpu * 10)}m` } };
  const owner = { apiVersion: InstanceManager.apiVersion, kind: InstanceManager.kind, name, uid, controller: true };
  const isSafe = setting(kube, "kubernetes-cluster-autoscaler-enabled") === "true";
  const annotations = isSafe ? { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" } : undefined;
  return {
    metadata: { name, namespace, labels: labelsFor(node.metadata.name), annotations, ownerReferences: [owner] },
    spec: {
      ...placementOf(kube),
      nodeName: node.metadata.name,
      serviceAccountName: "longhorn-service-account",
      containers: [{ name: "instance-manager", image: "sandbox.invalid/instance-manager", resources }],
    },
  };
}

/** Keeps a pod on each storage node, under a disruption budget for as long as a drain must not take it. */
export async function reconcileInstanceManagers(context: ClusterContext): Promise<void> {
  const { kube } = context;
  await each(kube.list(LonghornNode), async ({ metadata, spec, status }) => {
    const node = kube.get(Node, metadata.name);
    // The real one runs on every node. Without a disk it matters only to the autoscaler, whose node it can hold.
    if (!isReady({ status }) || !node || (Object.keys(spec.disks ?? {}).length === 0 && !isAutoscaled(node))) return;
    await kube.ensure(InstanceManager, {
      metadata: { name: instanceManagerName(metadata.name), namespace },
      spec: { nodeID: metadata.name, type: "aio", dataEngine: "v1" },
    });
  });

  await each(kube.list(InstanceManager), async (manager) => {
    const { name } = manager.metadata;
    const { nodeID } = manager.spec;
    const node = kube.get(Node, nodeID);
    const budget = kube.get(DisruptionBudget, name, namespace);
    if (isReady(node) && holdsDrain(kube, nodeID)) {
      const spec = { minAvailable: 1, selector: { matchLabels: labelsFor(nodeID) } };
      await kube.ensure(DisruptionBudget, { metadata: { name, namespace }, spec });
    } else if (budget) {
      await kube.remove(DisruptionBudget, budget);
    }

    if (!node) await kube.remove(InstanceManager, manager);
    // A pod that names its node ignores a cordon, so Longhorn looks for one itself.
    else if (isReady(node) && !node.spec?.unschedulable) await kube.ensure(Pod, podFor(context, node, manager));
  });
}
