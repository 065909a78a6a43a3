import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { ConfigError, refuse } from "../config/problems";
import { readStackConfig, type StackConfig } from "../config/stack";
import { StackFileError } from "../config/stack-file/text";
import { openApiNotice } from "../plan/fleet";
import { fetchManifest, localManifest } from "../plan/longhorn-manifest";
import { planOwnCluster, type OwnClusterPlan } from "../plan/own-cluster";
import { planStack, type StackPlan } from "../plan/stack";
import { HetznerError } from "./hetzner/api";
import { surveyProject } from "./hetzner/survey";
import { look } from "./live";
import { NOTHING } from "./live/survey";
import { surveyCluster } from "./own-cluster/survey";

/** All that the program reads from the network and the engine. `render` answers it from what is at hand. */
export interface Outside {
  surveyProject: typeof surveyProject;
  surveyCluster: typeof surveyCluster;
  /** @default a cluster with nothing in it */
  look?: typeof look;
  fetchManifest: (version: string) => Promise<string | undefined>;
  /** A stack file's config, in place of what the engine hands over. */
  config?: Record<string, unknown>;
}

export interface Prepared extends Omit<StackConfig, "broken" | "notices"> {
  plan: StackPlan | OwnClusterPlan;
  /** The path of Longhorn's. */
  manifest: string | undefined;
  look: typeof look;
}

async function makePlan({ config, broken, hetzner }: StackConfig, outside: Outside): Promise<Prepared["plan"]> {
  const orBroken = (error: unknown): never => {
    refuse(broken);
    throw error;
  };
  return config.cluster
    ? planOwnCluster(config, config.cluster, await outside.surveyCluster(config).catch(orBroken), broken)
    : planStack(config, await outside.surveyProject(hetzner, config).catch(orBroken), broken);
}

const ONLINE: Outside = { surveyProject, surveyCluster, look, fetchManifest };

/** Reads config and the Hetzner project or the user's cluster, and plans the stack, before any resource is declared. */
export async function prepare(outside: Outside = ONLINE): Promise<Prepared> {
  try {
    const stack = { ...readStackConfig(outside.config), look: outside.look ?? (() => Promise.resolve(NOTHING)) };
    const { config } = stack;
    for (const notice of stack.notices) await pulumi.log.warn(notice);
    const plan = await makePlan(stack, outside);
    const openApi = "boot" in plan && openApiNotice(plan.fleet);
    if (openApi) await pulumi.log.warn(openApi);
    if (config.cluster?.storageClasses) {
      if (config.backups)
        await pulumi.log.warn("With cluster.storageClasses, backups covers the database and no volume.");
      return { ...stack, plan, manifest: undefined };
    }
    const manifest = localManifest(config) ?? (await outside.fetchManifest(config.release.longhorn));
    return { ...stack, plan, manifest };
  } catch (error) {
    if (!(error instanceof ConfigError || error instanceof StackFileError || error instanceof HetznerError))
      throw error;
    // Pulumi prints a RunError without a stack trace. It also inspects it, with all that its promises lead to,
    // which takes half a minute.
    throw Object.assign(new pulumi.RunError(error.message), { [inspect.custom]: () => error.message });
  }
}
