import { connect, ifExists } from "../steps/kube";
import type { StepLogic } from "../steps/logic";

interface Inputs {
  kubeconfig: string;
  namespace: string;
  deployment: string;
  /** The image in config. */
  released: string;
  /** Changes whenever Pulumi is about to write the Deployment. */
  revision: string;
}

async function liveImage({ kubeconfig, namespace, deployment: name }: Inputs): Promise<string | undefined> {
  const kube = await connect(kubeconfig);
  const live = await ifExists(kube.apps.readNamespacedDeployment({ namespace, name }));
  return live?.spec?.template.spec?.containers.find((container) => container.name === "runtime")?.image;
}

/**
 * A runtime's image has two writers, config and an admin's rollout in ClawManager, and the later one wins.
 * `ignoreChanges` cannot do that: it would ignore config too, and the provider does not apply it inside lists.
 */
export const runtimeImage: StepLogic<Inputs, { image: string }> = {
  async apply(news, olds) {
    const live = olds?.released === news.released ? await liveImage(news) : undefined;
    return { image: live ?? news.released };
  },
  async refresh(state) {
    return { image: (await liveImage(state).catch(() => undefined)) ?? state.image };
  },
};
