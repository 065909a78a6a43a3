import type { V1Node } from "@kubernetes/client-node";
import { hasStatus, type Kube } from "./client";

/**
 * Reads, edits and writes a node. It starts again if someone else wrote in between, since a patch replaces the whole
 * list of taints.
 */
export async function editNode(
  kube: Kube,
  name: string,
  edit: (node: V1Node) => { metadata?: object; spec?: object },
): Promise<void> {
  const node = await kube.core.readNode({ name });
  const patch = edit(node);
  const metadata = { ...patch.metadata, resourceVersion: node.metadata?.resourceVersion };
  await kube.core.patchNode({ name, body: { ...patch, metadata } }).catch((error: unknown) => {
    if (hasStatus(error, 409)) return editNode(kube, name, edit);
    throw error;
  });
}
