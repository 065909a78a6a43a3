import type { StepLogic } from "../base/step";
import { finishServer, type ServerRef } from "../hetzner/servers";
import { connect, type Kube } from "../kubernetes/client";
import { API_ADVICE, waitForBoot } from "./advice";

export interface Inputs {
  kubeconfig: string;
  /** The servers that the API needs: the control plane, and the gateway if there is one. */
  servers: ServerRef[];
  seconds: number;
}

/** The Kubernetes provider looks for the API once, and gives up on it for the whole run if it is not there. */
export const apiReady: StepLogic<Inputs> = {
  incidental: ["servers", "seconds"],
  async apply({ kubeconfig, servers, seconds }, _olds, { hetzner }) {
    await Promise.all(servers.map((server) => finishServer(hetzner, server)));
    const kube: Kube = await connect(kubeconfig);
    const names = servers.map(({ name }) => name).join(", ");
    const goal = `the first boot of ${names} to bring up the API at ${kube.config.getCurrentCluster()?.server ?? ""}`;
    await waitForBoot(hetzner, { goal, seconds, servers, more: () => API_ADVICE }, () => kube.readyz());
    return {};
  },
};
