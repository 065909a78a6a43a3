/** What a restore knows of ClawManager's claims. A backup records a claim's name, but not its labels. */
import type { VolumeName } from "../../config/schema";
import { CLAIMS, NAMESPACE } from "../../plan/names/clawmanager";
import { MADE_BY_APP, tenantLabels, tenantOf } from "../../plan/names/tenants";
import type { OriginPlan } from "../../plan/services/backups";
import { showClaim, type Claim } from "../backups/longhorn-store";
import type { Picked } from "./pick";

const GIB = 2 ** 30;

export type ClaimSizes = OriginPlan["sizes"];

const keyOf = (claim: Claim): VolumeName | undefined =>
  (Object.keys(CLAIMS) as VolumeName[]).find((key) => claim.namespace === NAMESPACE && claim.name === CLAIMS[key]);

/**
 * Whether a claim's volume is restored. MySQL's is not: it comes from its dump, which is consistent, whereas a volume's
 * backup is like a disk after a power cut.
 */
export function isRestored(claim: Claim, sizes: ClaimSizes): boolean {
  const key = keyOf(claim);
  return key === undefined || (key !== "mysql" && key in sizes);
}

/** Why the stack's claims would come up empty or lose data, if they would. */
export function* claimProblems({ volumes, skipped }: Picked, sizes: ClaimSizes): Iterable<string> {
  for (const [key, gib] of Object.entries(sizes) as [VolumeName, number][]) {
    const claim = showClaim({ namespace: NAMESPACE, name: CLAIMS[key] });
    const found = volumes.find((one) => showClaim(one.claim) === claim);
    const had = found && found.volume.bytes / GIB;
    if (key !== "mysql" && had !== undefined && had !== gib) {
      yield `storage.volumes.${key} is "${gib}Gi", but its backup is of ${had}Gi; set that, and grow it afterwards.`;
    }
    // The Redis claims may be missing, since they hold only work in progress.
    if (!found && (key === "workspaces" || key === "objectStore")) {
      const fix = skipped.includes(claim) ? "raise restore.lookBackDays" : "name another in restore.at";
      yield `That backup has nothing of the claim ${claim}; ${fix}, or restore the database alone with restore.database.`;
    }
  }
  if (!("objectStore" in sizes) && volumes.some(({ claim }) => keyOf(claim) === "objectStore")) {
    yield "That backup holds the built-in object store, which this stack would not have on Longhorn; restore as it was, and change it afterwards.";
  }
}

/** The labels of a claim that ClawManager made, and of its namespace. ClawManager deletes a claim that has others. */
export function labelsOf({
  namespace,
  name,
}: Claim): Record<"namespace" | "claim", Record<string, string>> | undefined {
  const user = tenantOf(namespace);
  if (user === undefined) return undefined;
  const [, team, id] = /^clawreef-(team-)?(\d+)-/.exec(name) ?? [];
  return {
    namespace: tenantLabels(user),
    claim: { ...MADE_BY_APP, ...(id && { [team ? "team-id" : "instance-id"]: id }) },
  };
}
