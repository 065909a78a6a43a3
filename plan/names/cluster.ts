/** Names that are the same on a fleet's cluster and on the user's own. */

/** The ConfigMap that says which stack a cluster belongs to. */
export const IDENTITY = { namespace: "kube-system", name: "clawfleet-cluster" };

export const HOST_UPDATE = "clawfleet-host-update";

/** The label of the roles and bindings that give people their rights. */
export const PEOPLE_LABEL = "clawfleet/people";

/** Goes before the names of users and groups from single sign-on, so that none can pass for `system:masters`. */
export const OIDC_PREFIX = "oidc:";

/** The group that stands for one private key, and so for one kubeconfig. */
export const keyGroup = (id: string): string => `clawfleet:key:${id}`;
