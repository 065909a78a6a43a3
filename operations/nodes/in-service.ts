/** Takes a node out of service in ways that can be undone. */
import { isDeepStrictEqual } from "node:util";
import { LEAVING } from "../../plan/kubernetes/quorum";
import { LABELS } from "../../plan/names/labels";
import { waitFor } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { readServer, type NamedServer } from "../hetzner/servers";
import { ifExists, type Kube } from "../kubernetes/client";
import { editNode } from "../kubernetes/edit-node";
import { setScheduling } from "../longhorn/replicas";

/**
 * Retries an action on a node, since a balancer may for a moment still send requests to a server that has just left.
 */
export async function retryOnNode(name: string, phase: string, action: () => Promise<unknown>): Promise<void> {
  const wait = { goal: `node ${name} to ${phase}`, seconds: 120, advice: "Run `pulumi up` again to go on." };
  await waitFor(wait, () => action().then(() => undefined));
}

type Labels = Record<string, string>;

async function editLabels(hetzner: HetznerApi, { id }: NamedServer, edit: (labels: Labels) => Labels): Promise<void> {
  const before = (await readServer(hetzner, id))?.labels;
  const labels = before && edit({ ...before });
  if (!isDeepStrictEqual(labels, before)) await hetzner.call("PUT", `/servers/${id}`, { labels });
}

/**
 * Labels a server as being removed. If this run is killed and config then wants the node again, the label tells the
 * next run that there is something to undo.
 */
export const markServer = (hetzner: HetznerApi, server: NamedServer): Promise<void> =>
  editLabels(hetzner, server, (labels) => ({ ...labels, [LABELS.removal]: "begun" }));

/**
 * Puts a server into the balancers or takes it out, by the labels that they select. Putting it back also removes the
 * label of `markServer`.
 */
export function setBalanced(hetzner: HetznerApi, server: NamedServer, balanced: boolean): Promise<void> {
  const marks: string[] = [LABELS.leaving, LABELS.removal];
  return editLabels(hetzner, server, (labels) => {
    for (const key of [LABELS.api, LABELS.web]) if (key in labels) labels[key] = String(balanced);
    if (!balanced) return { ...labels, [LABELS.leaving]: "true" };
    return Object.fromEntries(Object.entries(labels).filter(([key]) => !marks.includes(key)));
  });
}

function setTaint(kube: Kube, name: string, leaving: boolean, more: object = {}): Promise<unknown> {
  const edit = editNode(kube, name, (node) => {
    const others = (node.spec?.taints ?? []).filter(({ key }) => key !== LEAVING.key);
    return { spec: { taints: leaving ? [...others, LEAVING] : others, ...more } };
  });
  return ifExists(edit);
}

/** Marks a node as leaving. It gets no more replicas, and gets pods only if no other node can take them. */
export function markLeaving(kube: Kube, name: string): Promise<void> {
  return retryOnNode(name, "be marked as leaving", async () => {
    // The taint comes first and goes last, since it is what shows a later run that there is something to undo.
    await setTaint(kube, name, true);
    await setScheduling(kube, name, { allowScheduling: false, evictionRequested: false });
  });
}

export async function putBack(hetzner: HetznerApi, kube: Kube, server: NamedServer, cordoned: boolean): Promise<void> {
  await setBalanced(hetzner, server, true);
  const { name } = server;
  await retryOnNode(name, "return to service", async () => {
    const node = await ifExists(kube.core.readNode({ name }));
    // The label decides, since a node that once held replicas still has its disk.
    const allowScheduling = LABELS.storage in (node?.metadata?.labels ?? {});
    await setScheduling(kube, name, { allowScheduling, evictionRequested: false });
    await setTaint(kube, name, false, { unschedulable: cordoned });
  });
}
