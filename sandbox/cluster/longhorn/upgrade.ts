import type { PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { namespace, readyPods, Setting } from "../kube/longhorn";
import { isReady } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { isOlder, minorOf } from "../model/versions";

const name = "current-longhorn-version";

function managerVersion({ metadata, spec }: PodObject): string | undefined {
  if (metadata.namespace !== namespace || metadata.labels?.app !== "longhorn-manager") return undefined;
  return /:(v\d+\.\d+\.\d+)/.exec(spec?.containers[0]?.image ?? "")?.[1];
}

/** Why a manager refuses to start, if this pod is one and does. */
export function upgradeProblem(pod: PodObject, objects: Objects): string | undefined {
  const [version, current] = [managerVersion(pod), objects.get(Setting, name, namespace)?.value];
  if (!version || !current || isReady(pod)) return undefined;
  const supported = !isOlder(version, current) && minorOf(version) <= minorOf(current) + 1;
  return supported ? undefined : `Longhorn does not go from ${current} to ${version}`;
}

/** Records the newest version that a manager has started with. */
export async function recordVersion({ kube }: ClusterContext): Promise<void> {
  for (const value of readyPods(kube, "longhorn-manager").flatMap((pod) => managerVersion(pod) ?? [])) {
    await kube.ensure(Setting, { metadata: { name, namespace }, value });
    const current = kube.get(Setting, name, namespace);
    if (current && isOlder(current.value, value)) await kube.patch(Setting, current, { value });
  }
}
