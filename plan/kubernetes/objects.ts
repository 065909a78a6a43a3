import type { V1Node } from "@kubernetes/client-node";

export const nameOf = (object: { metadata?: { name?: string } }): string => object.metadata?.name ?? "";

export function isReady(object: Pick<V1Node, "status">): boolean {
  return object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;
}
