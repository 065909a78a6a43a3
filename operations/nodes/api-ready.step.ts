import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { finishServer, type ServerRef } from "../hetzner/servers";
import { connect, type Kube } from "../kubernetes/client";
import { bootAdvice } from "./advice";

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
    const advice = `${bootAdvice("those servers")} If access.apiCidrs is set, it must hold this machine's address.`;
    await waitFor({ goal, seconds, advice }, () => kube.readyz());
    return {};
  },
};
