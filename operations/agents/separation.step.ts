import type { Separation } from "../../plan/live/strays";
import type { StepLogic } from "../base/step";
import { connect } from "../kubernetes/client";
import { movePods } from "./move-pods";
import { moveReplicas } from "./move-replicas";

export interface SeparationInputs extends Separation {
  kubeconfig: string;
  /** The platform's claims, so that the step runs for a new one. */
  claims: string[];
  /** How long each move may take. */
  seconds: number;
  /** The time of a run that found nodes about to change sides, or a volume on the wrong one. */
  driftAt?: number;
}

/** Moves what was placed before `app.agentPools` was set, changed or removed. */
export const separation: StepLogic<SeparationInputs> = {
  incidental: ["kubeconfig", "seconds"],
  async apply(news, olds) {
    if (news.pools.length === 0 && !olds?.pools.length && news.driftAt === undefined) return {};
    const kube = await connect(news.kubeconfig);
    await movePods(kube, news, news.seconds);
    await moveReplicas(kube, news, news.seconds);
    return {};
  },
};
