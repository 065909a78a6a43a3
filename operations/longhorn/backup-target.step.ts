import { setTimeout as sleep } from "node:timers/promises";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import type { StepLogic } from "../base/step";
import { retry, waitFor, type Wait } from "../base/wait";
import { connect, type Kube } from "../kubernetes/client";
import { getLonghorn, patchLonghorn } from "./client";

export interface Inputs {
  kubeconfig: string;
  url: string;
  /** A value that changes whenever the bucket's keys do, so that the step runs again. */
  keys: string;
  seconds: number;
}

/**
 * Asks Longhorn to read the bucket. One request is all that helps: Longhorn drops a reading whose object was edited
 * meanwhile, and it retries by itself every 30 s until it succeeds.
 * @param url the target that Longhorn must have taken up first
 * @returns the time of Longhorn's last reading before the request
 */
export function requestSync(kube: Kube, url: string, wait: Wait): Promise<string> {
  return retry(wait, async () => {
    const target = await getLonghorn(kube, "backuptargets", "default");
    if (target?.spec.backupTargetURL !== url) throw new Error("it has not taken up that target");
    const last = target.status?.lastSyncedAt ?? "";
    // Longhorn heeds only a request that is later than its last reading, in whole seconds and by its own clock.
    const earliest = (Date.parse(last) || 0) + 1000;
    await sleep(Math.max(0, Math.min(1000, earliest - Date.now())));
    const syncRequestedAt = new Date(Math.max(Date.now(), earliest)).toISOString().replace(/\.\d+Z$/, "Z");
    await patchLonghorn(kube, "backuptargets", "default", { syncRequestedAt }, target.metadata.resourceVersion);
    return last;
  });
}

/**
 * Waits until Longhorn has read the bucket. The keys have been tried from the operator's machine, but the cluster takes
 * another way to the bucket.
 */
export const backupTarget: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "seconds"],
  async apply({ kubeconfig, url, seconds }) {
    const kube = await connect(kubeconfig);
    const advice = `See \`kubectl -n ${LONGHORN_NAMESPACE} describe backuptarget default\`, and check backups.endpoint.`;
    const wait = { goal: `Longhorn to reach ${url}`, seconds, advice };
    // Whatever Longhorn reported before this step began is about the old keys.
    const before = await requestSync(kube, url, wait);
    await waitFor(wait, async () => {
      const { available, lastSyncedAt, conditions } =
        (await getLonghorn(kube, "backuptargets", "default"))?.status ?? {};
      if (available && lastSyncedAt && lastSyncedAt !== before) return undefined;
      const complaint = conditions?.find(({ type, status }) => type === "Unavailable" && status === "True");
      return complaint?.message ?? "it has not read the bucket yet";
    });
    return {};
  },
};
