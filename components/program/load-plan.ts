import * as pulumi from "@pulumi/pulumi";
import { readStackConfig, type StackConfig } from "../../config/stack";
import { StackFileError } from "../../config/stack-file/text";
import { ConfigError, refuse } from "../../config/values/problems";
import { HetznerError } from "../../operations/hetzner/api";
import { lookUpProject } from "../../operations/hetzner/look-up";
import { lookUpOwnCluster } from "../../operations/live/own-cluster";
import { fetchManifest, localManifest } from "../../operations/longhorn/manifest";
import { openApiNotice } from "../../plan/fleet";
import { EMPTY_CLUSTER } from "../../plan/live/cluster";
import { planOwnCluster, type OwnClusterPlan } from "../../plan/own-cluster";
import { planStack, type StackPlan } from "../../plan/stack";
import { ADD_ONS } from "../add-ons";
import { runError } from "../base/run-error";
import { look } from "./look";
import { watchWorkloads } from "./watch";

/** All that the program reads from the network and the engine. `render` answers it from what is at hand. */
export interface Lookups {
  lookUpProject: typeof lookUpProject;
  lookUpOwnCluster: typeof lookUpOwnCluster;
  /** @default a cluster with nothing in it */
  look?: typeof look;
  /** @default no watch */
  watch?: typeof watchWorkloads;
  fetchManifest: (version: string, checksum?: string) => Promise<string>;
  /** A stack file's config, in place of what the engine hands over. */
  config?: Record<string, unknown>;
}

export interface LoadedPlan extends Omit<StackConfig, "ruleProblems" | "notices"> {
  plan: StackPlan | OwnClusterPlan;
  /** The path of Longhorn's manifest, unless the cluster has storage classes of its own. */
  manifest: string | undefined;
  look: typeof look;
  watch?: typeof watchWorkloads;
}

async function makePlan({ config, ruleProblems, hetzner }: StackConfig, lookups: Lookups): Promise<LoadedPlan["plan"]> {
  const orRuleProblems = (error: unknown): never => {
    refuse(ruleProblems);
    throw error;
  };
  return config.cluster
    ? planOwnCluster(
        config,
        config.cluster,
        await lookups.lookUpOwnCluster(config).catch(orRuleProblems),
        ADD_ONS,
        ruleProblems,
      )
    : planStack(config, await lookups.lookUpProject(hetzner, config).catch(orRuleProblems), ADD_ONS, ruleProblems);
}

const ONLINE: Lookups = { lookUpProject, lookUpOwnCluster, look, watch: watchWorkloads, fetchManifest };

/** Reads config and the Hetzner project or the user's cluster, and plans the stack, before any resource is declared. */
export async function loadPlan(lookups: Lookups = ONLINE): Promise<LoadedPlan> {
  try {
    const { look = () => Promise.resolve(EMPTY_CLUSTER), watch } = lookups;
    const stack = { ...readStackConfig(lookups.config), look, watch };
    const { config } = stack;
    for (const notice of stack.notices) await pulumi.log.warn(notice);
    const plan = await makePlan(stack, lookups);
    const openApi = plan.kind === "fleet" && openApiNotice(plan.fleet);
    if (openApi) await pulumi.log.warn(openApi);
    if (config.cluster?.storageClasses) {
      if (config.backups)
        await pulumi.log.warn("With cluster.storageClasses, backups covers the database and no volume.");
      return { ...stack, plan, manifest: undefined };
    }
    const { longhorn, longhornSha256 } = config.release;
    const manifest = localManifest(config) ?? (await lookups.fetchManifest(longhorn, longhornSha256));
    return { ...stack, plan, manifest };
  } catch (error) {
    if (!(error instanceof ConfigError || error instanceof StackFileError || error instanceof HetznerError))
      throw error;
    throw runError(error.message);
  }
}
