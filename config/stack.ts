import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { hetznerAccess, tokenProblems, type HetznerAccess } from "./environment/hetzner";
import { namespaceProblems, ourSettings } from "./namespaces";
import { noticesOf } from "./notices";
import { defaultName, parseConfig } from "./parse";
import type { Config } from "./schema";
import { secrecyNotices, sectionsWithSecrets } from "./secrecy";
import { asTyped } from "./stack-file/as-typed";
import { restsOnStandIn, withStandIns } from "./stack-file/encrypted";
import { findProject, stackFileOf } from "./stack-file/project";
import { isBlank } from "./values";
import type { Problem } from "./values/problems";

export interface StackConfig {
  config: Config;
  /** The rules across keys that the config breaks. `planStack` reports them together with its own problems. */
  ruleProblems: Problem[];
  /** Warnings to show to the user. */
  notices: string[];
  hetzner: HetznerAccess;
  /** The part of `hetzner` that config sets. The rest comes from the environment, and so stays out of state. */
  hetznerSettings: Partial<HetznerAccess>;
}

/** Config by keys with their namespace. */
interface Source {
  all: Record<string, unknown>;
  /** The part that the stack file holds, as it is written there. */
  inFile: Record<string, unknown>;
  notices: string[];
}

function fromEngine(project: string, projectDir: string | undefined): Source {
  const all = pulumi.runtime.allConfig();
  const file = stackFileOf(pulumi.getStack(), projectDir);
  return file ? asTyped(all, path.relative(".", file), project) : { all, inFile: {}, notices: [] };
}

/**
 * The only reader of stack config. Throws a ConfigError if any of it is malformed.
 * @param ofFile a stack file's config, where there is no engine to hand it over and to decrypt it
 */
export function readStackConfig(ofFile?: Record<string, unknown>): StackConfig {
  const project = pulumi.getProject();
  const projectDir = findProject(ofFile ? undefined : path.resolve(pulumi.getRootDirectory()));
  const { all, inFile, notices }: Source = ofFile
    ? { all: ofFile, inFile: ofFile, notices: [] }
    : fromEngine(project, projectDir);
  const text = (key: string) => (typeof all[key] === "string" ? all[key] : undefined);
  const hetzner = hetznerAccess(text);
  const ours = ourSettings(all, project, projectDir);
  const { settings, unseen } = ofFile ? withStandIns(ours) : { settings: ours, unseen: [] };
  // A key with no value counts as left out, even an unknown one.
  const given = Object.entries(settings).filter(([, value]) => !isBlank(value));
  const raw: Record<string, unknown> = { name: defaultName(project, pulumi.getStack()), ...Object.fromEntries(given) };
  const problems = [...(raw.cluster ? [] : tokenProblems(hetzner)), ...namespaceProblems(all, project)];
  const { config, ruleProblems } = parseConfig(raw, problems, (problem) => restsOnStandIn(problem, unseen));
  notices.push(...noticesOf(settings));
  notices.push(
    ...secrecyNotices(ourSettings(inFile, project, projectDir), ofFile ? undefined : sectionsWithSecrets(project)),
  );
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
