/**
 * Reads etcd's own list of its members. The Node objects cannot stand in for it: a server that has joined again has a
 * new member name, and until it writes that name on its Node, k3s's annotations and its EtcdIsVoter condition both call
 * it removed.
 */
import type { V1Node } from "@kubernetes/client-node";
import { z } from "zod";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { isEtcdMember } from "../../plan/kubernetes/quorum";
import type { Kube } from "../kubernetes/client";
import { runOnHost } from "./host-job";

const member = z
  .object({
    // Old versions of k3s answered with a list of themselves alone, and no id, when etcd did not answer them.
    ID: z.number().positive(),
    // The name is empty until the member has started.
    name: z.string().default(""),
    peerURLs: z.tuple([z.url()], z.url()),
    isLearner: z.boolean().default(false),
  })
  .transform(({ name, peerURLs, isLearner }) => ({ name, address: new URL(peerURLs[0]).hostname, isLearner }));
export type EtcdMember = z.output<typeof member>;

export const parseMembers = (text: string): EtcdMember[] =>
  z.object({ members: z.array(member).min(1) }).parse(JSON.parse(text)).members;

/** One server's place in etcd: the members that are its own, and whether etcd can do without it. */
export interface Standing {
  own: EtcdMember[];
  /** Whether the others have a quorum while it is off and still a member. */
  spare: boolean;
}

/** k3s names a member after its node, with a hyphen and a random suffix. */
const nodeNameOf = ({ name }: EtcdMember): string => name.replace(/-[^-]*$/, "");

/**
 * @param server has a private address only if Hetzner still has the server, since a deleted one's may have been reused
 */
export function standingOf(server: { name: string; ip?: string }, members: EtcdMember[], nodes: V1Node[]): Standing {
  const own = members.filter((one) => nodeNameOf(one) === server.name || one.address === server.ip);
  const voters = members.filter((one) => !own.includes(one) && !one.isLearner);
  const up = voters.filter((one) => nodes.some((node) => nameOf(node) === nodeNameOf(one) && isReady(node)));
  // The server counts even while it is a learner, since it may be promoted at any moment.
  return { own, spare: up.length > (voters.length + own.length) / 2 };
}

/** k3s gives the list to callers on its own host, and to others only for the server token. */
const ASK = "chroot /host curl -fsSk --max-time 10 https://127.0.0.1:6443/db/info >/dev/termination-log";

/** Reads etcd's list through a control-plane node, which is another than `server` if there is one. */
export async function readStanding(
  kube: Kube,
  image: string,
  server: { name: string; ip?: string },
): Promise<Standing> {
  const { items } = await kube.core.listNode();
  const servers = items.filter((node) => isEtcdMember(node) && isReady(node)).map(nameOf);
  const others = servers.filter((name) => name !== server.name);
  // The node is picked at random, so that one that cannot answer is not asked at every try.
  const asked = others[Math.floor(Math.random() * others.length)] ?? servers[0];
  if (!asked) throw new Error("no control-plane node is Ready");
  const task = { app: "clawfleet-etcd-members", image, command: ["sh", "-c", ASK], hostNetwork: true };
  const wait = { goal: `node ${asked} to list etcd's members`, seconds: 90, advice: `Can it pull ${image}?` };
  const { succeeded, said } = await runOnHost(kube, asked, task, wait);
  if (!succeeded) throw new Error(`node ${asked} could not list etcd's members: ${said}`);
  return standingOf(server, parseMembers(said), items);
}
