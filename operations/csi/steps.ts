import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { CSI } from "../../plan/names/csi";
import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { tokenStep } from "../checks/token.step";
import { connect, type Kube } from "../kubernetes/client";
import { rolloutProblem } from "../kubernetes/rollout";
import { csiVolumes } from "./volumes.step";

/**
 * Names the nodes whose kubelet has not registered the plugin yet, which happens after its pod is ready. Dead nodes are
 * not waited for.
 */
async function missingPlugins(kube: Kube): Promise<string | undefined> {
  const [nodes, registered] = await Promise.all([kube.core.listNode(), kube.storage.listCSINode()]);
  // The list is null on a node without drivers, whatever the client's types say.
  const served = registered.items.filter(({ spec }) =>
    (spec as Partial<typeof spec>).drivers?.some(({ name }) => name === CSI.driver),
  );
  const missing = nodes.items.filter((node) => isReady(node) && !served.map(nameOf).includes(nameOf(node)));
  return missing.length > 0 ? `it is not registered on ${missing.map(nameOf).join(", ")}` : undefined;
}

const csiReady: StepLogic<{ kubeconfig: string; image: string; sidecars?: string[]; seconds: number }> = {
  incidental: ["seconds", "kubeconfig"],
  async apply({ kubeconfig, image, seconds }) {
    const kube = await connect(kubeconfig);
    const advice = `See \`kubectl -n ${CSI.namespace} logs daemonset/${CSI.node}\`.`;
    // A node stays registered while its plugin is replaced.
    const plugin = { kind: "DaemonSet" as const, namespace: CSI.namespace, name: CSI.node, image };
    await waitFor(
      { goal: "Hetzner's CSI driver", seconds, advice },
      async () => (await rolloutProblem(kube, plugin)) ?? missingPlugins(kube),
    );
    return {};
  },
};

export const CSI_STEPS = { CsiToken: tokenStep("csi.token"), CsiReady: csiReady, CsiVolumes: csiVolumes };
