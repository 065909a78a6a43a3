// Chooses each plugin (the user's, else the real one, else ours) and puts it where the engine finds it.
import { mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { userPath } from "../../config/environment/invocation";
import { messageOf, SandboxError } from "../system/log";
import { isExecutable, nodeCommand, setting } from "../system/paths";
import { execLine, quote, writeScript } from "../system/shell";
import { BUNDLED, type Engine } from "../tools/cli-layout";
import { sdkVersion } from "../tools/versions";

const PLUGIN_FILE = /^pulumi-(resource|language|analyzer)-([a-z0-9-]+)$/;

/** The plugins in the directory that CLAWFLEET_PLUGINS names, by file name. */
export function userPlugins(): Map<string, string> {
  const named = setting("CLAWFLEET_PLUGINS");
  if (!named) return new Map();
  const dir = userPath(named);
  let names: string[];
  try {
    names = readdirSync(dir).filter((name) => PLUGIN_FILE.test(name));
  } catch (error) {
    throw new SandboxError(`CLAWFLEET_PLUGINS must name a directory of Pulumi plugins (${messageOf(error)}).`);
  }
  const plugins = new Map(names.map((name) => [name, path.join(dir, name)]));
  const unusable = [...plugins.values()].filter((file) => !isExecutable(file));
  if (unusable.length > 0) {
    throw new SandboxError(`CLAWFLEET_PLUGINS holds plugins that are not executable files: ${unusable.join(", ")}`);
  }
  return plugins;
}

/** Script bodies for the plugins of our own, by file name. */
function standIns(): Map<string, string> {
  const ours = (name: string) => execLine(...nodeCommand(require.resolve(`./${name}/main`)));
  const node = quote(process.execPath);
  const fromSdk = (name: string) => `exec ${node} "$(${node} -p 'require.resolve("@pulumi/pulumi/cmd/${name}")')" "$@"`;
  return new Map([
    ["pulumi-resource-hcloud", ours("hcloud")],
    ["pulumi-resource-random", ours("random")],
    ["pulumi-resource-tls", ours("tls")],
    ["pulumi-language-nodejs", ours("nodejs")],
    ["pulumi-resource-pulumi-nodejs", fromSdk("dynamic-provider")],
    ["pulumi-analyzer-policy", `export PULUMI_NODEJS_TYPESCRIPT=true\n${fromSdk("run-policy-pack")}`],
  ]);
}

function location(home: string, file: string): string {
  if (BUNDLED.includes(file)) return path.join(home, "bundled", file);
  const [, kind = "", name = ""] = PLUGIN_FILE.exec(file) ?? [];
  let version = "0.0.0";
  try {
    version = sdkVersion(name);
  } catch {
    // With no SDK installed, no program asks for a particular version.
  }
  return path.join(home, "plugins", `${kind}-${name}-v${version}`, file);
}

/** Fills a new PULUMI_HOME, and returns a line that says where each provider comes from. */
export function installPlugins(home: string, real: Engine["plugins"], users: Map<string, string>): string {
  mkdirSync(home, { recursive: true });
  const scripts = standIns();
  for (const [file, executable] of [...real, ...users]) scripts.set(file, execLine(executable));

  const origins = new Map<string, string[]>([
    ["official", []],
    ["stand-ins", []],
    ["from CLAWFLEET_PLUGINS", []],
  ]);
  for (const [file, body] of scripts) {
    writeScript(location(home, file), body);
    const origin = users.has(file) ? "from CLAWFLEET_PLUGINS" : real.has(file) ? "official" : "stand-ins";
    const isLauncher = BUNDLED.includes(file) && !file.startsWith("pulumi-language-");
    const label = file.replace(/^pulumi-resource-/, "").replace(/^pulumi-language-(.*)/, "$1 language host");
    if (!isLauncher || users.has(file)) origins.get(origin)?.push(label);
  }
  return [...origins]
    .filter(([, labels]) => labels.length > 0)
    .map(([origin, labels]) => `${origin}: ${labels.join(", ")}`)
    .join("; ");
}
