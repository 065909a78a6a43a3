/** The steps that see to it that no autoscaled server outlives its group, the autoscaler or the stack. */
import { nameOf } from "../../plan/kubernetes/objects";
import { isLeaving } from "../../plan/kubernetes/quorum";
import { groupPatch, type GroupSettings } from "../../plan/live/groups";
import { LABELS } from "../../plan/names/labels";
import type { StepLogic } from "../base/step";
import type { HetznerApi } from "../hetzner/api";
import { sweepAutoscaled } from "./servers";
import { tokenStep } from "../checks/token.step";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { editNode } from "../kubernetes/edit-node";
import { putBack, retryOnNode } from "../nodes/in-service";
import { retire, type Removal } from "./retire";

/**
 * Its delete comes after that of the fleet's servers, which ends the autoscaler, and before that of the network. So it
 * needs no cluster.
 */
const autoscaledServers: StepLogic<{ fleet: string }> = {
  apply: () => Promise.resolve({}),
  remove: ({ fleet }, { hetzner }) => sweepAutoscaled(hetzner, fleet),
};

/** Its delete drains the nodes when autoscaling is turned off. `destroy` skips it, as it does all that is on the cluster. */
const autoscalerOff: StepLogic<Removal> = {
  apply: () => Promise.resolve({}),
  remove: (state, { hetzner }) => retire(hetzner, state, []),
};

async function settle(hetzner: HetznerApi, kube: Kube, group: GroupSettings, before?: GroupSettings): Promise<void> {
  const { items } = await kube.core.listNode({ labelSelector: `${LABELS.group}=${group.name}` });
  for (const node of items) {
    const name = nameOf(node);
    // Its removal was interrupted, and then taken back.
    if (isLeaving(node)) await putBack(hetzner, kube, { id: node.spec?.providerID?.split("//")[1] ?? "", name }, false);
    const edit = () => ifExists(editNode(kube, name, (live) => groupPatch(live, group, before)));
    await retryOnNode(name, "take its labels and taints", edit);
  }
}

export interface NodesInputs extends Removal {
  groups: GroupSettings[];
  /** Set to the current time if the nodes are not as planned, so that the step runs again. */
  driftAt?: number;
}

/** Carries an edit of the pools to the nodes that are there. k3s removes no label, and sets taints only on a new Node. */
const autoscaledNodes: StepLogic<NodesInputs> = {
  incidental: ["kubeconfig", "drainSeconds", "maxUnavailable"],
  async apply(news, olds, { hetzner }) {
    const kube = await connect(news.kubeconfig);
    for (const group of news.groups) {
      await settle(
        hetzner,
        kube,
        group,
        olds?.groups.find(({ name }) => name === group.name),
      );
    }
    await retire(
      hetzner,
      news,
      news.groups.map(({ name }) => name),
    );
    return {};
  },
};

export const AUTOSCALER_STEPS = {
  AutoscaledServers: autoscaledServers,
  AutoscaledNodes: autoscaledNodes,
  AutoscalerOff: autoscalerOff,
  AutoscalerToken: tokenStep("autoscaler.token"),
};
