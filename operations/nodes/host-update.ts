/** Brings hosts to their planned files: pool after pool, and within a pool as many at a time as its limit allows. */
import type { V1Node } from "@kubernetes/client-node";
import { unavailableOf } from "../../config/schema/max-unavailable";
import { updateBundle, type HostPlan } from "../../plan/boot/host-files";
import type { HostNode } from "../../plan/boot/k3s-config";
import { groupOf, isHeld } from "../../plan/kubernetes/autoscaled";
import { poolOf, type PoolLimits } from "../../plan/kubernetes/leaving-limit";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { mayPause, type Verdict } from "../../plan/kubernetes/quorum";
import { scriptCommand } from "../../plan/kubernetes/script";
import { revisionOf, type WantedHost } from "../../plan/live/stale-hosts";
import { HOST_UPDATE } from "../../plan/names/cluster";
import { describeError, retry, waitFor } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import type { Kube } from "../kubernetes/client";
import { clearTasks, interruptedOn, runOnHost } from "./host-job";
import { letScaleDown, whileHeld } from "./hold";
import { inTurn, type Turn } from "./turns";

export interface HostUpdates {
  host: HostPlan;
  /** The nodes that Pulumi makes, in the order of their updates, which is the control plane first. */
  nodes: HostNode[];
  maxUnavailable?: PoolLimits;
  /** Any image with a shell and chroot. */
  image: string;
  seconds: number;
}

/** The time that the update script needs, beyond its download, to give up on a new k3s and bring the old one back. */
const ROLLBACK_SECONDS = 720;

export const versionOf = (node: V1Node): string => node.status?.nodeInfo?.kubeletVersion ?? "";

export function readHosts(kube: Kube, seconds: number) {
  return retry({ goal: "the list of nodes", seconds, advice: "Is the cluster up?" }, async () => ({
    live: (await kube.core.listNode()).items,
    // k3s reports a revision as it starts, before the script has decided whether to keep it.
    unproven: await interruptedOn(kube, HOST_UPDATE),
  }));
}
export type LiveHosts = Awaited<ReturnType<typeof readHosts>>;

function mayUpdate({ name, group }: HostNode, all: V1Node[], planned: HostNode[]): Verdict {
  // A dead node that config no longer has is removed only after this step, and so cannot be waited for.
  const nodes = all.filter((node) => planned.some((one) => one.name === nameOf(node)));
  const up = group !== undefined || nodes.some((node) => nameOf(node) === name && isReady(node));
  return up
    ? mayPause(name, nodes)
    : { go: false, wait: false, reason: "It is down; bring it back, or replace it first." };
}

/** @param watch is called at each poll, and may end the wait with a PermanentError */
async function update(
  kube: Kube,
  { host, image, seconds }: HostUpdates,
  node: WantedHost,
  watch?: () => Promise<void>,
): Promise<void> {
  const { name, revision } = node;
  const advice = `See \`journalctl -u 'clawfleet-update*' -u k3s\` on ${name}. Mend or undo the edit, then run \`pulumi up\` again.`;
  const command = scriptCommand(require.resolve("../../plan/boot/files/hand-over.sh"));
  const task = { app: HOST_UPDATE, image, command, files: updateBundle(host, node, image), sideBySide: true, watch };
  const wait = { goal: `node ${name} to update its host`, seconds: seconds + ROLLBACK_SECONDS, advice };
  const { succeeded, said } = await runOnHost(kube, name, task, wait);
  if (!succeeded)
    throw new Error(`The update of node ${name} failed, and no further node was begun:\n${said}\n${advice}`);
  await waitFor({ goal: `node ${name} to come back from its update`, seconds, advice }, async () => {
    await watch?.();
    const live = await kube.core.readNode({ name });
    if (revisionOf(live) !== revision) return "k3s has not reported the new settings";
    if (versionOf(live) !== host.k3s) return `it still runs k3s ${versionOf(live)}`;
    return isReady(live) ? kube.readyz() : "it is not Ready";
  });
}

/** After a failure it begins no further node, and lets those that are under way end. */
async function updatePool(hetzner: HetznerApi, kube: Kube, inputs: HostUpdates, stale: WantedHost[], limit: number) {
  const failures: string[] = [];
  const hasFailed = () => failures.length > 0;
  const judge = (node: WantedHost) => (all: V1Node[]) =>
    hasFailed() ? ({ go: true } as const) : mayUpdate(node, all, inputs.nodes);
  const work = (node: WantedHost) => async (turn: Turn) => {
    turn.isProof = false;
    if (hasFailed()) return;
    try {
      if (!node.group) await update(kube, inputs, node);
      turn.isProof =
        !node.group || (await whileHeld(hetzner, kube, node.name, (watch) => update(kube, inputs, node, watch)));
    } catch (error) {
      // Noted before the turn ends, so that the next node sees it.
      failures.push(describeError(error));
    }
  };
  const queue = [...stale];
  async function takeNodes(): Promise<void> {
    for (let node = queue.shift(); node && !hasFailed(); node = queue.shift()) {
      const { name, pool } = node;
      const company = { node: name, task: `update ${pool}`, limit };
      const refusal = await inTurn(kube, `update ${name}`, judge(node), work(node), company).catch(describeError);
      if (refusal !== undefined && !hasFailed()) failures.push(`Node ${name} was not updated. ${refusal}`);
    }
  }
  await Promise.all(stale.slice(0, limit).map(takeNodes));
  if (hasFailed()) throw new Error(failures.join("\n"));
}

/** @param stale the hosts to update. Their pools take turns in the order in which they first appear. */
export async function updateHosts(
  hetzner: HetznerApi,
  kube: Kube,
  inputs: HostUpdates,
  { live, unproven }: LiveHosts,
  stale: WantedHost[],
): Promise<void> {
  // A run that was killed may have left its hold on a node that needs nothing more.
  for (const name of live.filter(isHeld).map(nameOf)) {
    if (!stale.some((node) => node.name === name)) await letScaleDown(kube, name);
  }
  const limits = new Map(Object.entries(inputs.maxUnavailable ?? {}));
  for (const pool of new Set(stale.map((node) => node.pool))) {
    const size =
      inputs.nodes.filter((node) => node.pool === pool).length ||
      live.filter((node) => groupOf(node) && poolOf(node) === pool && isReady(node)).length;
    // An interrupted update may still be running, so those nodes go first and count against the limit.
    const rank = ({ name }: WantedHost) => (unproven.includes(name) ? 0 : 1);
    const nodes = stale.filter((node) => node.pool === pool).toSorted((a, b) => rank(a) - rank(b));
    await updatePool(hetzner, kube, inputs, nodes, unavailableOf(limits.get(pool), size));
  }
}

/** Deletes what interrupted runs have left of updates that were not repeated, as on a node that is gone. */
export function clearInterrupted(kube: Kube, seconds: number): Promise<void> {
  const wait = { goal: "earlier host updates to be cleared away", seconds, advice: "Is the cluster up?" };
  return retry(wait, () => clearTasks(kube, { app: HOST_UPDATE }));
}
