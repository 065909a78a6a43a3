/** Acts on etcd's membership through k3s, which takes requests as annotations on Nodes. */
import { DEFAULT_IMAGES } from "../../config/schema/release";
import { ANNOTATIONS } from "../../plan/kubernetes/node-settings";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { isEtcdMember, mayLeave } from "../../plan/kubernetes/quorum";
import { scriptCommand } from "../../plan/kubernetes/script";
import { ETCD_ROLE, REMOVED_FROM_ETCD } from "../../plan/names/k3s";
import type { HetznerApi } from "../hetzner/api";
import { powerOff, powerOn, readServer } from "../hetzner/servers";
import { ifExists, type Kube } from "../kubernetes/client";
import { editNode } from "../kubernetes/edit-node";
import { readStanding, type EtcdMember } from "./etcd-members";
import type { EtcdServer } from "./etcd-removal";
import { runOnHost } from "./host-job";
import { markServer, retryOnNode } from "./in-service";
import type { Leaver } from "./member.step";

const REMOVE = "etcd.k3s.cattle.io/remove";

export const isControlPlane = ({ controlPlane }: Leaver): boolean => controlPlane.length > 0;

/**
 * Asks k3s to remove a member. k3s removes the one that the Node's annotations name, which may be out of date, so this
 * writes the current name there too.
 */
async function requestRemoval(kube: Kube, name: string, member: EtcdMember): Promise<void> {
  const annotations = {
    [REMOVE]: "true",
    "etcd.k3s.cattle.io/node-name": member.name,
    "etcd.k3s.cattle.io/node-address": member.address,
  };
  const body = { metadata: { annotations: { ...annotations, [REMOVED_FROM_ETCD]: null } } };
  if (await ifExists(kube.core.patchNode({ name, body }))) return;
  // A server joins etcd before it registers, and may never have got that far.
  await kube.core.createNode({ body: { metadata: { name, labels: { [ETCD_ROLE]: "true" }, annotations } } });
}

/**
 * Withdraws a request for removal. One that has been carried out stays, since k3s clears both annotations itself when
 * the server has joined again.
 */
function withdrawRequest(kube: Kube, name: string): Promise<void> {
  return retryOnNode(name, "stay in etcd", () =>
    ifExists(
      editNode(kube, name, ({ metadata }) =>
        metadata?.annotations?.[REMOVED_FROM_ETCD] === undefined
          ? { metadata: { annotations: { [REMOVE]: null } } }
          : {},
      ),
    ),
  );
}

/**
 * Keeps a server's k3s from joining etcd again. It uses a Job and not the host's own scripts, since a leaving node gets
 * no update and may have the scripts of any release.
 */
async function keepOut(kube: Kube, name: string, image: string): Promise<void> {
  const command = scriptCommand(require.resolve("../../plan/boot/files/stay-out.sh"));
  const wait = { goal: `node ${name} to get ready to leave etcd`, seconds: 120, advice: `Can it pull ${image}?` };
  const { succeeded, said } = await runOnHost(kube, name, { app: "clawfleet-stay-out", image, command }, wait);
  if (!succeeded) throw new Error(`the Job that prevents that failed. ${said}`);
}

export function etcdServer(hetzner: HetznerApi, kube: Kube, member: Leaver): EtcdServer {
  const { server, shellImage = DEFAULT_IMAGES.shell } = member;
  const { name } = server;
  let found: Awaited<ReturnType<typeof readServer>>;
  return {
    name,
    async standing() {
      found ??= await readServer(hetzner, server.id);
      return readStanding(kube, shellImage, { name, ip: found?.private_net[0]?.ip });
    },
    keepOut: () => keepOut(kube, name, shellImage),
    requestRemoval: (etcdMember) => requestRemoval(kube, name, etcdMember),
    withdrawRequest: () => withdrawRequest(kube, name),
    powerOff: () => powerOff(hetzner, server),
    powerOn: () => powerOn(hetzner, server),
  };
}

/**
 * Asks k3s to remove the dead members that config no longer has. etcd admits no one while a member is dead, and Pulumi
 * would remove that member only after its successor had joined.
 * @param planned the control-plane nodes that are to stay
 * @returns the dead members that are in the way and are to stay
 */
export async function dropDeadMembers(hetzner: HetznerApi, kube: Kube, planned: string[]): Promise<string[]> {
  const { items } = await kube.core.listNode();
  const dead = items.filter((node) => isEtcdMember(node) && !isReady(node));
  const body = { metadata: { annotations: { [REMOVE]: "true" } } };
  for (const node of dead) {
    const name = nameOf(node);
    if (planned.includes(name) || !mayLeave(name, items).go) continue;
    // So that an undo has it join again, which one restart would not.
    const id = node.metadata?.annotations?.[ANNOTATIONS.serverId];
    if (id) await markServer(hetzner, { id, name });
    await kube.core.patchNode({ name, body });
  }
  return dead.map(nameOf).filter((name) => planned.includes(name));
}
