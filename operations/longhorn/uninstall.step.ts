import { LONGHORN_API, LONGHORN_NAMESPACE as namespace } from "../../plan/names/longhorn";
import type { StepLogic } from "../base/step";
import { PermanentError, waitFor } from "../base/wait";
import { connectUnlessGivenUp, ifExists, type Kube } from "../kubernetes/client";
import { runJob } from "../kubernetes/job";

export interface Inputs {
  kubeconfig: string;
  seconds: number;
}

/** Longhorn's own limit for its uninstaller. */
const UNINSTALL_SECONDS = 900;

/** The uninstaller deletes every volume, so it must not run while anyone still wants one. */
async function awaitNoVolumes(kube: Kube, seconds: number): Promise<void> {
  const advice = "Move or delete them, then run `pulumi destroy` again; Longhorn and their data are untouched.";
  await waitFor({ goal: "the last of Longhorn's volumes to go", seconds, advice }, async () => {
    const all = (await kube.core.listPersistentVolume()).items.filter(
      ({ spec }) => spec?.csi?.driver === "driver.longhorn.io",
    );
    for (const { metadata, spec } of all) {
      const { namespace: where = "", name = "" } = spec?.claimRef ?? {};
      const claim = name
        ? await ifExists(kube.core.readNamespacedPersistentVolumeClaim({ namespace: where, name }))
        : undefined;
      if (claim && !claim.metadata?.deletionTimestamp)
        throw new PermanentError(
          `Claims that are not this stack's, such as ${where}/${name}, are on Longhorn. ${advice}`,
        );
      if (spec?.persistentVolumeReclaimPolicy === "Retain")
        throw new PermanentError(`Retained volumes, such as ${metadata?.name ?? ""}, are on Longhorn. ${advice}`);
    }
    // A volume that a restore reserved for a claim that never came holds only a copy, and is not waited for.
    const leaving = all.filter(({ status }) => status?.phase !== "Available");
    return leaving.length > 0 ? `${leaving.length} are still being deleted` : undefined;
  });
}

/**
 * Runs Longhorn's uninstaller when the step is deleted. That is after the claims and before the manifest's objects,
 * which would otherwise wait for ever on finalizers.
 */
export const longhornUninstall: StepLogic<Inputs> = {
  incidental: ["seconds"],
  apply: () => Promise.resolve({}),
  async remove({ kubeconfig, seconds }) {
    const kube = await connectUnlessGivenUp(kubeconfig);
    if (!kube) return;
    // If the manager is gone, an earlier run has done the work: what the uninstaller deletes after it has no finalizer.
    const manager = await ifExists(kube.apps.readNamespacedDaemonSet({ namespace, name: "longhorn-manager" }));
    const pod = manager?.spec?.template.spec;
    if (!pod) return;
    await awaitNoVolumes(kube, seconds);
    const flag = { plural: "settings", name: "deleting-confirmation-flag", body: { value: "true" } };
    await ifExists(kube.custom.patchNamespacedCustomObject({ ...LONGHORN_API, ...flag }));
    const container = {
      name: "uninstall",
      image: pod.containers[0]?.image,
      command: ["longhorn-manager", "uninstall", "--force"],
      env: [{ name: "LONGHORN_NAMESPACE", value: namespace }],
      terminationMessagePolicy: "FallbackToLogsOnError",
    };
    const { serviceAccountName, tolerations } = pod;
    const template = { spec: { restartPolicy: "Never", serviceAccountName, tolerations, containers: [container] } };
    const goal = "Longhorn's uninstall";
    await runJob(kube, { namespace, name: "longhorn-uninstall", template, goal, seconds: UNINSTALL_SECONDS });
  },
};
