import type { Kube } from "../../operations/kubernetes/client";
import { listLonghorn } from "../../operations/longhorn/client";
import { claimOf } from "../../plan/live/longhorn";

export interface ClaimedVolume {
  name: string;
  claim: string;
  created: string;
}

/** The volumes that ought to have backups: a Longhorn volume without a claim is no one's. */
export async function claimedVolumes(kube: Kube): Promise<ClaimedVolume[]> {
  return (await listLonghorn(kube, "volumes")).flatMap((volume) => {
    const claim = claimOf(volume);
    return claim ? { name: volume.metadata.name, claim, created: volume.metadata.creationTimestamp } : [];
  });
}
