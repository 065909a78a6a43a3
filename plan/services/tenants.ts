/** How many users' namespaces are prepared, and with which quota. */
import type { Config } from "../../config/schema";
import { tenants as section } from "../../config/schema/tenants";
import type { Supply } from "../live/tenants";

/** CPU is in thousandths of a core, memory in MiB and disk in GiB. */
export type Quota = Config["tenants"]["quota"];

export interface TenantsPlan {
  /** How many users are expected. */
  users: number;
  /** For how many users beyond those, and beyond the highest id in use, a namespace is prepared. */
  spare: number;
  quota: Quota;
  /** Where single users differ from `quota`, under keys such as `user-7`. */
  quotaOf: Record<string, Partial<Quota>>;
  /** Annotations for every user's namespace. */
  annotations: Record<string, string>;
}

export function planTenants(tenants: Config["tenants"], users = 0): TenantsPlan {
  const { spare = Math.max(20, Math.ceil(users / 4)), quota, quotaOf } = tenants;
  return { users, spare, quota, quotaOf, annotations: {} };
}

export const usualTenants = (): TenantsPlan => planTenants(section.parse({}));

/** The highest id comes from the app's database, so a wild one must not be able to flood the cluster. */
const MOST_PREPARED = 20_000;

export function supplyFor({ users, spare }: Pick<TenantsPlan, "users" | "spare">, highestId: number): Supply {
  const prepared = Math.min(Math.max(users, highestId) + spare, MOST_PREPARED);
  return { prepared, lowAbove: prepared - Math.ceil(spare / 2) };
}

/** A user's quota is never below what they already use, or a desktop that a drain has moved could not start again. */
export function quotaFor({ quota, quotaOf }: Pick<TenantsPlan, "quota" | "quotaOf">, id: number, used: Quota): Quota {
  const of = (key: keyof Quota) => Math.max(quotaOf[`user-${id}`]?.[key] ?? quota[key], Math.ceil(used[key]));
  return { pods: of("pods"), cpu: of("cpu"), memory: of("memory"), disk: of("disk") };
}
