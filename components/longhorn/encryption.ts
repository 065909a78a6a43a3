import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { KEY_SECRET } from "../../plan/names/longhorn";
import type { Scope } from "../kubernetes/scope";

/** What a class needs for its volumes to be LUKS devices. */
export const ENCRYPTED_CLASS: Record<string, string> = {
  encrypted: "true",
  ...Object.fromEntries(
    ["provisioner", "node-stage", "node-publish", "node-expand"].flatMap((call) => [
      [`csi.storage.k8s.io/${call}-secret-name`, KEY_SECRET.name] as const,
      [`csi.storage.k8s.io/${call}-secret-namespace`, KEY_SECRET.namespace] as const,
    ]),
  ),
};

export function storeVolumeKey(scope: Scope, key: pulumi.Input<string>): pulumi.Resource {
  const stringData = { CRYPTO_KEY_VALUE: pulumi.secret(key), CRYPTO_KEY_PROVIDER: "secret" };
  return new k8s.core.v1.Secret(
    scope.name("volume-key"),
    { metadata: KEY_SECRET, type: "Opaque", stringData },
    scope.options(),
  );
}
