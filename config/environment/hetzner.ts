import type { Problem } from "../values/problems";

export interface HetznerAccess {
  token: string;
  endpoint: string;
}

/** Reads the same settings in the same order as the hcloud provider, so that both talk to one Hetzner project. */
export function hetznerAccess(get: (key: string) => string | undefined): HetznerAccess {
  const first = (...values: (string | undefined)[]): string => values.find(Boolean) ?? "";
  return {
    token: first(get("hcloud:token"), process.env.HCLOUD_TOKEN),
    endpoint: first(get("hcloud:endpoint"), process.env.HCLOUD_ENDPOINT, "https://api.hetzner.cloud/v1"),
  };
}

export function tokenProblems({ token }: HetznerAccess): Problem[] {
  if (/^\S{64}$/.test(token)) return [];
  const fix =
    "but must be the 64 characters of a Read & Write API token from the Hetzner console; " +
    "run `pulumi config set --secret hcloud:token`";
  return [{ key: "hcloud:token", value: token || undefined, fix }];
}
