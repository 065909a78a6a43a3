import { connect, type Kube } from "../steps/kube";
import type { StepLogic } from "../steps/logic";
import { waitFor } from "../steps/wait";
import { getLonghorn, LONGHORN_NAMESPACE, patchLonghorn } from "./objects";

interface Inputs {
  kubeconfig: string;
  url: string;
  /** Changes with them. */
  keys: string;
  seconds: number;
}

/** Has Longhorn read the bucket now. It heeds only a request that is later than its last reading, by its own clock. */
export async function syncBackupTarget(kube: Kube): Promise<void> {
  const last = Date.parse((await getLonghorn(kube, "backuptargets", "default"))?.status?.lastSyncedAt ?? "") || 0;
  const syncRequestedAt = new Date(Math.max(Date.now(), last + 1000)).toISOString().replace(/\.\d+Z$/, "Z");
  await patchLonghorn(kube, "backuptargets", "default", { syncRequestedAt });
}

/** The keys work from the operator's machine by now, but the cluster has another way to the bucket. */
export const backupTarget: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "seconds"],
  async apply({ kubeconfig, url, seconds }) {
    const kube = await connect(kubeconfig);
    const advice = `See \`kubectl -n ${LONGHORN_NAMESPACE} describe backuptarget default\`, and check backups.endpoint.`;
    let first: string | undefined;
    await waitFor({ goal: `Longhorn to reach ${url}`, seconds, advice }, async () => {
      const target = await getLonghorn(kube, "backuptargets", "default");
      if (target?.spec.backupTargetURL !== url) return "it has not taken up that target";
      const { available, lastSyncedAt, conditions } = target.status ?? {};
      // What it said before this step began is about the old keys.
      first ??= lastSyncedAt ?? "";
      if (available && lastSyncedAt && lastSyncedAt !== first) return undefined;
      await syncBackupTarget(kube);
      const complaint = conditions?.find(({ type, status }) => type === "Unavailable" && status === "True");
      return complaint?.message ?? "it has not read the bucket yet";
    });
    return {};
  },
};
