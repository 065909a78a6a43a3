/** Undoes a node's removal that was interrupted or failed, when config wants the node again. */
import { describeError, waitFor } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { finishServer, powerOff, powerOn, readServer } from "../hetzner/servers";
import { ifExists, type Kube } from "../kubernetes/client";
import { forgetNode } from "../longhorn/replicas";
import { etcdServer, isControlPlane } from "./etcd";
import { awaitStanding } from "./etcd-removal";
import { withLock } from "./lock";
import type { MemberInputs } from "./member.step";

const advice = "Run `pulumi up` again to go on.";

/** Boots a server that etcd has lost, so that it joins as a new member. */
async function rejoin(hetzner: HetznerApi, kube: Kube, { server, joinSeconds }: MemberInputs): Promise<void> {
  const { name } = server;
  const read = () => ifExists(kube.core.readNode({ name }));
  await powerOff(hetzner, server);
  // k3s holds a deleted Node for a while, and a kubelet that found it would not register again.
  await waitFor({ goal: `the old Node of ${name} to go`, seconds: 120, advice }, async () => {
    await forgetNode(kube, name);
    return (await read()) && "k3s has not let go of it";
  });
  await finishServer(hetzner, server);
  const wait = { goal: `node ${name} to register`, seconds: Math.min(180, joinSeconds / 4), advice };
  await waitFor(wait, async () => ((await read()) ? undefined : "it has not")).catch(async () => {
    // A server that was removed while it was off only learns of that in its first boot, and joins in its second.
    await powerOff(hetzner, server);
    await powerOn(hetzner, server);
  });
}

/** @returns whether the server had to be started, so that the node has to join again */
export async function takeBack(hetzner: HetznerApi, kube: Kube, member: MemberInputs): Promise<boolean> {
  const { server } = member;
  const isOff = (await readServer(hetzner, server.id))?.status === "off";
  if (isControlPlane(member)) {
    // etcd may need this very server to answer.
    if (isOff && (await kube.readyz().catch(describeError))) await finishServer(hetzner, server);
    const inEtcd = etcdServer(hetzner, kube, member);
    await inEtcd.withdrawRequest();
    const { own } = await withLock(kube, `take back ${server.name}`, () => awaitStanding(inEtcd));
    if (own.length === 0) {
      await rejoin(hetzner, kube, member);
      return true;
    }
  }
  if (isOff) await finishServer(hetzner, server);
  return isOff;
}
