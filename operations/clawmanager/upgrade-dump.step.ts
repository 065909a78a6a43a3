import { NAMESPACE as namespace, PODS } from "../../plan/names/clawmanager";
import type { StepLogic } from "../base/step";
import { connect, ifExists } from "../kubernetes/client";
import { takeDump } from "./take-dump";

export interface Inputs {
  kubeconfig: string;
  /** The image that the app is to run. */
  image: string;
  /** A dump that is about to be loaded, as in a rollback, and so must not be pruned. */
  spare?: string;
  seconds: number;
  /**
   * Set to the current time if the image has not migrated the database yet. That forces a new dump, since one from an
   * earlier try would lack the latest data.
   */
  driftAt?: number;
}

/** Dumps the database before a new image starts on it, since ClawManager's migrations do not run backwards. */
export const upgradeDump: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "seconds", "spare"],
  async apply({ kubeconfig, image, spare, seconds }) {
    const kube = await connect(kubeconfig);
    const running = await ifExists(kube.apps.readNamespacedDeployment({ namespace, name: PODS.app }));
    if (running && running.spec?.template.spec?.containers[0]?.image !== image)
      await takeDump(kube, "upgrade", seconds, spare);
    return {};
  },
};
