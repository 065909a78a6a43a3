/** Takes a node out of the cluster before its server is deleted. Every part can be repeated after an interruption. */
import { withAddress } from "../../plan/boot/kubeconfig";
import { leavingLimit, poolOf } from "../../plan/kubernetes/leaving-limit";
import { isReady } from "../../plan/kubernetes/objects";
import { judgeOfLeaving } from "../../plan/kubernetes/quorum";
import { describeError, waitFor } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { isFounded, readApiAddress } from "../hetzner/look-up";
import { deletedByHand } from "../hetzner/missing";
import { powerOff, readServer } from "../hetzner/servers";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { editNode } from "../kubernetes/edit-node";
import { assertNoLastReplica, awaitHealthyVolumes, evictReplicas, forgetNode } from "../longhorn/replicas";
import { drain } from "./drain";
import { etcdServer, isControlPlane } from "./etcd";
import { leaveEtcd } from "./etcd-removal";
import { markLeaving, markServer, putBack, retryOnNode, setBalanced } from "./in-service";
import type { Leaver } from "./member.step";
import { inTurn, type Turn } from "./turns";

async function empty(hetzner: HetznerApi, kube: Kube, member: Leaver): Promise<void> {
  const { server, drainSeconds } = member;
  const { name } = server;
  await awaitHealthyVolumes(kube, drainSeconds);
  await setBalanced(hetzner, server, false);
  await retryOnNode(name, "be cordoned", () => editNode(kube, name, () => ({ spec: { unschedulable: true } })));
  await evictReplicas(kube, name, drainSeconds);
  await drain(kube, name, member);
}

async function takeOut(hetzner: HetznerApi, kube: Kube, member: Leaver, turn: Turn): Promise<void> {
  const { server } = member;
  const { name } = server;
  let reachedEtcd = false;
  try {
    const node = await ifExists(kube.core.readNode({ name }));
    // Kubernetes takes most of a minute to notice a server that an interrupted run has switched off.
    const alive = node !== undefined && isReady(node) && (await readServer(hetzner, server.id))?.status === "running";
    turn.isProof = alive;
    if (alive) await empty(hetzner, kube, member);
    // Longhorn's replicas name the node even once someone has deleted its Node.
    else await assertNoLastReplica(kube, name);
    reachedEtcd = isControlPlane(member);
    if (reachedEtcd) await leaveEtcd(etcdServer(hetzner, kube, member), alive);
  } catch (error) {
    // This happens under the lock, so that the next node to leave finds this one in service.
    await putBack(hetzner, kube, server, member.cordon).catch(() => undefined);
    // etcd may have removed it after all. The label makes a run that wants it again check that.
    if (reachedEtcd) await markServer(hetzner, server).catch(() => undefined);
    throw error;
  }
  // Pulumi deletes the servers only when all members have left, and until then a running k3s would register again.
  if (!reachedEtcd) await powerOff(hetzner, server);
  await retryOnNode(name, "be deleted", () => forgetNode(kube, name));
}

/** @returns why the cluster cannot spare the node, if it cannot */
async function takeTurn(hetzner: HetznerApi, kube: Kube, member: Leaver, mayShare = true): Promise<string | undefined> {
  const { name } = member.server;
  await markServer(hetzner, member.server);
  await markLeaving(kube, name);
  const node = mayShare ? await kube.core.readNode({ name }).catch(() => undefined) : undefined;
  const company = node && { node: name, task: `remove ${poolOf(node)}`, limit: member.limit ?? leavingLimit(node) };
  let last: Turn | undefined;
  const work = (turn: Turn) => takeOut(hetzner, kube, member, (last = turn));
  return inTurn(kube, `remove ${name}`, judgeOfLeaving(name), work, company).catch((error: unknown) => {
    // The other nodes may have used up a disruption budget for all of this one's time.
    if (last?.wasShared) return takeTurn(hetzner, kube, member, false);
    throw error;
  });
}

export async function leave(hetzner: HetznerApi, member: Leaver): Promise<void> {
  const { server } = member;
  // Unless the state was refreshed, the provider's delete of a missing server fails next, with no advice of its own.
  if (!(await readServer(hetzner, server.id))) console.error(`Should its delete fail: ${deletedByHand([server.name])}`);
  // `destroy` deletes the founded marker first, so without it there is no cluster to leave. A silent API would not
  // prove that, since it may be an outage.
  if (!(await isFounded(hetzner, member.fleet))) return;
  const { name } = server;
  // The same `up` may have put the API behind a gateway.
  const apiAddress = await readApiAddress(hetzner, member.fleet);
  const kube = await connect(apiAddress ? withAddress(member.kubeconfig, apiAddress) : member.kubeconfig);
  try {
    const advice = "Bring the cluster back, then run `pulumi up` again.";
    await waitFor({ goal: "the Kubernetes API", seconds: 20, advice }, kube.readyz);
    const refusal = await takeTurn(hetzner, kube, member);
    if (refusal === undefined) return;
    await putBack(hetzner, kube, server, member.cordon);
    throw new Error(refusal);
  } catch (error) {
    throw new Error(`Node ${name} was not removed, and its server is kept. ${describeError(error)}`, { cause: error });
  }
}
