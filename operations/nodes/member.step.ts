import type { V1Node } from "@kubernetes/client-node";
import { objectKey } from "../../plan/fleet/project";
import { ANNOTATIONS, isSwitching, settingsPatch, type NodeSettings } from "../../plan/kubernetes/node-settings";
import { isReady } from "../../plan/kubernetes/objects";
import { isLeaving, mayPause } from "../../plan/kubernetes/quorum";
import { LABELS } from "../../plan/names/labels";
import { UNKNOWN, type StepLogic } from "../base/step";
import { describeError } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { explainMissing } from "../hetzner/missing";
import { finishServer, type NamedServer, type ServerRef } from "../hetzner/servers";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { editNode } from "../kubernetes/edit-node";
import { forgetNode, setStorage } from "../longhorn/replicas";
import { joinAdvice, waitForBoot } from "./advice";
import { drain, type DrainLimits } from "./drain";
import { dropDeadMembers } from "./etcd";
import { putBack, retryOnNode, setBalanced } from "./in-service";
import { leave } from "./leave";
import { takeBack } from "./take-back";
import { inTurn } from "./turns";

/** These are in released stacks' state, from which a delete reads them, so new fields must be optional. */
export interface MemberInputs extends NodeSettings, DrainLimits {
  fleet: string;
  server: ServerRef;
  /** Whether Hetzner had a server of this name when the program began. */
  exists: boolean;
  /** The private address of a server that this run has made and started, about which Hetzner need not be asked. */
  freshIp?: string;
  /** Set to the current time if the server was found half removed. Otherwise it is left out, which is no change. */
  strandedAt?: number;
  /**
   * Set to the current time if the node has other labels, taints or cordon than planned, so that the step runs again.
   */
  driftAt?: number;
  /** On a control-plane node, the names of all planned control-plane nodes. On a worker it is empty. */
  controlPlane: string[];
  /** On a control-plane node, the image of the Jobs that remove it from etcd. */
  shellImage?: string;
  drain: boolean;
  kubeconfig: string;
  joinSeconds: number;
}

/** All that it takes to remove a node. */
export interface Leaver
  extends DrainLimits, Pick<MemberInputs, "fleet" | "kubeconfig" | "controlPlane" | "shellImage" | "cordon"> {
  server: NamedServer;
  /** How many nodes of its pool may leave at once. By default its Node says so, which an autoscaled one does not. */
  limit?: number;
}

/** Whether an earlier server of the same name registered this Node. One that never turned Ready has no annotation. */
async function isOfNamesake(node: V1Node, serverId: string, created: () => Promise<Date>): Promise<boolean> {
  const owner = node.metadata?.annotations?.[ANNOTATIONS.serverId];
  if (owner) return owner !== serverId;
  // A kubelet that is starting reports False. Only Unknown, which means gone, is worth a request to Hetzner.
  const silent = node.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "Unknown") ?? false;
  return silent && Number(node.metadata?.creationTimestamp) < Number(await created()) - 1000;
}

/** @returns the node's private address */
async function join(hetzner: HetznerApi, kube: Kube, member: MemberInputs): Promise<string> {
  const { server, controlPlane, joinSeconds: seconds } = member;
  let finished: Awaited<ReturnType<typeof finishServer>> | undefined;
  const finish = async () => (finished ??= await finishServer(hetzner, server));
  const ip = member.freshIp ?? (await finish()).ip;
  const { name } = server;
  let node: V1Node | undefined;
  const more = () => joinAdvice(member.fleet, name, node);
  await waitForBoot(
    hetzner,
    { goal: `node ${name} to join the cluster`, seconds, servers: [server], more },
    async () => {
      node = await ifExists(kube.core.readNode({ name }));
      if (!node) {
        const dead = controlPlane.length > 0 ? await dropDeadMembers(hetzner, kube, controlPlane) : [];
        return `it has not registered${dead.length > 0 ? `, and cannot while etcd member ${dead.join(", ")} is down` : ""}`;
      }
      if (await isOfNamesake(node, server.id, async () => (await finish()).created)) {
        // k3s refuses a new server while the Node, password and etcd member of a namesake remain.
        await forgetNode(kube, name);
        return "an earlier server of that name was still registered";
      }
      return isReady(node) ? undefined : "it has registered but is not Ready";
    },
  );
  return ip;
}

async function applySettings(hetzner: HetznerApi, kube: Kube, member: MemberInputs, cordon: boolean): Promise<void> {
  const { server } = member;
  const { name } = server;
  await retryOnNode(name, "take its labels and taints", async () => {
    const found = await kube.core.readNode({ name });
    // Its removal was interrupted, and then taken back.
    if (isLeaving(found)) await putBack(hetzner, kube, server, cordon);
    const storage = LABELS.storage in member.labels;
    const wasStorage = LABELS.storage in (found.metadata?.labels ?? {});
    if (storage !== wasStorage || isSwitching(found)) {
      await editNode(kube, name, () => ({ metadata: { annotations: { [ANNOTATIONS.switching]: "true" } } }));
      await setStorage(kube, name, storage);
    }
    await editNode(kube, name, (node) =>
      settingsPatch(node, server.id, { ...member, cordon }, server.volumeId !== undefined),
    );
  });
}

async function drainInTurn(hetzner: HetznerApi, kube: Kube, member: MemberInputs, wasCordoned: boolean): Promise<void> {
  const { name } = member.server;
  try {
    const refusal = await inTurn(
      kube,
      `drain ${name}`,
      (nodes) => mayPause(name, nodes),
      async () => {
        // A dead node's pods have moved already, and would never confirm their end.
        if (isReady(await kube.core.readNode({ name }))) await drain(kube, name, member);
      },
    );
    if (refusal !== undefined) throw new Error(refusal);
  } catch (error) {
    await applySettings(hetzner, kube, member, wasCordoned);
    throw new Error(`Node ${name} was not drained, and is as it was. ${describeError(error)}`, { cause: error });
  }
}

/** One node's membership: its create waits until the node is Ready, and its delete takes the node out safely. */
export const member: StepLogic<MemberInputs, { privateIp: string }> = {
  incidental: ["exists", "freshIp", "controlPlane", "joinSeconds"],
  // A node that never turned Ready may still be a Node and an etcd member, which only our delete removes.
  unfinished: ({ privateIp }) => !privateIp,

  refuse(olds, { fleet, server, exists }, { hetzner }) {
    const isGone = olds && !exists && server.id !== UNKNOWN && server.id === olds.server.id;
    return explainMissing(hetzner, fleet, isGone ? [objectKey("Server", server.name)] : []);
  },

  async apply(news, olds, { hetzner }) {
    // A node that has joined once need not be Ready to take an edit, or one dead node would block every `up`.
    const joined = olds?.privateIp && olds.server.id === news.server.id ? olds : undefined;
    const kube = await connect(news.kubeconfig);
    const wasOff = news.strandedAt !== undefined && (await takeBack(hetzner, kube, news));
    const privateIp = joined && !wasOff ? joined.privateIp : await join(hetzner, kube, news);
    await applySettings(hetzner, kube, news, news.cordon);
    // This comes last, since the label that it removes is what tells a run to undo the removal.
    if (news.strandedAt !== undefined) await setBalanced(hetzner, news.server, true);
    // Pods may have come back while it was not cordoned.
    if (news.drain && (!joined?.drain || news.driftAt !== undefined))
      await drainInTurn(hetzner, kube, news, joined?.cordon ?? false);
    return { privateIp };
  },

  remove: (state, { hetzner }) => leave(hetzner, state),
};
