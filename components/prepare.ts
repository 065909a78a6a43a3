import * as pulumi from "@pulumi/pulumi";
import { ConfigError } from "../config/problems";
import { readStackConfig } from "../config/stack";
import { fetchManifest, localManifest } from "../plan/longhorn-manifest";
import { planStack } from "../plan/stack";
import { HetznerError } from "./hetzner/api";
import { surveyProject } from "./hetzner/survey";

/** All that the program reads from the network. `render` answers it from what is at hand. */
export interface Outside {
  surveyProject: typeof surveyProject;
  fetchManifest: (version: string) => Promise<string | undefined>;
}

/** Reads config and the Hetzner project, and plans the stack, before any resource is declared. */
export async function prepare(outside: Outside = { surveyProject, fetchManifest }) {
  try {
    const { config, hetzner, hetznerSettings } = readStackConfig();
    const plan = planStack(config, await outside.surveyProject(hetzner, config));
    const manifest = localManifest(config) ?? (await outside.fetchManifest(config.release.longhorn));
    return { config, hetznerSettings, plan, manifest };
  } catch (error) {
    // Pulumi prints a RunError without a stack trace.
    throw error instanceof ConfigError || error instanceof HetznerError ? new pulumi.RunError(error.message) : error;
  }
}
