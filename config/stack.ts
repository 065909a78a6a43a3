import * as pulumi from "@pulumi/pulumi";
import { hetznerAccess, tokenProblems, type HetznerAccess } from "./hetzner";
import { defaultName, parseConfig } from "./parse";
import { HIDDEN, type Problem } from "./problems";
import { SECTIONS, type Config } from "./schema";

/** A mistyped namespace would otherwise drop a whole section, and with it perhaps an allow-list or a pool. */
function misplaced(key: string, project: string): Problem[] {
  const [namespace = "", name = ""] = key.split(":");
  if (namespace === project || namespace === "pulumi" || !Object.hasOwn(SECTIONS, name)) return [];
  return [
    { key, value: HIDDEN, fix: `but this project's keys begin with ${project}:; rename it to ${project}:${name}` },
  ];
}

export interface StackConfig {
  config: Config;
  /** Rules across keys that it breaks. `planStack` refuses them. */
  broken: Problem[];
  hetzner: HetznerAccess;
  /** The part of `hetzner` that config sets. The rest comes from the environment, and so stays out of state. */
  hetznerSettings: Partial<HetznerAccess>;
}

/** The only reader of stack config. Throws a ConfigError if any of it is malformed. */
export function readStackConfig(): StackConfig {
  const project = pulumi.getProject();
  const all = pulumi.runtime.allConfig();
  const hetzner = hetznerAccess((key) => all[key]);
  const raw: Record<string, unknown> = { name: defaultName(project, pulumi.getStack()) };
  for (const [key, value] of Object.entries(all)) {
    if (key.startsWith(`${project}:`) && value !== "") raw[key.slice(project.length + 1)] = value;
  }
  const problems = [
    ...(raw.cluster ? [] : tokenProblems(hetzner)),
    ...Object.keys(all).flatMap((key) => misplaced(key, project)),
  ];
  const { config, broken } = parseConfig(raw, problems);
  const { LONGHORN_MANIFEST, LONGHORN_MANIFEST_SHA256 } = process.env;
  if (LONGHORN_MANIFEST) {
    config.storage = { ...config.storage, manifest: LONGHORN_MANIFEST, manifestSha256: LONGHORN_MANIFEST_SHA256 };
  }
  return { config, broken, hetzner, hetznerSettings: { token: all["hcloud:token"], endpoint: all["hcloud:endpoint"] } };
}
