/** Takes a node out of the cluster before its server is deleted. Every step can be repeated after an interruption. */
import { setTimeout as sleep } from "node:timers/promises";
import { withAddress } from "../../plan/kubeconfig";
import { LABELS } from "../../plan/labels";
import type { HetznerApi } from "../hetzner/api";
import { readServer } from "../hetzner/servers";
import { isFounded, readFleet } from "../hetzner/survey";
import { assertNoLastReplica, evictReplicas, forgetNode, setScheduling } from "../longhorn/replicas";
import { connect, ifExists, isReady, type Kube } from "../steps/kube";
import { describeError, waitFor } from "../steps/wait";
import { drain } from "./drain";
import { withLock } from "./lock";
import type { MemberInputs } from "./member.step";
import { editNode } from "./node-settings";
import { isEtcdMember, LEAVING, mayLeave } from "./quorum";

/** How long the other leavers get to say that they are leaving, and a flapping node to come back. */
const GRACE_MS = 10_000;

async function markLeaving(kube: Kube, name: string, leaving: boolean): Promise<void> {
  await editNode(kube, name, (node) => {
    const others = (node.spec?.taints ?? []).filter(({ key }) => key !== LEAVING.key);
    return { spec: { taints: leaving ? [...others, LEAVING] : others } };
  });
  await setScheduling(kube, name, { allowScheduling: !leaving, evictionRequested: false });
}

/** Moves everything off a live node, or puts it back in service and throws. */
async function empty(hetzner: HetznerApi, kube: Kube, { server, drainSeconds }: MemberInputs): Promise<void> {
  const { id, name } = server;
  const labels = (await readServer(hetzner, id))?.labels;
  const serve = async (serving: boolean): Promise<void> => {
    const targets = [LABELS.api, LABELS.web].filter((key) => labels && key in labels);
    const body = { labels: { ...labels, ...Object.fromEntries(targets.map((key) => [key, String(serving)])) } };
    if (labels) await hetzner.call("PUT", `/servers/${id}`, body);
    await persist(name, "be cordoned or uncordoned", () =>
      editNode(kube, name, () => ({ spec: { unschedulable: !serving } })),
    );
  };
  try {
    await serve(false);
    await evictReplicas(kube, name, drainSeconds);
    await drain(kube, name, drainSeconds);
  } catch (error) {
    await serve(true);
    throw error;
  }
}

/** Retries through the moments in which a balancer still sends requests to a server that has just left. */
async function persist(name: string, phase: string, action: () => Promise<unknown>): Promise<void> {
  const wait = { goal: `node ${name} to ${phase}`, seconds: 120, advice: "Run `pulumi up` again to go on." };
  await waitFor(wait, () => action().then(() => undefined));
}

/** While it still runs: with two members, the other alone has no quorum to remove it. */
async function leaveEtcd(kube: Kube, name: string): Promise<void> {
  const advice = "See `journalctl -u k3s` on the other control-plane nodes.";
  await waitFor({ goal: `node ${name} to leave etcd`, seconds: 300, advice }, async () => {
    const body = { metadata: { annotations: { "etcd.k3s.cattle.io/remove": "true" } } };
    const node = await kube.core.patchNode({ name, body });
    return node.metadata?.annotations?.["etcd.k3s.cattle.io/removed-node-name"] ? undefined : "it is still a member";
  });
}

async function takeOut(hetzner: HetznerApi, kube: Kube, member: MemberInputs): Promise<void> {
  const { id, name } = member.server;
  const node = await kube.core.readNode({ name });
  if (isReady(node)) await empty(hetzner, kube, member);
  else await assertNoLastReplica(kube, name);
  if (isReady(node) && isEtcdMember(node)) await leaveEtcd(kube, name);
  // Pulumi deletes the servers only when all members have left, and until then a running k3s would join again.
  if ((await readServer(hetzner, id))?.status === "running") await hetzner.act(`/servers/${id}/actions/poweroff`);
  await persist(name, "be deleted", () => forgetNode(kube, name));
}

async function leaveInTurn(hetzner: HetznerApi, kube: Kube, member: MemberInputs): Promise<void> {
  const { name } = member.server;
  for (const began = Date.now(); ; await sleep(1000)) {
    const verdict = await withLock(kube, `remove ${name}`, async () => {
      const now = mayLeave(name, (await kube.core.listNode()).items);
      if (now.go) await takeOut(hetzner, kube, member);
      return now;
    });
    if (verdict.go) return;
    if (!verdict.wait && Date.now() - began > GRACE_MS) throw new Error(verdict.reason);
  }
}

export async function leave(hetzner: HetznerApi, member: MemberInputs): Promise<void> {
  // `destroy` deletes the marker first. An API that does not answer proves nothing: that may be an outage.
  if (!(await isFounded(hetzner, member.fleet))) return;
  const { name } = member.server;
  // The same `up` may have put the API behind a gateway.
  const { apiAddress } = await readFleet(hetzner, member.fleet);
  const kube = await connect(apiAddress ? withAddress(member.kubeconfig, apiAddress) : member.kubeconfig);
  try {
    const wait = {
      goal: "the Kubernetes API",
      seconds: 20,
      advice: "Bring the cluster back, then run `pulumi up` again.",
    };
    await waitFor(wait, () => kube.readyz());
    if (!(await ifExists(kube.core.readNode({ name })))) return;
    await markLeaving(kube, name, true);
    await leaveInTurn(hetzner, kube, member);
  } catch (error) {
    // The first error is the one to report.
    await markLeaving(kube, name, false).catch(() => undefined);
    throw new Error(`Node ${name} was not removed, and its server is kept. ${describeError(error)}`, { cause: error });
  }
}
