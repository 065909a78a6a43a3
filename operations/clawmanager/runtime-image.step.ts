import type { V1Deployment } from "@kubernetes/client-node";
import { RELEASED_IMAGE } from "../../plan/names/clawmanager";
import type { StepLogic } from "../base/step";
import { connect, ifExists } from "../kubernetes/client";

export interface Inputs {
  kubeconfig: string;
  namespace: string;
  deployment: string;
  /** The image in config. */
  released: string;
  /** Changes whenever Pulumi is about to write the Deployment. */
  revision: string;
}

/**
 * Returns the image that runs, unless config has an image that has not reached the Deployment yet.
 * @param recorded stands in for the annotation, which release 0.2.0 did not write
 */
export function laterImage(live: V1Deployment | undefined, released: string, recorded: string | undefined): string {
  const applied = live?.metadata?.annotations?.[RELEASED_IMAGE] ?? recorded;
  const running = live?.spec?.template.spec?.containers.find((container) => container.name === "runtime")?.image;
  return (applied === released ? running : undefined) ?? released;
}

async function readDeployment({ kubeconfig, namespace, deployment: name }: Inputs): Promise<V1Deployment | undefined> {
  const kube = await connect(kubeconfig);
  return ifExists(kube.apps.readNamespacedDeployment({ namespace, name }));
}

/**
 * A runtime's image has two writers, config and an admin's rollout in ClawManager, and the later one wins.
 * `ignoreChanges` cannot do that: it would ignore config too, and the provider does not apply it inside lists.
 */
export const runtimeImage: StepLogic<Inputs, { image: string }> = {
  async apply(news, olds) {
    return { image: olds ? laterImage(await readDeployment(news), news.released, olds.released) : news.released };
  },
  async refresh(state) {
    const live = await readDeployment(state).catch(() => undefined);
    return { image: live ? laterImage(live, state.released, state.released) : state.image };
  },
};
