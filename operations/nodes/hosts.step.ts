import { isOlder } from "../../config/schema/release";
import { ConfigError, refuse } from "../../config/values/problems";
import { hostRevision } from "../../plan/boot/host-files";
import { upgradeProblems } from "../../plan/checks/upgrade";
import { LEAVING_LIMIT, limitEdits } from "../../plan/kubernetes/leaving-limit";
import { nameOf } from "../../plan/kubernetes/objects";
import { autoscaledHosts, staleHosts, type WantedHost } from "../../plan/live/stale-hosts";
import type { StepLogic } from "../base/step";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { clearInterrupted, readHosts, updateHosts, versionOf, type HostUpdates } from "./host-update";
import { retryOnNode } from "./in-service";

export interface Inputs extends HostUpdates {
  kubeconfig: string;
  /** The revision of each node's host files. It also changes when a release of clawfleet changes a script. */
  revisions: string[];
  /** The autoscaled groups, if there are any. Their nodes are updated last. */
  groups?: WantedHost[];
  /** Set to the current time if a node has other files than planned, so that the step runs again. */
  driftAt?: number;
}

function writeLimit(kube: Kube, { name, value }: { name: string; value: string | null }): Promise<void> {
  const body = { metadata: { annotations: { [LEAVING_LIMIT]: value } } };
  return retryOnNode(name, "take its pool's maxUnavailable", () => ifExists(kube.core.patchNode({ name, body })));
}

/**
 * Applies every change of a host after its first boot, and stops at the first node that fails. Since it comes before
 * every delete, it also tells the nodes how many of them may leave at once.
 */
export const hosts: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "image", "seconds"],

  // Every node has reached the version in this step's state, so a downgrade is refused even if the cluster is down.
  refuse(olds, news) {
    const problems =
      olds && isOlder(news.host.k3s, olds.host.k3s) ? upgradeProblems([olds.host.k3s], news.host.k3s) : [];
    return problems.length > 0 ? new ConfigError(problems).message : undefined;
  },

  async apply(inputs, _olds, { hetzner }) {
    const { host, nodes, seconds } = inputs;
    const kube = await connect(inputs.kubeconfig);
    const found = await readHosts(kube, seconds);
    const { live, unproven } = found;
    const planned = live.filter((node) => nodes.some(({ name }) => name === nameOf(node)));
    refuse(upgradeProblems(planned.map(versionOf), host.k3s));
    await Promise.all(limitEdits(live, nodes, inputs.maxUnavailable).map((edit) => writeLimit(kube, edit)));
    const wanted = [
      ...nodes.map((node) => ({ ...node, revision: hostRevision(host, node) })),
      ...autoscaledHosts(live, inputs.groups),
    ];
    const stale = staleHosts(wanted, live, unproven);
    await updateHosts(hetzner, kube, inputs, found, stale);
    if (stale.length + unproven.length > 0) await clearInterrupted(kube, seconds);
    return {};
  },
};
