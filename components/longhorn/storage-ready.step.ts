import { connect, ifExists, type Kube } from "../steps/kube";
import type { StepLogic } from "../steps/logic";
import { waitFor } from "../steps/wait";
import { listLonghorn, LONGHORN_NAMESPACE as namespace, patchLonghorn } from "./objects";

interface Inputs {
  kubeconfig: string;
  version: string;
  replicas: number;
  seconds: number;
}

/** The manifest turns ready long before Longhorn has deployed its CSI driver and found its disks. */
async function missingPart(kube: Kube, replicas: number): Promise<string | undefined> {
  const storageClass = await ifExists(kube.storage.readStorageClass({ name: "longhorn" }));
  if (storageClass?.parameters?.numberOfReplicas !== String(replicas)) return "class longhorn is not as configured yet";
  const plugin = await ifExists(kube.apps.readNamespacedDaemonSet({ namespace, name: "longhorn-csi-plugin" }));
  if (!plugin?.status?.numberReady) return "longhorn-csi-plugin is not ready";
  const provisioner = await ifExists(kube.apps.readNamespacedDeployment({ namespace, name: "csi-provisioner" }));
  if (!provisioner?.status?.availableReplicas) return "csi-provisioner is not available";
  const disks = (await listLonghorn(kube, "nodes")).filter(({ status }) =>
    Object.values(status?.diskStatus ?? {}).some(({ conditions }) =>
      conditions?.some((condition) => condition.type === "Ready" && condition.status === "True"),
    ),
  );
  return disks.length >= replicas ? undefined : `only ${disks.length} of ${replicas} nodes have a ready disk`;
}

export const storageReady: StepLogic<Inputs> = {
  incidental: ["seconds", "kubeconfig"],
  async apply({ kubeconfig, replicas, seconds }, olds) {
    const kube = await connect(kubeconfig);
    const advice = `See \`kubectl -n ${namespace} get pods,nodes.longhorn.io\`.`;
    await waitFor({ goal: "Longhorn to serve volumes", seconds, advice }, async () => {
      const missing = await missingPart(kube, replicas);
      if (missing !== undefined || !olds || olds.replicas === replicas) return missing;
      // A class reaches new volumes only. Those with a count of their own keep it.
      for (const { metadata, spec } of await listLonghorn(kube, "volumes")) {
        if (spec.numberOfReplicas !== olds.replicas) continue;
        await patchLonghorn(kube, "volumes", metadata.name, { numberOfReplicas: replicas });
      }
      return undefined;
    });
    return {};
  },
};
