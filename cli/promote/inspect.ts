/** What a stack's cluster runs now. It takes the stack's passphrase, for the kubeconfig. */
import { connect } from "../../operations/kubernetes/client";
import { nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { readOutputs } from "../shared/outputs";
import { gather, statusOutputs } from "../status/gather";
import { judge, type Report } from "../status/judge";

export interface Inspection {
  report: Pick<Report, "problems" | "cluster">;
  /** The images of each Deployment, by its name. */
  images: Record<string, string[]>;
}

export async function inspect(stack: string): Promise<Inspection> {
  const outputs = await readOutputs(statusOutputs, stack);
  const report = judge(await gather(outputs), new Date());
  if (!report.cluster) return { report, images: {} };
  const { apps } = await connect(outputs.kubeconfig);
  const lists = await Promise.all(
    [NAMESPACE, EDGE.namespace].map((namespace) => apps.listNamespacedDeployment({ namespace })),
  );
  const images = lists
    .flatMap(({ items }) => items)
    .map(
      (one) => [nameOf(one), one.spec?.template.spec?.containers.flatMap(({ image }) => image ?? []) ?? []] as const,
    );
  return { report, images: Object.fromEntries(images) };
}
