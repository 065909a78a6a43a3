import { nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE as namespace, UPGRADE_POOL } from "../../plan/names/clawmanager";
import type { StepLogic } from "../base/step";
import { connect, ifExists } from "../kubernetes/client";

/**
 * ClawManager upgrades OpenClaw into a copy of its Deployment, which Pulumi does not know. This restarts those copies
 * when a secret that they read has changed, by giving their pods the original's annotations.
 */
export const upgradePools: StepLogic<{ kubeconfig: string; annotations: Record<string, string> }> = {
  incidental: ["kubeconfig"],
  async apply({ kubeconfig, annotations }) {
    const kube = await connect(kubeconfig);
    const labelSelector = Object.entries(UPGRADE_POOL)
      .map((label) => label.join("="))
      .join();
    const body = { spec: { template: { metadata: { annotations } } } };
    for (const pool of (await kube.apps.listNamespacedDeployment({ namespace, labelSelector })).items)
      await ifExists(kube.apps.patchNamespacedDeployment({ namespace, name: nameOf(pool), body }));
    return {};
  },
};
