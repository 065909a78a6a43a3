// Pulumi's own releases of the CLI and of all four providers, at the versions of the installed SDKs.
import path from "node:path";
import type { Log } from "../system/log";
import { CHECKOUT, isExecutable } from "../system/paths";
import { cacheEntry, installOnce, isInstalled } from "./cache";
import { BUNDLED, cliPath, placeCli, type Engine } from "./cli-layout";
import { runStep } from "./step";
import { PROVIDERS, sdkVersion } from "./versions";

const INSTALLER = "https://get.pulumi.com/install.sh";
const PROBE_TIMEOUT_MS = 4000;
const DOWNLOAD_TIMEOUT_MS = 10 * 60_000;

// The SDK's installer runs in a process of ours so that Ctrl-C ends the downloads that it starts.
const INSTALL_CLI = `
require("@pulumi/pulumi/automation/cmd").PulumiCommand.install({ root: process.argv[1] }).catch((error) => {
  console.error(error.message);
  process.exit(1);
});`;

const entry = () => cacheEntry("pulumi-official", ["pulumi", ...PROVIDERS].map(sdkVersion));

export const hasOfficialEngine = (): boolean => isInstalled(entry());

/** The installer waits two minutes on a blocked network; this takes seconds. */
export async function officialEngineIsReachable(): Promise<boolean> {
  try {
    const response = await fetch(INSTALLER, { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS) });
    await response.body?.cancel();
    return response.ok;
  } catch {
    return false;
  }
}

async function download(dir: string, log: Log): Promise<void> {
  const env = {
    ...process.env,
    PULUMI_HOME: dir,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
  };
  const step = (title: string, ...command: [string, ...string[]]) =>
    runStep(title, command, log, { cwd: CHECKOUT, env, signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });

  await step(`Downloading Pulumi ${sdkVersion("pulumi")}`, process.execPath, "-e", INSTALL_CLI, dir);
  placeCli(path.join(dir, "bin", "pulumi"), dir);
  for (const name of PROVIDERS) {
    const version = sdkVersion(name);
    await step(
      `Downloading the ${name} provider ${version}`,
      cliPath(dir),
      "plugin",
      "install",
      "resource",
      name,
      version,
    );
  }
}

export async function officialEngine(log: Log): Promise<Engine> {
  const dir = entry();
  await installOnce(dir, log, () => download(dir, log));
  const plugins = [
    ...BUNDLED.map((name) => path.join(dir, "bin", name)),
    ...PROVIDERS.map((name) =>
      path.join(dir, "plugins", `resource-${name}-v${sdkVersion(name)}`, `pulumi-resource-${name}`),
    ),
  ];
  return {
    description: `Pulumi ${sdkVersion("pulumi")}, official release`,
    cli: cliPath(dir),
    plugins: new Map(plugins.filter(isExecutable).map((file) => [path.basename(file), file])),
  };
}
