import { claimOf, listLonghorn } from "../../components/longhorn/objects";
import type { Kube } from "../../components/steps/kube";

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
