import { NO_MANIFEST, recordResources, type Declared, type Warn } from "../../cli/render/declare";
import { ADD_ONS } from "../../components/add-ons";
import type { Lookups } from "../../components/program/load-plan";
import { deploy, prepare } from "../../library";
import { parseConfig } from "../../config/parse";
import type { Config } from "../../config/schema";
import { readStackFile } from "../../config/stack-file";
import { refuse } from "../../config/values/problems";
import { emptyProject, type HetznerProject } from "../../plan/fleet/project";
import { EMPTY_CLUSTER, type LiveCluster } from "../../plan/live/cluster";
import { suitableCluster, type OwnClusterFacts } from "../../plan/own-cluster";
import { planStack, type StackPlan } from "../../plan/stack";
import { fixtureFile, type FixtureStack } from "./fixtures";

/** Config keys without their namespace. */
export type Settings = Record<string, unknown>;

export const BACKUPS = {
  endpoint: "fsn1.your-objectstorage.com",
  bucket: "claw",
  accessKey: "access-key",
  secretKey: "the secret key",
};

/** The settings of a stack in test/fixtures. */
export function stackSettings(stack: FixtureStack): Settings {
  const entries = Object.entries(readStackFile(fixtureFile(stack), "clawfleet"));
  return Object.fromEntries(entries.map(([key, value]) => [key.replace("clawfleet:", ""), value]));
}

export const namespaced = (settings: Settings): Settings =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [`clawfleet:${key}`, value]));

export function configOf(settings: Settings = {}): Config {
  const { config, ruleProblems } = parseConfig({ name: "test", ...settings });
  refuse(ruleProblems);
  return config;
}

export const planOf = (settings: Settings = {}, project = emptyProject()): StackPlan =>
  planStack(configOf(settings), project, ADD_ONS);

/**
 * What a program declares, by default our own. Its warnings go to `lookups.warn`, and are otherwise left out.
 * Not for two calls at once: Pulumi's runtime is global.
 */
export async function declaredBy(
  settings: Settings = {},
  lookups: {
    project?: HetznerProject;
    cluster?: Partial<OwnClusterFacts>;
    manifest?: string;
    seen?: LiveCluster;
    warn?: Warn;
  } = {},
  program: (stack: Awaited<ReturnType<typeof prepare>>) => unknown = (stack) => deploy({ stack }),
): Promise<Declared[]> {
  const config = { ...namespaced(settings), "hcloud:token": "0".repeat(64) };
  const { env } = process;
  // The variable would win over `lookups.manifest`.
  process.env = { ...env, LONGHORN_MANIFEST: "" };
  try {
    const offline: Lookups = {
      config,
      lookUpProject: () => Promise.resolve(lookups.project ?? emptyProject()),
      lookUpOwnCluster: (parsed) => Promise.resolve({ ...suitableCluster(parsed), ...lookups.cluster }),
      look: () => Promise.resolve(lookups.seen ?? EMPTY_CLUSTER),
      fetchManifest: () => Promise.resolve(lookups.manifest ?? NO_MANIFEST),
    };
    const names = { project: "clawfleet", stack: "test" };
    return await recordResources(names, async () => program(await prepare(offline)), lookups.warn ?? (() => undefined));
  } finally {
    process.env = env;
  }
}

/** The declared resources of one kind, such as Deployment or Server. */
export const ofKind = (all: Declared[], kind: string): Declared[] =>
  all.filter(({ type }) => type.endsWith(`:${kind}`));
