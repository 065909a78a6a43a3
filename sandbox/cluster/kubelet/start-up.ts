import type { PodObject } from "../kube/kinds";
import { claimNames } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { containersOf, type Obstacle } from "./verdict";

/** What a pod that nothing else holds back is waiting for: its volumes, and then each image that its node lacks. */
export function delayOf(context: ClusterContext, pod: PodObject): Obstacle | undefined {
  const { imagePull, volumeAttach } = context.delays;
  const node = context.hosts.get(pod.spec?.nodeName ?? "")?.diskId ?? "";
  const lasts = (what: string, ms?: number) => Boolean(ms) && !context.elapsed(`${what} on ${node}`, ms ?? 0);

  const claims = claimNames(pod).filter((name) => lasts(`attach ${pod.metadata.namespace}/${name}`, volumeAttach));
  if (claims.length > 0) return { reason: "ContainerCreating", message: `attaching ${claims.join(", ")}` };
  const image = containersOf(pod).find(({ image }) => lasts(`pull ${image}`, imagePull))?.image;
  return image === undefined ? undefined : { reason: "ContainerCreating", message: `pulling ${image}` };
}
