/** The host files that tell k3s about image registries. */
import { createCipheriv, createHmac, pbkdf2Sync } from "node:crypto";
import type { Config } from "../../config/schema";
import { caPath, registriesYaml, sorted } from "../fleet/registries";
import { file, shipped, type HostFile } from "./cloud-config";

/** The registry settings that hosts get. Nothing in it is secret. */
export interface RegistriesPlan {
  /** The text of registries.yaml without its logins. */
  open: string;
  /** The registries' CA certificates, as pairs of path and PEM text. */
  authorities: [string, string][];
  /** The whole of registries.yaml, encrypted. It is set only if there are logins. Its name is in deployed state. */
  sealed?: string;
}

export function planRegistries({ registries }: Pick<Config, "registries">): RegistriesPlan {
  return {
    open: registriesYaml(registries, false),
    authorities: sorted(registries).flatMap(([host, { ca }]) => (ca ? [[caPath(host), ca]] : [])),
  };
}

/**
 * Encrypts as `openssl enc -aes-256-cbc -pbkdf2 -a` does. An update passes through a Secret that ClawManager can read,
 * and the agent token is the one thing that every host has and the cluster's API does not.
 */
export function encryptForHosts(text: string, agentToken: string): string {
  // The salt is derived from the text, so that the same logins give the same host revision.
  const salt = createHmac("sha256", agentToken).update(text).digest().subarray(0, 8);
  const key = pbkdf2Sync(agentToken, salt, 10_000, 48, "sha256");
  const cipher = createCipheriv("aes-256-cbc", key.subarray(0, 32), key.subarray(32));
  const bytes = Buffer.concat([Buffer.from("Salted__"), salt, cipher.update(text), cipher.final()]);
  return bytes.toString("base64").replace(/.{1,64}/g, "$&\n");
}

export function registryFiles({ open, authorities, sealed }: RegistriesPlan): HostFile[] {
  return [
    ...(sealed
      ? [file("/etc/clawfleet/registries.sealed", sealed), shipped("/usr/local/sbin", "clawfleet-logins.sh", "0755")]
      : [file("/etc/rancher/k3s/registries.yaml", open)]),
    ...authorities.map(([path, pem]) => file(path, pem, "0644")),
  ];
}
