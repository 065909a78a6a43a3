import { messageOf } from "../../system/log";
import { each, type Controller } from "../kube/controllers";
import { Backup, BackupVolume, namespace, Volume, type VolumeObject } from "../kube/longhorn";
import { withConditions } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { backupVolumeName } from "./backup-objects";
import type { DefaultTarget } from "./backup-target";
import { isHealthy } from "./placement";
import { replicasOf } from "./replicas";

export const restoreFailed = ({ status }: VolumeObject) =>
  status?.conditions?.some(({ type, reason }) => type === "Restore" && reason === "RestoreFailure") ?? false;

/** Fills the volumes that name a backup, from the default target. */
export function restores({ kube, contents }: ClusterContext, target: DefaultTarget): Controller {
  function report({ metadata }: VolumeObject, status: string, reason: string, message = ""): Promise<void> {
    const latest = kube.get(Volume, metadata.name, namespace);
    if (!latest) return Promise.resolve();
    const conditions = withConditions(latest.status?.conditions, [{ type: "Restore", status, reason, message }]);
    return kube.setStatus(Volume, latest, { conditions, restoreRequired: reason !== "" });
  }

  async function restore(volume: VolumeObject): Promise<void> {
    const query = new URLSearchParams(volume.spec.fromBackup?.split("?")[1]);
    const [name, source] = [query.get("backup") ?? "", query.get("volume") ?? ""];
    const size = kube.get(BackupVolume, backupVolumeName(source), namespace)?.status?.size;
    if (!size || !kube.get(Backup, name, namespace)) {
      const message = `Longhorn's webhook would refuse this volume: the cluster has no Backup ${name} of ${source}`;
      return report(volume, "False", "RestoreFailure", message);
    }
    await kube.patch(Volume, volume, { spec: { size } });
    if (!replicasOf(kube, volume.metadata.name).some(isHealthy)) return;

    await report(volume, "True", "RestoreInProgress");
    try {
      const device = await target.use((store) => store.restore(source, name));
      if (device) contents.devices.set(volume.metadata.uid, device);
    } catch (error) {
      return report(volume, "False", "RestoreFailure", messageOf(error));
    }
    return report(volume, "False", "");
  }

  const isDue = (volume: VolumeObject) => volume.status?.restoreRequired && !restoreFailed(volume);
  return () => each(kube.list(Volume).filter(isDue), restore);
}
