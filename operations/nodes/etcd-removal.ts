/** The order in which a server leaves etcd. It has left once it is off and etcd's list, read after that, lacks it. */
import { describeError, retry, waitFor } from "../base/wait";
import type { EtcdMember, Standing } from "./etcd-members";

/** What can be asked about one control-plane server, and done to it. */
export interface EtcdServer {
  name: string;
  standing(): Promise<Standing>;
  /** Keeps its k3s from joining again once it is removed, until its next boot. */
  keepOut(): Promise<void>;
  requestRemoval(member: EtcdMember): Promise<void>;
  withdrawRequest(): Promise<void>;
  /** @returns whether it was on */
  powerOff(): Promise<boolean>;
  powerOn(): Promise<void>;
}

const advice = "See `journalctl -u k3s` on the other control-plane nodes.";

export const awaitStanding = (server: EtcdServer, seconds = 300): Promise<Standing> =>
  retry({ goal: "etcd's list of members", seconds, advice }, () => server.standing());

/** A request that is repeated changes nothing on the Node, so it does not disturb k3s's work on it. */
function untilRemoved(server: EtcdServer, seconds: number): Promise<void> {
  return waitFor({ goal: `node ${server.name} to leave etcd`, seconds, advice }, async () => {
    const [member] = (await server.standing()).own;
    if (!member) return undefined;
    await server.requestRemoval(member);
    return "it is still a member";
  });
}

/**
 * Decides whether to remove a member while it still runs. That way the others need no spare vote to keep their quorum.
 */
async function leavesRunning(server: EtcdServer, { spare }: Standing, isReady: boolean): Promise<boolean> {
  // A node that is not Ready cannot run the Job that keeps it from joining again. It is still removed while it runs if
  // the others would have no quorum without it, as when there are two members.
  if (!isReady) return !spare;
  try {
    await server.keepOut();
    return true;
  } catch (error) {
    if (spare) return false;
    const reason = `It could join etcd again, and etcd cannot spare it: ${describeError(error)}`;
    throw new Error(`${reason}\nRun \`pulumi up\` again, or raise controlPlane.count to 3 for this change.`, {
      cause: error,
    });
  }
}

/**
 * Removes a server from etcd and leaves it off. If that fails, the server is on as before, and no request for its
 * removal is open.
 */
export async function leaveEtcd(server: EtcdServer, isReady: boolean, seconds = 300): Promise<void> {
  let wasOn = false;
  try {
    const standing = await awaitStanding(server, seconds);
    if (standing.own.length > 0 && (await leavesRunning(server, standing, isReady)))
      await untilRemoved(server, seconds);
    wasOn = await server.powerOff();
    await untilRemoved(server, seconds);
  } catch (error) {
    // It is started first, since it may have joined again at the last moment, and then etcd cannot answer without it.
    if (wasOn) await server.powerOn();
    await server.withdrawRequest().catch(() => undefined);
    throw error;
  }
}
