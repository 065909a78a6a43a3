import { createHash } from "node:crypto";
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

/** One key of a Secret, with what a pod needs in order to follow it. */
export class SecretKey {
  constructor(
    readonly secretName: string,
    readonly key: string,
    readonly secret: pulumi.Resource,
    /** A digest that changes with the value but gives nothing of it away. */
    readonly digest: pulumi.Output<string>,
  ) {}
}

export class PodField {
  constructor(readonly fieldPath: string) {}
}

export type Env = Record<string, pulumi.Input<string> | SecretKey | PodField>;

export function toEnvVars(env: Env): k8s.types.input.core.v1.EnvVar[] {
  return Object.entries(env).map(([name, value]) => {
    if (value instanceof SecretKey)
      return { name, valueFrom: { secretKeyRef: { name: value.secretName, key: value.key } } };
    if (value instanceof PodField) return { name, valueFrom: { fieldRef: { fieldPath: value.fieldPath } } };
    return value === "" ? { name } : { name, value };
  });
}

export const secretKeysOf = (env: Env): SecretKey[] => Object.values(env).filter((value) => value instanceof SecretKey);

/** A hash of the parts. An empty part does not change it. */
export function checksum(parts: pulumi.Input<string>[]): pulumi.Output<string> {
  return pulumi.all(parts).apply((texts) =>
    createHash("sha256")
      .update(JSON.stringify(texts.filter(Boolean)))
      .digest("hex"),
  );
}
