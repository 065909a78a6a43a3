import { Secret } from "./kinds";
import type { Objects } from "./kube";

export type Texts = Record<string, string | undefined>;

/** A Secret's values, decoded; undefined if there is no such Secret. */
export function secretText(objects: Objects, name: string, namespace?: string): Texts | undefined {
  const secret = objects.get(Secret, name, namespace);
  const entries = Object.entries(secret?.data ?? {});
  return secret && Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
}
