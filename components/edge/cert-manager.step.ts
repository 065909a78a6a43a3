import { connect, ifExists } from "../steps/kube";
import type { StepLogic } from "../steps/logic";
import { waitFor } from "../steps/wait";

interface Inputs {
  kubeconfig: string;
  namespace: string;
  version: string;
  seconds: number;
}

/** k3s installs the chart in its own time, and the provider does not retry a create that a webhook fails. */
export const certManagerReady: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "seconds"],
  async apply({ kubeconfig, namespace, seconds }) {
    const kube = await connect(kubeconfig);
    const advice = `See \`kubectl -n kube-system logs job/helm-install-cert-manager\` and the pods in ${namespace}.`;
    await waitFor({ goal: "cert-manager to start", seconds, advice }, async () => {
      const webhook = await ifExists(kube.apps.readNamespacedDeployment({ namespace, name: "cert-manager-webhook" }));
      if (!webhook?.status?.availableReplicas) return "its webhook is not available";
      const body = {
        apiVersion: "cert-manager.io/v1",
        kind: "ClusterIssuer",
        metadata: { name: "clawfleet-probe" },
        spec: { selfSigned: {} },
      };
      await kube.custom.createClusterCustomObject({
        group: "cert-manager.io",
        version: "v1",
        plural: "clusterissuers",
        body,
        dryRun: "All",
      });
      return undefined;
    });
    return {};
  },
};
