import { deletedByHand, finishServer, type ServerRef } from "../hetzner/servers";
import { forgetNode } from "../longhorn/replicas";
import { connect, ifExists, isReady } from "../steps/kube";
import { UNKNOWN, type StepLogic } from "../steps/logic";
import { waitFor } from "../steps/wait";
import { bootAdvice } from "./advice";
import { leave } from "./leave";
import { ANNOTATIONS, editNode, settingsPatch, type NodeSettings } from "./node-settings";

/** Kept in released stacks' state, from which a delete reads it: add fields only as optional ones. */
export interface MemberInputs extends NodeSettings {
  fleet: string;
  server: ServerRef;
  /** Whether Hetzner had a server of this name when the program began. */
  exists: boolean;
  kubeconfig: string;
  joinSeconds: number;
  drainSeconds: number;
}

/** One node's membership: its create waits until the node is Ready, and its delete takes the node out safely. */
export const member: StepLogic<MemberInputs, { privateIp: string }> = {
  incidental: ["exists", "joinSeconds"],

  refuse(olds, { server, exists }) {
    return olds && !exists && server.id !== UNKNOWN && server.id === olds.server.id ? deletedByHand(server) : undefined;
  },

  async apply(news, olds, { hetzner }) {
    const { server, joinSeconds: seconds } = news;
    const { name } = server;
    // A node that has joined once need not be Ready to take an edit, or one dead node would block every `up`.
    const joined = olds?.server.id === server.id;
    const privateIp = joined ? olds.privateIp : await finishServer(hetzner, server);
    const kube = await connect(news.kubeconfig);
    const goal = joined ? `node ${name} to take its labels and taints` : `node ${name} to join the cluster`;
    await waitFor({ goal, seconds, advice: bootAdvice(name) }, async () => {
      const node = await ifExists(kube.core.readNode({ name }));
      if (!node) return "it has not registered";
      if ((node.metadata?.annotations?.[ANNOTATIONS.serverId] ?? server.id) !== server.id) {
        // k3s refuses a new server while the Node, password and etcd member of a namesake remain.
        await forgetNode(kube, name);
        return "an earlier server of that name was still registered";
      }
      if (!joined && !isReady(node)) return "it has registered but is not Ready";
      await editNode(kube, name, (current) => settingsPatch(current, server.id, news));
      return undefined;
    });
    return { privateIp };
  },

  remove: (state, { hetzner }) => leave(hetzner, state),
};
