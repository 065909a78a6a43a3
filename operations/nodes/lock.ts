/** The lock that a process holds while it has nodes out of service. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { hasStatus, ifExists, type Kube } from "../kubernetes/client";
import { withoutReboots } from "./reboot-lock";

const LEASE = { namespace: "kube-system", name: "clawfleet-maintenance" };
const RENEW_MS = 2000;
/** A lease that nobody has written for this long belongs to an `up` that was killed. */
const ABANDONED_MS = 30_000;

/** Writes the lease unless it has changed since `resourceVersion`. */
async function write(kube: Kube, holder: string, resourceVersion: string | undefined): Promise<boolean> {
  const metadata = { ...LEASE, resourceVersion, annotations: { "clawfleet/renewed": new Date().toISOString() } };
  const body = { metadata, spec: { holderIdentity: holder } };
  try {
    if (resourceVersion) await kube.leases.replaceNamespacedLease({ ...LEASE, body });
    else await kube.leases.createNamespacedLease({ ...LEASE, body });
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    throw error;
  }
}

async function acquire(kube: Kube, holder: string): Promise<void> {
  // The lease's age is timed on our own clock, so that clocks need not agree.
  let seen = { version: "", at: Date.now() };
  for (let failures = 0; ;) {
    try {
      const lease = await ifExists(kube.leases.readNamespacedLease(LEASE));
      const version = lease?.metadata?.resourceVersion;
      if (version !== seen.version) seen = { version: version ?? "", at: Date.now() };
      const free = [undefined, "", holder].includes(lease?.spec?.holderIdentity) || Date.now() - seen.at > ABANDONED_MS;
      if (free && (await write(kube, holder, version))) return;
      failures = 0;
    } catch (error) {
      // The API fails for a moment when the lock's holder takes a control-plane node out.
      if (++failures > 60) throw error;
    }
    await sleep(500);
  }
}

export async function withLock<T>(kube: Kube, purpose: string, work: () => Promise<T>): Promise<T> {
  const holder = `${purpose} (${randomUUID().slice(0, 8)})`;
  const passTo = async (next: string): Promise<void> => {
    const lease = await kube.leases.readNamespacedLease(LEASE);
    if (lease.spec?.holderIdentity === holder) await write(kube, next, lease.metadata?.resourceVersion);
  };
  await acquire(kube, holder);
  // A missed renewal is made up by the next, and a missed release by the lease's expiry.
  let renewal = Promise.resolve();
  const timer = setInterval(() => {
    renewal = passTo(holder).catch(() => undefined);
  }, RENEW_MS);
  try {
    return await withoutReboots(kube, work);
  } finally {
    clearInterval(timer);
    await renewal;
    await passTo("").catch(() => undefined);
  }
}

/** As `withLock`, for several holders. Call `release` only once `taken` has settled. */
export function takeLock(kube: Kube, purpose: string): { taken: Promise<void>; release: () => Promise<void> } {
  let [end, ended] = [(): void => undefined, Promise.resolve()];
  const taken = new Promise<void>((resolve, reject) => {
    const hold = () =>
      new Promise<void>((resolveHold) => {
        end = resolveHold;
        resolve();
      });
    ended = withLock(kube, purpose, hold).catch(reject);
  });
  function release(): Promise<void> {
    end();
    return ended;
  }
  return { taken, release };
}
