import type { V1Node, V1Pod } from "@kubernetes/client-node";

export const nameOf = (object: { metadata?: { name?: string } }): string => object.metadata?.name ?? "";

export function isReady(object: Pick<V1Node, "status">): boolean {
  return object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}

export const hasEnded = ({ status }: V1Pod): boolean => status?.phase === "Succeeded" || status?.phase === "Failed";

/** The kind of the object that made a pod, or "" for one that was made by hand. */
export const ownerKindOf = ({ metadata }: V1Pod): string => metadata?.ownerReferences?.[0]?.kind ?? "";
