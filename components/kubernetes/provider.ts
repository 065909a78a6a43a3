/** What is the same on a fleet's cluster and on the user's own. */

/** The ConfigMap that says which stack a cluster belongs to. */
export const IDENTITY = { namespace: "kube-system", name: "clawfleet-cluster" };

export const PROVIDER_SETTINGS = {
  // Replacing one would delete it first, from under its pods.
  enableConfigMapMutable: true,
  enableSecretMutable: true,
  // An `up` that was killed leaves objects that the state does not know, under another field manager.
  upsertExistingObjects: true,
  enablePatchForce: true,
};
