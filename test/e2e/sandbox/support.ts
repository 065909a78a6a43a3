import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { isolated, until } from "../../sandbox/tools/support";

/** An empty directory for each test, and settings that keep a sandbox from trying any download but packages. */
export function offline(): ReturnType<typeof isolated> {
  const inTemp = isolated();
  beforeEach(() => {
    process.env.CLAWFLEET_ENGINE ??= "source";
    process.env.LONGHORN_MANIFEST = inTemp("unused.yaml");
    writeFileSync(inTemp("Pulumi.trial.yaml"), "config: {}\n");
  });
  return inTemp;
}

/** The live processes that inherited `TMPDIR=dir`. */
function processesUnder(dir: string): string[] {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const inherited = /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, "utf8").includes(`TMPDIR=${dir}\0`);
      return inherited ? [readFileSync(`/proc/${pid}/cmdline`, "utf8")] : [];
    } catch {
      return [];
    }
  });
}

/** Starts a command as a user would, in `cwd` and in a process group of its own. */
export function launch(cwd: string, [command = "", ...args]: string[], env: NodeJS.ProcessEnv = {}) {
  const temp = path.join(cwd, "tmp");
  mkdirSync(temp, { recursive: true });
  const child = spawn(command, args, { cwd, env: { ...process.env, TMPDIR: temp, ...env }, detached: true });
  const output = { stdout: "", stderr: "" };
  child.stdout.on("data", (text: Buffer) => (output.stdout += text.toString()));
  child.stderr.on("data", (text: Buffer) => (output.stderr += text.toString()));
  return {
    pid: child.pid ?? NaN,
    type: (text: string) => child.stdin.write(text),
    ended: once(child, "close").then(([code]) => ({ code: code as number | null, ...output })),
    async printed(text: string) {
      const seen = () => (output.stdout + output.stderr).includes(text);
      // Long enough for a first run, which builds the tools.
      await until(`it prints ${text}`, () => seen() || child.exitCode !== null, 20 * 60_000);
      if (!seen()) throw new Error(`It ended without printing ${text}:\n${output.stdout}${output.stderr}`);
    },
    leftovers: () => [...processesUnder(temp), ...readdirSync(temp).filter((name) => name.startsWith("clawfleet-"))],
  };
}

export const npmRun = (script: string, ...args: string[]): string[] => [
  "npm",
  "run",
  "--silent",
  "--prefix",
  CHECKOUT,
  script,
  "--",
  ...args,
];

export const inSandbox = (...command: string[]): string[] =>
  npmRun("sandbox", "--stack-file", "Pulumi.trial.yaml", "--", ...command);
