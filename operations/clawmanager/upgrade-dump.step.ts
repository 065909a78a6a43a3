import { NAMESPACE as namespace, PODS } from "../../plan/names/clawmanager";
import type { StepLogic } from "../base/step";
import { connect, ifExists } from "../kubernetes/client";
import { takeDump } from "./take-dump";

interface Inputs {
  kubeconfig: string;
  /** The app's. */
  image: string;
  /** A dump that is about to be loaded, as in a rollback, and so must not be pruned. */
  spare?: string;
  seconds: number;
  /** The time of a run that found the image yet to migrate, so that an earlier try's dump lacks the latest data. */
  driftAt?: number;
}

/** ClawManager's migrations do not run backwards, so no new image meets a database that has not been dumped. */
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
