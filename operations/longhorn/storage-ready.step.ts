import type { V1Toleration } from "@kubernetes/client-node";
import { nameOf } from "../../plan/kubernetes/objects";
import { LONGHORN_NAMESPACE as namespace, OWN_WORKLOADS } from "../../plan/names/longhorn";
import type { StepLogic } from "../base/step";
import { retry, waitFor } from "../base/wait";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { rolloutProblem } from "../kubernetes/rollout";
import { listLonghorn } from "./client";
import { addTolerations, expireFailedReplicas, freeReservedRoom } from "./live-settings";
import { changeCount, dropSpareReplicas } from "./replica-count";

export interface Inputs {
  kubeconfig: string;
  version: string;
  replicas: number;
  /** This is not in the state of release 0.2.0, whose stacks therefore run this step once more. */
  tolerations?: V1Toleration[];
  /** The nodes that the stack keeps, if it has any of its own. */
  staying?: string[];
  seconds: number;
  /** The numbers of replicas that the classes had when the run began. */
  counts?: number[];
  /** Set to the current time if a class or a volume has another number of replicas, so that the step runs again. */
  driftAt?: number;
}

const [MANAGER, PLUGIN] = ["longhorn-manager", "longhorn-csi-plugin"];

/**
 * Checks Longhorn's DaemonSets. After an upgrade the old CSI plugin serves for a while, and is the last to be replaced.
 */
async function daemonProblem(kube: Kube): Promise<string | undefined> {
  const manager = await kube.apps.readNamespacedDaemonSet({ namespace, name: MANAGER });
  // The plugin is the manager's program, so its image tells which Longhorn has deployed it.
  const image = manager.spec?.template.spec?.containers[0]?.image;
  const engines = (await kube.apps.listNamespacedDaemonSet(OWN_WORKLOADS)).items.map(nameOf);
  for (const name of new Set([PLUGIN, MANAGER, ...engines])) {
    const problem = await rolloutProblem(kube, {
      kind: "DaemonSet",
      namespace,
      name,
      ...(name === PLUGIN && { image }),
    });
    if (problem) return problem;
  }
  return undefined;
}

/**
 * Returns the part of Longhorn that is not ready yet. The manifest's own objects are ready long before Longhorn has
 * deployed its CSI driver and found its disks.
 */
async function missingPart(kube: Kube, replicas: number): Promise<string | undefined> {
  const storageClass = await ifExists(kube.storage.readStorageClass({ name: "longhorn" }));
  if (storageClass?.parameters?.numberOfReplicas !== String(replicas)) return "class longhorn is not as configured yet";
  const behind = await daemonProblem(kube);
  if (behind) return behind;
  const provisioner = await ifExists(kube.apps.readNamespacedDeployment({ namespace, name: "csi-provisioner" }));
  if (!provisioner?.status?.availableReplicas) return "csi-provisioner is not available";
  const disks = (await listLonghorn(kube, "nodes")).filter(({ status }) =>
    Object.values(status?.diskStatus ?? {}).some(({ conditions }) =>
      conditions?.some((condition) => condition.type === "Ready" && condition.status === "True"),
    ),
  );
  return disks.length >= replicas ? undefined : `only ${disks.length} of ${replicas} nodes have a ready disk`;
}

export const storageReady: StepLogic<Inputs, { reached: number }> = {
  incidental: ["seconds", "kubeconfig", "staying", "counts"],
  async apply({ kubeconfig, version, replicas, tolerations = [], staying, counts = [], seconds }, olds) {
    const kube = await connect(kubeconfig);
    const advice = `See \`kubectl -n ${namespace} get pods,nodes.longhorn.io\`.`;
    const wait = (goal: string) => ({ goal: `Longhorn ${version} to ${goal}`, seconds, advice });

    // This comes first, since the driver may have no node left that it tolerates. What Longhorn deploys later gets the
    // tolerations anyway.
    await retry(wait("take its tolerations"), () => addTolerations(kube, tolerations));
    await waitFor(wait("serve volumes"), () => missingPart(kube, replicas));
    await retry(wait("take its settings"), async () => {
      await freeReservedRoom(kube);
      await expireFailedReplicas(kube);
      await changeCount(kube, [olds?.replicas ?? replicas, ...counts], replicas);
      await dropSpareReplicas(kube, replicas, staying);
    });
    return { reached: replicas };
  },
};
