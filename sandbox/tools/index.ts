import { cacheDir } from "../../config/environment/cache";
import { messageOf, SandboxError, type Log } from "../system/log";
import { setting } from "../system/paths";
import type { Engine } from "./cli-layout";
import { condaEnvironment, hasCondaEnvironment } from "./conda";
import { hasOfficialEngine, officialEngine, officialEngineIsReachable } from "./official-engine";
import { requirePrerequisites } from "./prerequisites";
import { hasSourceEngine, sourceEngine } from "./source-engine";

export { condaEnvironment };

const CONTROL_PLANE = ["etcd=3.4.16", "kubernetes-server=1.34.3", "kubernetes-client=1.34.3"];

export interface Tools {
  engine: Engine;
  /** Holds etcd, the Kubernetes control plane and kubectl. */
  binDir: string;
}

type Route = "official" | "source";

function forcedRoute(): Route | undefined {
  const route = setting("CLAWFLEET_ENGINE");
  if (route === undefined || route === "official" || route === "source") return route;
  throw new SandboxError(`CLAWFLEET_ENGINE is "${route}". Set it to "official" or "source", or leave it unset.`);
}

/** What is cached wins, so that a second start needs no network. */
async function bestRoute(log: Log): Promise<Route> {
  if (hasOfficialEngine()) return "official";
  if (hasSourceEngine()) return "source";
  if (await officialEngineIsReachable()) return "official";
  log("Pulumi's official release cannot be downloaded from here.");
  return "source";
}

export const controlPlaneTools = (log?: Log): Promise<string> => condaEnvironment("kubernetes", CONTROL_PLANE, log);

/** Returns the cached tools, after installing those that are missing. */
export async function acquireTools(log: Log): Promise<Tools> {
  const forced = forcedRoute();
  const route = forced ?? (await bestRoute(log));
  const needs = {
    conda: !hasCondaEnvironment("kubernetes", CONTROL_PLANE),
    go: route === "source" && !hasSourceEngine(),
  };
  requirePrerequisites(needs);
  if (needs.conda || needs.go) log(`Tools are kept in ${cacheDir()}`);

  const binDir = await controlPlaneTools(log);
  if (route === "official") {
    try {
      return { binDir, engine: await officialEngine(log) };
    } catch (error) {
      if (forced) throw error;
      log(messageOf(error));
    }
  }
  return { binDir, engine: await sourceEngine(log) };
}
