import type { Config } from "../config/schema";

/** The settings of k3s, with those that backups need. */
export function k3sSettingsOf(config: Config): Config["k3s"] {
  return config.k3s;
}
