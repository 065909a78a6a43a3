import { listLonghorn } from "../../components/longhorn/objects";
import type { Kube } from "../../components/steps/kube";

export interface ClaimedVolume {
  name: string;
  claim: string;
  created: string;
}

/** The volumes that ought to have backups: a Longhorn volume without a claim is no one's. */
export async function claimedVolumes(kube: Kube): Promise<ClaimedVolume[]> {
  return (await listLonghorn(kube, "volumes")).flatMap(({ metadata, status }) => {
    const { namespace, pvcName, lastPVCRefAt } = status?.kubernetesStatus ?? {};
    if (!pvcName || lastPVCRefAt) return [];
    return [{ name: metadata.name, claim: `${namespace ?? ""}/${pvcName}`, created: metadata.creationTimestamp }];
  });
}
