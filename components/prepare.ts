import { inspect } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import { ConfigError, refuse } from "../config/problems";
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
    const { config, broken, hetzner, hetznerSettings } = readStackConfig();
    const project = await outside.surveyProject(hetzner, config).catch((error: unknown) => {
      refuse(broken);
      throw error;
    });
    const plan = planStack(config, project, broken);
    const manifest = localManifest(config) ?? (await outside.fetchManifest(config.release.longhorn));
    return { config, hetzner, hetznerSettings, plan, manifest };
  } catch (error) {
    if (!(error instanceof ConfigError || error instanceof HetznerError)) throw error;
    // Pulumi prints a RunError without a stack trace. It also inspects it, with all that its promises lead to,
    // which takes half a minute.
    throw Object.assign(new pulumi.RunError(error.message), { [inspect.custom]: () => error.message });
  }
}
