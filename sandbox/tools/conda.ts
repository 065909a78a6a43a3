import path from "node:path";
import { logToStderr, type Log } from "../system/log";
import { cacheEntry, installOnce, isInstalled } from "./cache";
import { findConda, requirePrerequisites } from "./prerequisites";
import { runStep } from "./step";

const ONLY_CONDA_FORGE = ["--override-channels", "--channel", "conda-forge"];

export const hasCondaEnvironment = (name: string, specs: readonly string[]): boolean =>
  isInstalled(cacheEntry(name, specs));

/** Installs conda-forge packages, such as `etcd=3.4.16`, once, and returns the directory of their programs. */
export async function condaEnvironment(
  name: string,
  specs: readonly string[],
  log: Log = logToStderr,
): Promise<string> {
  const entry = cacheEntry(name, specs);
  requirePrerequisites({ conda: !isInstalled(entry) });
  await installOnce(entry, log, (prefix) =>
    runStep(
      `Installing ${specs.join(", ")} from conda-forge`,
      [findConda() ?? "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, ...ONLY_CONDA_FORGE, ...specs],
      log,
    ),
  );
  return path.join(entry, "bin");
}
