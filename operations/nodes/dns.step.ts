import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { connect } from "../kubernetes/client";

const COREDNS = { namespace: "kube-system", name: "coredns" };

/**
 * Scales the CoreDNS that k3s deploys. k3s applies its manifest at every start, but as a three-way patch, and the
 * manifest has no count of replicas, so this one stays.
 */
export const clusterDns: StepLogic<{ kubeconfig: string; replicas: number; driftAt?: number }> = {
  incidental: ["kubeconfig"],
  async apply({ kubeconfig, replicas }, olds) {
    if (!olds && replicas === 1) return {};
    const kube = await connect(kubeconfig);
    const advice = "See `kubectl -n kube-system get deployment coredns`, and `journalctl -u k3s` on the control plane.";
    await waitFor({ goal: "k3s to deploy CoreDNS", seconds: 300, advice }, async () => {
      const { spec } = await kube.apps.readNamespacedDeploymentScale(COREDNS);
      // More than two replicas are someone's own choice, and are left alone.
      if ((spec?.replicas ?? 0) <= 2) {
        await kube.apps.patchNamespacedDeploymentScale({ ...COREDNS, body: { spec: { replicas } } });
      }
      return undefined;
    });
    return {};
  },
};
