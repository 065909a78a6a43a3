import type { V1Node } from "@kubernetes/client-node";
import { isOlder } from "../../config/schema/release";
import { ConfigError, refuse } from "../../config/values/problems";
import { hostRevision, updateBundle, type HostPlan } from "../../plan/boot/host-files";
import type { HostNode } from "../../plan/boot/k3s-config";
import { upgradeProblems } from "../../plan/checks/upgrade";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { mayPause, type Verdict } from "../../plan/kubernetes/quorum";
import { scriptCommand } from "../../plan/kubernetes/script";
import { HOST_UPDATE } from "../../plan/names/cluster";
import { LABELS } from "../../plan/names/labels";
import type { StepLogic } from "../base/step";
import { waitFor } from "../base/wait";
import { connect, type Kube } from "../kubernetes/client";
import { interruptedOn, runOnHost } from "./host-job";
import { inTurn } from "./lock";

export interface Inputs {
  kubeconfig: string;
  host: HostPlan;
  /** The nodes in the order of their updates, which is the control plane first. */
  nodes: HostNode[];
  /** The revision of each node's host files. It also changes when a release of clawfleet changes a script. */
  revisions: string[];
  /** Any image with a shell and chroot. */
  image: string;
  seconds: number;
  /** Set to the current time if a node has other files than planned, so that the step runs again. */
  driftAt?: number;
}

/** The time that the update script needs, beyond its download, to give up on a new k3s and bring the old one back. */
const ROLLBACK_SECONDS = 720;

const revisionOf = (node: V1Node | undefined): string | undefined => node?.metadata?.labels?.[LABELS.revision];
const versionOf = (node: V1Node): string => node.status?.nodeInfo?.kubeletVersion ?? "";

function mayUpdate(name: string, all: V1Node[], planned: HostNode[]): Verdict {
  // A dead node that config no longer has is removed only after this step, and so cannot be waited for.
  const nodes = all.filter((node) => planned.some((one) => one.name === nameOf(node)));
  const up = nodes.some((node) => nameOf(node) === name && isReady(node));
  return up
    ? mayPause(name, nodes)
    : { go: false, wait: false, reason: "It is down; bring it back, or replace it first." };
}

async function update(kube: Kube, { host, image, seconds }: Inputs, node: HostNode, revision: string): Promise<void> {
  const { name } = node;
  const advice = `See \`journalctl -u 'clawfleet-update*' -u k3s\` on ${name}. Mend or undo the edit, then run \`pulumi up\` again.`;
  const command = scriptCommand(require.resolve("../../plan/boot/files/hand-over.sh"));
  const task = { app: HOST_UPDATE, image, command, files: updateBundle(host, node, image) };
  const wait = { goal: `node ${name} to update its host`, seconds: seconds + ROLLBACK_SECONDS, advice };
  const { succeeded, said } = await runOnHost(kube, name, task, wait);
  if (!succeeded)
    throw new Error(`The update of node ${name} failed, and no later node was touched:\n${said}\n${advice}`);
  await waitFor({ goal: `node ${name} to come back from its update`, seconds, advice }, async () => {
    const live = await kube.core.readNode({ name });
    if (revisionOf(live) !== revision) return "k3s has not reported the new settings";
    if (versionOf(live) !== host.k3s) return `it still runs k3s ${versionOf(live)}`;
    return isReady(live) ? kube.readyz() : "it is not Ready";
  });
}

/** Applies every change of a host after its first boot, one node at a time, and stops at the first node that fails. */
export const hosts: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "image", "seconds"],

  // Every node has reached the version in this step's state, so a downgrade is refused even if the cluster is down.
  refuse(olds, news) {
    const problems =
      olds && isOlder(news.host.k3s, olds.host.k3s) ? upgradeProblems([olds.host.k3s], news.host.k3s) : [];
    return problems.length > 0 ? new ConfigError(problems).message : undefined;
  },

  async apply(inputs) {
    const { host, nodes, seconds } = inputs;
    const kube = await connect(inputs.kubeconfig);
    let live: V1Node[] = [];
    let unproven: string[] = [];
    await waitFor({ goal: "the list of nodes", seconds, advice: "Is the cluster up?" }, async () => {
      live = (await kube.core.listNode()).items.filter((node) => nodes.some(({ name }) => name === nameOf(node)));
      // k3s reports a revision as it starts, before the script has decided whether to keep it.
      unproven = await interruptedOn(kube, HOST_UPDATE);
      return undefined;
    });
    refuse(upgradeProblems(live.map(versionOf), host.k3s));
    for (const node of nodes) {
      const { name } = node;
      const revision = hostRevision(host, node);
      if (revisionOf(live.find((one) => nameOf(one) === name)) === revision && !unproven.includes(name)) continue;
      const refusal = await inTurn(
        kube,
        `update ${name}`,
        (all) => mayUpdate(name, all, nodes),
        () => update(kube, inputs, node, revision),
      );
      if (refusal !== undefined) throw new Error(`Node ${name} was not updated. ${refusal}`);
    }
    return {};
  },
};
