/** Takes turns with kured, by holding its lock. The caller holds the lease, so no other `up` is at work. */
import { setTimeout as sleep } from "node:timers/promises";
import { lockOfUp, LOST_MINUTES, readLock, RELEASE_LOCK, type RebootLock } from "../../plan/live/reboots";
import { KURED, REBOOT_LOCK } from "../../plan/names/reboots";
import { retry } from "../base/wait";
import { ifExists, type Kube } from "../kubernetes/client";

const RENEW_MS = 60_000;

/**
 * Sets or removes the lock, unless someone else has a use for it. A lock that a person or a lost node holds keeps kured
 * off as well as ours would, and the node needs its lock to lift its cordon should it come back.
 * @returns the lock as it was, or undefined if reboots are off
 */
async function write(kube: Kube, value: string | null): Promise<RebootLock | undefined> {
  const daemons = await ifExists(kube.apps.readNamespacedDaemonSet(KURED));
  if (!daemons) return undefined;
  const lock = readLock(daemons, (await kube.core.listNode()).items, Date.now());
  if (["free", "up", "orphaned"].includes(lock.state)) {
    // The version makes this fail if kured has taken the lock meanwhile.
    const metadata = { resourceVersion: daemons.metadata?.resourceVersion, annotations: { [REBOOT_LOCK]: value } };
    await kube.apps.patchNamespacedDaemonSet({ ...KURED, body: { metadata } });
  }
  return lock;
}

const claim = (kube: Kube) => write(kube, lockOfUp(Date.now()));
const patiently = (seconds: number) => ({ goal: "the lock of the reboots", seconds, advice: "Is the cluster up?" });

async function acquire(kube: Kube): Promise<void> {
  for (let hasWaited = false; ; hasWaited = true) {
    // The node that reboots may be the only API server.
    const lock = await retry(patiently(hasWaited ? LOST_MINUTES * 60 : 30), () => claim(kube));
    if (lock?.state === "stuck") {
      throw new Error(
        `Node ${lock.node} has held the lock of the reboots for over an hour. Free it with \`${RELEASE_LOCK}\` and ` +
          `\`kubectl uncordon ${lock.node}\`, then run \`pulumi up\` again.`,
      );
    }
    if (lock?.state !== "rebooting") return;
    if (!hasWaited)
      console.error(`Waiting until node ${lock.node} has rebooted, or been down for ${LOST_MINUTES} min.`);
    await sleep(2000);
  }
}

export async function withoutReboots<T>(kube: Kube, work: () => Promise<T>): Promise<T> {
  await acquire(kube);
  // A missed renewal is made up by the next, and a missed release by the lock's expiry.
  let renewal: Promise<unknown> = Promise.resolve();
  const timer = setInterval(() => {
    renewal = claim(kube).catch(() => undefined);
  }, RENEW_MS);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    await renewal;
    // This also frees the lock of a lost node that `work` has removed.
    await retry(patiently(5), () => write(kube, null)).catch(() => undefined);
  }
}
