/** The text of k3s's registries.yaml. */
import type { Config } from "../../config/schema";
import { toYaml } from "../kubernetes/yaml";

export const sorted = <T>(all: Record<string, T>): [string, T][] =>
  Object.entries(all).sort(([a], [b]) => (a < b ? -1 : 1));
export const caPath = (host: string): string => `/etc/clawfleet/registries/${host.replace(/[:*]/g, "_")}.crt`;

export function registriesYaml(registries: Config["registries"], withLogins: boolean): string {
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

/** registries.yaml with its logins, if there are any. */
export function secretRegistries({ registries }: Pick<Config, "registries">): string | undefined {
  return Object.values(registries).some(({ password }) => password) ? registriesYaml(registries, true) : undefined;
}
