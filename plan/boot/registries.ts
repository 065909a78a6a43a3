/** k3s's registries.yaml. */
import { createCipheriv, createHmac, pbkdf2Sync } from "node:crypto";
import type { Config } from "../../config/schema";
import { file, shipped, toYaml, type HostFile } from "./cloud-config";

/** What hosts are told of registries. Nothing in it is secret. */
export interface RegistriesPlan {
  /** The text of registries.yaml, but for its logins. */
  open: string;
  /** Pairs of path and PEM. */
  authorities: [string, string][];
  /** The whole of registries.yaml, encrypted, if it has logins. */
  sealed?: string;
}

const sorted = <T>(all: Record<string, T>): [string, T][] => Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1));
const caPath = (host: string): string => `/etc/clawfleet/registries/${host.replace(/[:*]/g, "_")}.crt`;

function render(registries: Config["registries"], withLogins: boolean): string {
  // The embedded mirror shares only the registries that are listed.
  const mirrors: Record<string, object | null> = { "*": null };
  const configs: Record<string, object> = {};
  for (const [host, { mirrors: endpoint, rewrite, username, password, ca, insecureSkipVerify }] of sorted(registries)) {
    const rewrites = sorted(rewrite);
    if (endpoint.length > 0) {
      mirrors[host] = { endpoint, ...(rewrites.length > 0 && { rewrite: Object.fromEntries(rewrites) }) };
    }
    const tls = { ...(ca && { ca_file: caPath(host) }), ...(insecureSkipVerify && { insecure_skip_verify: true }) };
    const config = {
      ...(withLogins && password && { auth: { username, password } }),
      ...(Object.keys(tls).length > 0 && { tls }),
    };
    if (Object.keys(config).length > 0) configs[host] = config;
  }
  return toYaml({ mirrors, ...(Object.keys(configs).length > 0 && { configs }) });
}

export function planRegistries({ registries }: Pick<Config, "registries">): RegistriesPlan {
  return {
    open: render(registries, false),
    authorities: sorted(registries).flatMap(([host, { ca }]) => (ca ? [[caPath(host), ca]] : [])),
  };
}

/** registries.yaml with its logins, if there are any. */
export function secretRegistries({ registries }: Pick<Config, "registries">): string | undefined {
  return Object.values(registries).some(({ password }) => password) ? render(registries, true) : undefined;
}

/**
 * Encrypts as `openssl enc -aes-256-cbc -pbkdf2 -a` does. An update passes through a Secret that ClawManager can read,
 * and the agent token is the one thing that every host has and the cluster's API does not.
 */
export function seal(text: string, agentToken: string): string {
  // From the text, so that the same logins make the same revision.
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
