/** Takes a node out of service in ways that can be undone. */
import { isDeepStrictEqual } from "node:util";
import { LABELS } from "../../plan/labels";
import type { HetznerApi } from "../hetzner/api";
import { readServer, type ServerRef } from "../hetzner/servers";
import { setScheduling } from "../longhorn/replicas";
import type { Kube } from "../steps/kube";
import { waitFor } from "../steps/wait";
import { editNode } from "./node-settings";
import { LEAVING } from "./quorum";

/** Retries through the moments in which a balancer still sends requests to a server that has just left. */
export async function persist(name: string, phase: string, action: () => Promise<unknown>): Promise<void> {
  const wait = { goal: `node ${name} to ${phase}`, seconds: 120, advice: "Run `pulumi up` again to go on." };
  await waitFor(wait, () => action().then(() => undefined));
}

/** Balancers pick their targets by label. */
export async function setBalanced(hetzner: HetznerApi, { id }: ServerRef, balanced: boolean): Promise<void> {
  const before = (await readServer(hetzner, id))?.labels;
  if (!before) return;
  const labels = Object.fromEntries(Object.entries(before).filter(([key]) => key !== LABELS.leaving));
  for (const key of [LABELS.api, LABELS.web]) if (key in labels) labels[key] = String(balanced);
  if (!balanced) labels[LABELS.leaving] = "true";
  if (!isDeepStrictEqual(labels, before)) await hetzner.call("PUT", `/servers/${id}`, { labels });
}

async function setLeaving(kube: Kube, name: string, leaving: boolean, more: object = {}): Promise<void> {
  await persist(name, leaving ? "be marked as leaving" : "return to service", async () => {
    await setScheduling(kube, name, { allowScheduling: !leaving, evictionRequested: false });
    await editNode(kube, name, (node) => {
      const others = (node.spec?.taints ?? []).filter(({ key }) => key !== LEAVING.key);
      return { spec: { taints: leaving ? [...others, LEAVING] : others, ...more } };
    });
  });
}

/** From now on, neither replicas nor, if there is a choice, pods are sent to it. */
export const markLeaving = (kube: Kube, name: string): Promise<void> => setLeaving(kube, name, true);

export async function putBack(hetzner: HetznerApi, kube: Kube, server: ServerRef, cordoned: boolean): Promise<void> {
  await setBalanced(hetzner, server, true);
  await setLeaving(kube, server.name, false, { unschedulable: cordoned });
}
