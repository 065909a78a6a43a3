import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { connect } from "./client";
import { rolloutProblem } from "./rollout";

export interface Inputs {
  kubeconfig: string;
  namespace: string;
  version: string;
  seconds: number;
}

/** Each Deployment, and its image. */
const PARTS = {
  "cert-manager": "cert-manager-controller",
  "cert-manager-cainjector": "cert-manager-cainjector",
  "cert-manager-webhook": "cert-manager-webhook",
};

/**
 * Waits until cert-manager accepts objects. k3s installs its chart in the background, and the Kubernetes provider does
 * not retry a create that its webhook fails.
 */
export const certManagerReady: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "seconds"],
  async apply({ kubeconfig, namespace, version, seconds }) {
    const kube = await connect(kubeconfig);
    const advice =
      `See \`kubectl -n kube-system logs job/helm-install-cert-manager\` and the pods in ${namespace}. A release that ` +
      `has failed is not tried again until you run \`kubectl -n ${namespace} delete secret -l owner=helm,status=failed\`.`;
    await waitFor({ goal: `cert-manager ${version} to start`, seconds, advice }, async () => {
      for (const [name, image] of Object.entries(PARTS)) {
        const problem = await rolloutProblem(kube, {
          kind: "Deployment",
          namespace,
          name,
          image: `${image}:${version}`,
        });
        if (problem) return problem;
      }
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
