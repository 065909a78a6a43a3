/** Keeps the autoscaler from removing a node that we work on, and bears one that goes all the same. */
import type { V1Node } from "@kubernetes/client-node";
import { HELD, isHeld, isInPassing, isScaledAway, NO_SCALE_DOWN } from "../../plan/kubernetes/autoscaled";
import { isReady } from "../../plan/kubernetes/objects";
import { PermanentError } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { readServer } from "../hetzner/servers";
import { ifExists, type Kube } from "../kubernetes/client";
import { editNode } from "../kubernetes/edit-node";
import { retryOnNode } from "./in-service";

/** Hetzner allows one request a second, which all waits and the autoscaler share. */
export const ASK_HETZNER_MS = 30_000;

const annotated = (value: string | null) => ({ metadata: { annotations: { [NO_SCALE_DOWN]: value, [HELD]: value } } });

/** Lifts our own hold, and not one that a person has set. */
export function letScaleDown(kube: Kube, name: string): Promise<void> {
  const edit = (node: V1Node) => (isHeld(node) ? annotated(null) : {});
  return retryOnNode(name, "be left to the autoscaler", () => ifExists(editNode(kube, name, edit)));
}

/** @returns whether the node is there to work on */
async function hold(kube: Kube, name: string): Promise<boolean> {
  let isThere = false;
  function edit(node: V1Node) {
    isThere = !isInPassing(node);
    return isThere && node.metadata?.annotations?.[NO_SCALE_DOWN] !== "true" ? annotated("true") : {};
  }
  await retryOnNode(name, "be kept from scaling down", () => ifExists(editNode(kube, name, edit)));
  return isThere;
}

/**
 * Does `work` on an autoscaled node. `work` must call `watch` while it waits, which throws once the node has gone.
 * @returns false if the node was gone, or went before the work had ended
 */
export async function whileHeld(
  hetzner: HetznerApi,
  kube: Kube,
  name: string,
  work: (watch: () => Promise<void>) => Promise<void>,
): Promise<boolean> {
  let askedAt = 0;
  async function isGone(): Promise<boolean> {
    const node = await ifExists(kube.core.readNode({ name }));
    if (!node || isScaledAway(node)) return true;
    // The Node of a deleted server looks like that of a k3s which is restarting.
    const id = /^hcloud:\/\/(\d+)$/.exec(node.spec?.providerID ?? "")?.[1];
    if (isReady(node) || !id || Date.now() - askedAt < ASK_HETZNER_MS) return false;
    askedAt = Date.now();
    return (await readServer(hetzner, id)) === undefined;
  }
  try {
    if (!(await hold(kube, name))) return false;
    await work(async () => {
      if (await isGone()) throw new PermanentError(`Node ${name} has gone.`);
    });
    return true;
  } catch (error) {
    // The autoscaler's drain also fails a Job.
    if (error instanceof PermanentError || (await isGone().catch(() => false))) return false;
    throw error;
  } finally {
    await letScaleDown(kube, name);
  }
}
