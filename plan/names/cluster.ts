/** Names that are the same on a fleet's cluster and on the user's own. */

/** The ConfigMap that says which stack a cluster belongs to. */
export const IDENTITY = { namespace: "kube-system", name: "clawfleet-cluster" };

export const HOST_UPDATE = "clawfleet-host-update";
