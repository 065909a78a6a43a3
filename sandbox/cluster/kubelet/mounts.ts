import { PersistentVolume, type ClaimObject, type PodObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { driver, namespace, readyPods, Volume } from "../kube/longhorn";
import { claimNames } from "../kube/objects";

/** The name of the Longhorn volume behind a claim, if it has one. */
export function volumeNameOf(objects: Objects, claim: ClaimObject | undefined): string | undefined {
  const csi = objects.get(PersistentVolume, claim?.spec?.volumeName ?? "")?.spec?.csi;
  return csi?.driver === driver ? csi.volumeHandle : undefined;
}

export function usersOf(claim: { name?: string; namespace?: string }, pods: readonly PodObject[]): PodObject[] {
  return pods.filter((pod) => pod.metadata.namespace === claim.namespace && claimNames(pod).includes(claim.name ?? ""));
}

/** Why a pod's node cannot mount a bound claim, if it cannot. */
export function mountProblem(
  pod: PodObject,
  claim: ClaimObject,
  objects: Objects,
  started: readonly PodObject[],
): string | undefined {
  const node = pod.spec?.nodeName ?? "";
  const name = volumeNameOf(objects, claim);
  if (name !== undefined) {
    const hasPlugin = readyPods(objects, "longhorn-csi-plugin").some(({ spec }) => spec?.nodeName === node);
    if (!hasPlugin) return `the CSI plugin does not run on node ${node}`;
    const { robustness, restoreRequired } = objects.get(Volume, name, namespace)?.status ?? {};
    if (restoreRequired) return `volume ${name} is not restored`;
    if (!robustness || robustness === "faulted") return `volume ${name} has no healthy replica`;
  }
  if (claim.spec?.accessModes?.some((mode) => mode.endsWith("Many"))) return undefined;
  const holder = usersOf(claim.metadata, started).find(({ spec }) => spec?.nodeName !== node);
  return holder && `pod ${holder.metadata.name} holds it on node ${holder.spec?.nodeName ?? ""}`;
}
