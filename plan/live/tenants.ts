/** How many prepared namespaces are left for new users, as the CronJob that counts the users last found. */
import type { V1CronJob, V1Pod } from "@kubernetes/client-node";

export interface Supply {
  /** Every user whose id is at most this has a namespace. */
  prepared: number;
  /** Once an id above this is in use, the namespaces run low. */
  lowAbove: number;
}

export interface TenantRoom extends Supply {
  highestId: number;
}

/** The variables by which that CronJob knows the supply. */
export const supplyEnv = <T>({ prepared, lowAbove }: Record<keyof Supply, T>) => ({
  PREPARED: prepared,
  LOW_ABOVE: lowAbove,
});

const createdAt = ({ metadata }: V1Pod): number => new Date(metadata?.creationTimestamp ?? 0).getTime();

/** @param pods those of the CronJob and of `up`'s own count, each of which ends with the highest id as its message */
export function tenantRoom(counter: V1CronJob | undefined, pods: V1Pod[]): TenantRoom | undefined {
  const env = counter?.spec?.jobTemplate.spec?.template.spec?.containers[0]?.env ?? [];
  const variable = (name: keyof ReturnType<typeof supplyEnv>) => Number(env.find((one) => one.name === name)?.value);
  const count = pods
    .toSorted((a, b) => createdAt(a) - createdAt(b))
    .map(({ status }) => status?.containerStatuses?.[0]?.state?.terminated?.message ?? "")
    .findLast((message) => /^\d+$/.test(message));
  if (!counter || count === undefined) return undefined;
  return { prepared: variable("PREPARED"), lowAbove: variable("LOW_ABOVE"), highestId: Number(count) };
}

/** Says so, if the prepared namespaces run low or have run out. */
export function tenantShortage(room: TenantRoom | undefined): string | undefined {
  if (!room || room.highestId <= room.lowAbove) return undefined;
  const { prepared, highestId } = room;
  const effect =
    highestId > prepared
      ? `the users above ${prepared} can have no desktop or Team`
      : `only ${prepared - highestId} more can have a desktop or a Team`;
  return `ClawManager's users have reached id ${highestId} and namespaces are prepared up to ${prepared}, so ${effect}`;
}
