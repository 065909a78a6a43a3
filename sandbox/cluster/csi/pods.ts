/** Reads from the driver's pods what the real programs in them would do. */
import type { V1Container } from "@kubernetes/client-node";
import { Pod, type PodObject, Secret } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { isReady } from "../kube/objects";

export const driver = "csi.hetzner.cloud";
export const locationKey = `${driver}/location`;

export const containerOf = (pod: PodObject, program: string): V1Container | undefined =>
  pod.spec?.containers.find(({ image = "" }) => image.includes(`/${program}:`) || image.includes(`/${program}@`));

export function driverPods(objects: Objects, role: "controller" | "node"): PodObject[] {
  return objects
    .list(Pod)
    .filter((pod) => containerOf(pod, "hcloud-csi-driver")?.args?.includes(`-${role}`))
    .filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
}

/** The hosts' rules let only root on their own network through. The image's user is root. */
export function reachesMetadata(pod: PodObject): boolean {
  const user =
    containerOf(pod, "hcloud-csi-driver")?.securityContext?.runAsUser ?? pod.spec?.securityContext?.runAsUser;
  return pod.spec?.hostNetwork === true && !user;
}

export function environmentOf(pod: PodObject, objects: Objects): Partial<Record<string, string>> {
  const entries = (containerOf(pod, "hcloud-csi-driver")?.env ?? []).map(({ name, value = "", valueFrom }) => {
    if (valueFrom?.fieldRef?.fieldPath === "spec.nodeName") return [name, pod.spec?.nodeName] as const;
    const source = valueFrom?.secretKeyRef;
    const stored = source && objects.get(Secret, source.name ?? "", pod.metadata.namespace)?.data?.[source.key];
    return [name, stored ? Buffer.from(stored, "base64").toString() : value] as const;
  });
  return Object.fromEntries(entries);
}
