import type * as pulumi from "@pulumi/pulumi";
import { driftAt } from "../../plan/live/drift";
import { separationDiffers } from "../../plan/live/strays";
import { Step } from "../base/step";
import type { Context } from "./context";

/**
 * Moves pods and replicas to their side when pools are set aside for agents, or shared again. It is declared without
 * agent pools too, so that taking back an edit that failed halfway still runs it.
 * @param workloads the app and its runtimes, by which time new pods land on the right side
 */
export function separateAgents({ scope, args }: Context, workloads: pulumi.Resource[]): void {
  const { separation, kubeconfig, seen } = args;
  if (!separation) return;
  const drift = seen?.apply((now) => driftAt(now, (one) => separationDiffers(one, separation)));
  const inputs = { ...separation, kubeconfig, driftAt: drift };
  new Step("Separation", scope.name("separation"), inputs, { parent: scope.parent, dependsOn: workloads });
}
