import { createDecipheriv, pbkdf2Sync } from "node:crypto";
import { z } from "zod";
import type { NodeSetup } from "../model/setup";
import { parseYaml, type Files } from "../model/user-data";

const path = "/etc/rancher/k3s/registries.yaml";
const mirror = z.strictObject({ endpoint: z.array(z.url()), rewrite: z.record(z.string(), z.string()) }).partial();
const config = z
  .strictObject({
    auth: z.strictObject({ username: z.string(), password: z.string() }),
    tls: z.strictObject({ ca_file: z.string(), insecure_skip_verify: z.boolean() }).partial(),
  })
  .partial();
const schema = z
  .strictObject({ mirrors: z.record(z.string(), mirror.nullable()), configs: z.record(z.string(), config) })
  .partial();

/** As `openssl enc -d -aes-256-cbc -pbkdf2 -a` does. */
function decrypt(text: string, password: string): string {
  const bytes = Buffer.from(text, "base64");
  const key = pbkdf2Sync(password, bytes.subarray(8, 16), 10_000, 48, "sha256");
  const cipher = createDecipheriv("aes-256-cbc", key.subarray(0, 32), key.subarray(32));
  return Buffer.concat([cipher.update(bytes.subarray(16)), cipher.final()]).toString();
}

/** The registries.yaml that k3s starts with, by its path, once the host has decrypted it. Throws if it is unusable. */
export function registriesFile(files: Files, { config }: NodeSetup): Files {
  const sealed = files.get("/etc/clawfleet/registries.sealed");
  const text = sealed ? decrypt(sealed, config["agent-token"] || config.token.replace(/.*:/, "")) : files.get(path);
  if (text === undefined) return new Map();
  for (const { tls } of Object.values(parseYaml(schema, text, "registries.yaml").configs ?? {})) {
    if (tls?.ca_file && !files.has(tls.ca_file)) throw new Error(`${tls.ca_file} is missing`);
  }
  return new Map([[path, text]]);
}
