/** A tenant is one of ClawManager's users, as the cluster sees them: the namespace of their desktops and Teams. */
import { NAMESPACE_PREFIX } from "./clawmanager";

/** The name of each object that clawfleet puts in a tenant's namespace. */
export const TENANT_OBJECT = "clawfleet-tenant";

/** Marks those objects, and their namespace once it has them all. No pod starts in a namespace without it. */
export const TENANT_LABEL = "clawfleet/tenant";

export const tenantNamespace = (id: number): string => `${NAMESPACE_PREFIX}-user-${id}`;

/** The id of the user whose namespace this is, if it is a user's. */
export function tenantOf(namespace: string): number | undefined {
  const id = Number(namespace.split("-").at(-1));
  return Number.isSafeInteger(id) && tenantNamespace(id) === namespace ? id : undefined;
}

/** ClawManager gives these labels to all that it makes, and finds its objects by them. */
export const MADE_BY_APP = { app: "clawreef", "managed-by": "clawreef" };

export const tenantLabels = (id: number): Record<string, string> => ({ ...MADE_BY_APP, "user-id": String(id) });

/** Network policies as the client's untyped calls name them. Its typed ones rename the field `from`. */
export const TENANT_POLICIES = { group: "networking.k8s.io", version: "v1", plural: "networkpolicies" };
