import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { hetznerAccess, tokenProblems, type HetznerAccess } from "./environment/hetzner";
import { noticesOf } from "./notices";
import { defaultName, parseConfig } from "./parse";
import { SECTIONS, type Config } from "./schema";
import { asTyped } from "./stack-file/as-typed";
import { restsOnStandIn, withStandIns } from "./stack-file/encrypted";
import { findProject, stackFileOf } from "./stack-file/project";
import { isBlank } from "./values";
import { missingSpace } from "./values/issues";
import { HIDDEN, type Problem } from "./values/problems";

/** A mistyped namespace would otherwise drop a whole section, and with it perhaps an allow-list or a pool. */
function misplaced([key, value]: [string, unknown], project: string): Problem[] {
  const [namespace = "", name = ""] = key.split(":");
  if (namespace !== project && Object.hasOwn(SECTIONS, namespace) && isBlank(value))
    return [missingSpace([], namespace)];
  if (namespace === project || namespace === "pulumi" || !Object.hasOwn(SECTIONS, name)) return [];
  return [
    { key, value: HIDDEN, fix: `but this project's keys begin with ${project}:; rename it to ${project}:${name}` },
  ];
}

export interface StackConfig {
  config: Config;
  /** Rules across keys that it breaks. `planStack` refuses them. */
  ruleProblems: Problem[];
  /** What the user should know of it. */
  notices: string[];
  hetzner: HetznerAccess;
  /** The part of `hetzner` that config sets. The rest comes from the environment, and so stays out of state. */
  hetznerSettings: Partial<HetznerAccess>;
}

function fromEngine(project: string): { all: Record<string, unknown>; notices: string[] } {
  const all = pulumi.runtime.allConfig();
  const file = stackFileOf(pulumi.getStack(), findProject(path.resolve(pulumi.getRootDirectory())));
  return file ? asTyped(all, path.relative(".", file), project) : { all, notices: [] };
}

/**
 * The only reader of stack config. Throws a ConfigError if any of it is malformed.
 * @param ofFile a stack file's config, where there is no engine to hand it over and to decrypt it
 */
export function readStackConfig(ofFile?: Record<string, unknown>): StackConfig {
  const project = pulumi.getProject();
  const { all, notices } = ofFile ? { all: ofFile, notices: [] } : fromEngine(project);
  const text = (key: string) => (typeof all[key] === "string" ? all[key] : undefined);
  const hetzner = hetznerAccess(text);
  const own = Object.fromEntries(
    Object.entries(all).flatMap(([key, value]) =>
      key.startsWith(`${project}:`) ? [[key.slice(project.length + 1), value]] : [],
    ),
  );
  const { settings, unseen } = ofFile ? withStandIns(own) : { settings: own, unseen: [] };
  // A blank value under an unknown key is no setting: it is how a key that Pulumi.yaml declares is left out.
  const given = Object.entries(settings).filter(([, value]) => !isBlank(value));
  const raw: Record<string, unknown> = { name: defaultName(project, pulumi.getStack()), ...Object.fromEntries(given) };
  const problems = [
    ...(raw.cluster ? [] : tokenProblems(hetzner)),
    ...Object.entries(all).flatMap((entry) => misplaced(entry, project)),
  ];
  const { config, ruleProblems } = parseConfig(raw, problems, (problem) => restsOnStandIn(problem, unseen));
  notices.push(...noticesOf(settings));
  if (unseen.length > 0) {
    notices.push(`Only Pulumi can decrypt ${unseen.join(", ")}, so stand-ins or defaults take their place here.`);
  }
  const { LONGHORN_MANIFEST, LONGHORN_MANIFEST_SHA256 } = process.env;
  if (LONGHORN_MANIFEST) {
    config.storage = { ...config.storage, manifest: LONGHORN_MANIFEST, manifestSha256: LONGHORN_MANIFEST_SHA256 };
  }
  const hetznerSettings = { token: text("hcloud:token"), endpoint: text("hcloud:endpoint") };
  return { config, ruleProblems, notices, hetzner, hetznerSettings };
}
