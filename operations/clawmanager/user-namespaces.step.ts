import { nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE_PREFIX } from "../../plan/names/clawmanager";
import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { connectUnlessGivenUp, ifExists } from "../kubernetes/client";

/**
 * On a cluster that outlives the stack, deletes the namespaces that ClawManager made for its users. ClawManager never
 * deletes them itself.
 */
export const userNamespaces: StepLogic<{ kubeconfig: string; seconds: number }> = {
  incidental: ["seconds"],
  apply: () => Promise.resolve({}),
  async remove({ kubeconfig, seconds }) {
    const kube = await connectUnlessGivenUp(kubeconfig);
    if (!kube) return;
    const advice = "See `kubectl describe namespace` for what holds them.";
    await waitFor({ goal: "the namespaces of ClawManager's users to go", seconds, advice }, async () => {
      const { items } = await kube.core.listNamespace({ labelSelector: "managed-by=clawreef" });
      const theirs = items.filter((one) => nameOf(one).startsWith(`${NAMESPACE_PREFIX}-user-`));
      for (const one of theirs.filter(({ metadata }) => !metadata?.deletionTimestamp)) {
        await ifExists(kube.core.deleteNamespace({ name: nameOf(one) }));
      }
      return theirs.length > 0 ? `${theirs.map(nameOf).join(", ")} still exist` : undefined;
    });
  },
};
