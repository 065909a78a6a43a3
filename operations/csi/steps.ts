import { z } from "zod";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { CSI, fleetLabel } from "../../plan/names/csi";
import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { HetznerApi, HetznerError } from "../hetzner/api";
import { connect, type Kube } from "../kubernetes/client";
import { rolloutProblem } from "../kubernetes/rollout";
import { csiVolumes } from "./volumes.step";

export interface TokenInputs {
  token: string;
  endpoint: string;
  fleet: string;
}

/** What is wrong with a token, if anything. */
async function tokenProblem({ fleet, ...access }: TokenInputs, ours: HetznerApi): Promise<string | undefined> {
  const theirs = new HetznerApi(access);
  const networks = async (api: HetznerApi) =>
    (await api.list("networks", z.object({ id: z.number() }), fleetLabel(fleet))).map(({ id }) => id).join();
  try {
    if ((await networks(theirs)) !== (await networks(ours))) return "it belongs to another Hetzner project";
    // Only a refused write shows that a token is read-only. This request is empty, so it creates nothing.
    await theirs.call("POST", "/volumes", {});
  } catch (error) {
    const code = error instanceof HetznerError ? error.code : "";
    if (code === "unauthorized") return "Hetzner does not know it";
    if (code === "token_readonly" || code === "forbidden") return "it may only read";
    if (code !== "invalid_input") throw error;
  }
  return undefined;
}

/**
 * Checks the token before the driver gets it. The driver would start with any token, and fail only when a pod needs its
 * volume.
 */
const csiToken: StepLogic<TokenInputs> = {
  incidental: ["endpoint"],
  async apply(inputs, _olds, { hetzner }) {
    const flaw = await tokenProblem(inputs, hetzner);
    if (flaw === undefined) return {};
    throw new Error(
      `csi.token cannot be used: ${flaw}. Make a Read & Write token in this stack's project, ` +
        "then run `pulumi config set --secret --path csi.token`.",
    );
  },
};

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

export const CSI_STEPS = { CsiToken: csiToken, CsiReady: csiReady, CsiVolumes: csiVolumes };
