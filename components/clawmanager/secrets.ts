import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { SecretName } from "../../config/schema/secrets";
import { eachOf } from "../../config/values";
import { checksum, SecretKey, type Env } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";

/** The cluster gets only the hash of the admin's password. */
export type StoredSecret = Exclude<SecretName, "admin-password"> | "admin-password-hash" | "auth-config-key";

/** @returns how a pod refers to each key */
function store(
  scope: Scope,
  name: string,
  stringData: Record<string, pulumi.Output<string>>,
  salt: pulumi.Input<string>,
) {
  const resource = new k8s.core.v1.Secret(
    scope.name(name),
    { metadata: scope.metadata(name), type: "Opaque", stringData },
    scope.options(),
  );
  // A salted digest is safe to show, and a preview can then say which pods will restart.
  return (key: string) => new SecretKey(name, key, resource, pulumi.unsecret(checksum([salt, stringData[key] ?? ""])));
}

export function storeSecrets(
  scope: Scope,
  { secrets, objectStorage }: ClawManagerInFull,
): (key: StoredSecret) => SecretKey {
  const values = {
    ...Object.fromEntries(Object.entries(secrets.values).filter(([key]) => key !== "admin-password")),
    "admin-password-hash": secrets.adminPasswordHash,
    "auth-config-key": secrets.authConfigKey,
    ...(objectStorage && {
      "minio-access-key": pulumi.secret(objectStorage.accessKey),
      "minio-secret-key": pulumi.secret(objectStorage.secretKey),
    }),
  };
  return store(scope, "clawmanager-secrets", values, secrets.salt);
}

/**
 * All of the user's variables go in a Secret, since Pulumi does not tell which values of a map were set with
 * `--secret`.
 */
export function storeUserEnv(scope: Scope, { env = {}, secrets }: ClawManagerInFull): Env {
  const names = Object.keys(env).sort();
  if (names.length === 0) return {};
  const values = eachOf(names, (name) => pulumi.secret(env[name] ?? ""));
  return eachOf(names, store(scope, "clawmanager-app-env", values, secrets.salt));
}
