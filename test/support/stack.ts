import { declare, type Declared } from "../../cli/declare";
import { NOTHING, type Seen } from "../../components/live/survey";
import { parseConfig } from "../../config/parse";
import { refuse } from "../../config/problems";
import type { Config } from "../../config/schema";
import { readStackFile } from "../../config/stack-file";
import { suitableCluster, type ClusterSurvey } from "../../plan/own-cluster";
import { emptyProject, type Project } from "../../plan/project";
import { planStack, type StackPlan } from "../../plan/stack";

/** Config keys without their namespace. */
export type Settings = Record<string, unknown>;

export const BACKUPS = {
  endpoint: "fsn1.your-objectstorage.com",
  bucket: "claw",
  accessKey: "access-key",
  secretKey: "the secret key",
};

/** The settings of one of the project's own stacks. */
export function stackSettings(stack: "dev" | "staging" | "prod"): Settings {
  const entries = Object.entries(readStackFile(`${__dirname}/../../Pulumi.${stack}.yaml`, "clawfleet"));
  return Object.fromEntries(entries.map(([key, value]) => [key.replace("clawfleet:", ""), value]));
}

export const namespaced = (settings: Settings): Settings =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [`clawfleet:${key}`, value]));

export function configOf(settings: Settings = {}): Config {
  const { config, broken } = parseConfig({ name: "test", ...settings });
  refuse(broken);
  return config;
}

export const planOf = (settings: Settings = {}, project = emptyProject()): StackPlan =>
  planStack(configOf(settings), project);

/** What the whole program declares. Not for two calls at once: Pulumi's runtime is global. */
export async function declaredBy(
  settings: Settings = {},
  outside: { project?: Project; cluster?: Partial<ClusterSurvey>; manifest?: string; seen?: Seen } = {},
): Promise<Declared[]> {
  const config = { ...namespaced(settings), "hcloud:token": "0".repeat(64) };
  const { env } = process;
  // The variable would win over `outside.manifest`.
  process.env = { ...env, LONGHORN_MANIFEST: "" };
  try {
    return await declare(
      { project: "clawfleet", stack: "test", config },
      {
        surveyProject: () => Promise.resolve(outside.project ?? emptyProject()),
        surveyCluster: (parsed) => Promise.resolve({ ...suitableCluster(parsed), ...outside.cluster }),
        look: () => Promise.resolve(outside.seen ?? NOTHING),
        fetchManifest: () => Promise.resolve(outside.manifest),
      },
    );
  } finally {
    process.env = env;
  }
}

/** The declared resources of one kind, such as Deployment or Server. */
export const ofKind = (all: Declared[], kind: string): Declared[] =>
  all.filter(({ type }) => type.endsWith(`:${kind}`));
