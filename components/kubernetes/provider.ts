export const PROVIDER_SETTINGS = {
  // Replacing one would delete it first, from under its pods.
  enableConfigMapMutable: true,
  enableSecretMutable: true,
  // An `up` that was killed leaves objects that the state does not know, under another field manager.
  upsertExistingObjects: true,
  enablePatchForce: true,
};
