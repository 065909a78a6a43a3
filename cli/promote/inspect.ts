/** What a stack's cluster runs now. It takes the stack's passphrase, for the kubeconfig. */
import type { DeployedAddOn } from "../../plan/services/add-ons-output";
import { readOutputs } from "../shared/outputs";
import { gather, statusOutputs } from "../status/gather";
import { judge } from "../status/judge";
import type { Report } from "../status/report";

export interface Inspection extends Pick<Report, "problems" | "cluster"> {
  addOns?: DeployedAddOn[];
}

export async function inspect(stack: string): Promise<Inspection> {
  const outputs = await readOutputs(statusOutputs, stack);
  const { problems, cluster } = judge(await gather(outputs), new Date());
  return { problems, cluster, addOns: outputs.addOns };
}

/** The images of a workload's containers. There are none if it does not exist, or the cluster did not answer. */
export function imagesIn(inspected: Inspection | undefined, namespace: string, name: string): string[] {
  return inspected?.cluster?.workloads.find((one) => one.namespace === namespace && one.name === name)?.images ?? [];
}
