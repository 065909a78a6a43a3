import type { Kube } from "../../operations/kubernetes/client";
import { listLonghorn } from "../../operations/longhorn/client";
import { claimOf } from "../../plan/live/longhorn";

export interface ClaimedVolume {
  name: string;
  claim: string;
  created: string;
}

/** The volumes that ought to have backups: those with a claim, since nothing uses the others. */
export async function claimedVolumes(kube: Kube): Promise<ClaimedVolume[]> {
  return (await listLonghorn(kube, "volumes")).flatMap((volume) => {
    const claim = claimOf(volume);
    return claim ? { name: volume.metadata.name, claim, created: volume.metadata.creationTimestamp } : [];
  });
}
