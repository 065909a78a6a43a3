import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { SecretName } from "../../config/secrets";
import { checksum, SecretKey } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerArgs } from "./args";

const NAME = "clawmanager-secrets";

/** Of the admin's password the cluster gets only the hash. */
export type StoredSecret = Exclude<SecretName, "admin-password"> | "admin-password-hash";

export function storeSecrets(
  scope: Scope,
  { secrets, objectStorage }: ClawManagerArgs,
): (key: StoredSecret) => SecretKey {
  const values = {
    ...secrets.values,
    "admin-password": undefined,
    "admin-password-hash": secrets.adminPasswordHash,
    ...(objectStorage && {
      "minio-access-key": pulumi.secret(objectStorage.accessKey),
      "minio-secret-key": pulumi.secret(objectStorage.secretKey),
    }),
  };
  const stringData = Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : [])),
  );
  const resource = new k8s.core.v1.Secret(
    scope.name(NAME),
    { metadata: scope.metadata(NAME), type: "Opaque", stringData },
    scope.options(),
  );
  // Salted, a digest is safe to show, and a preview can then say which pods will restart.
  return (key) => new SecretKey(NAME, key, resource, pulumi.unsecret(checksum([secrets.salt, values[key]])));
}
