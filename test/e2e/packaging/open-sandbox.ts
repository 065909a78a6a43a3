/** A sandbox that the installed package has started, and in which the test runs commands one by one. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { capture, type Output } from "../../../sandbox/system/process";
import { scratchDirectory, until } from "../services/support/servers";

export interface OpenSandbox {
  run(command: string, ...args: string[]): Promise<Output>;
  /** Runs a command that must succeed, and returns its standard output. */
  succeed(command: string, ...args: string[]): Promise<string>;
  close(): Promise<void>;
}

/** Hands the test its environment, and keeps the sandbox up until told. */
const HOLD = 'env -0 >"$1/new" && mv "$1/new" "$1/env" && until [ -e "$1/done" ]; do sleep 0.2; done';

export async function openSandbox(project: string): Promise<OpenSandbox> {
  const dir = scratchDirectory();
  const args = ["--no", "--", "clawfleet", "sandbox", "--", "sh", "-c", HOLD, "hold", dir];
  let ended: Output | undefined;
  const held = capture("npx", args, { cwd: project }).then((output) => (ended = output));
  await until("the sandbox was up", () => {
    if (ended) throw new Error(`The sandbox ended: ${ended.stderr}`);
    return existsSync(path.join(dir, "env"));
  });
  const variables = readFileSync(path.join(dir, "env"), "utf8").split("\0").filter(Boolean);
  const env = Object.fromEntries(variables.map((line) => line.split(/=([^]*)/, 2) as [string, string]));
  const run: OpenSandbox["run"] = (command, ...rest) =>
    capture(command, rest, { cwd: env.PWD, env: { ...env, PULUMI_SKIP_CHECKPOINTS: "true" } });
  return {
    run,
    async succeed(command, ...rest) {
      const { code, stdout, stderr } = await run(command, ...rest);
      expect(code, `${command} ${rest.join(" ")}\n${stdout.slice(-3000)}${stderr.slice(-3000)}`).to.equal(0);
      return stdout;
    },
    async close() {
      writeFileSync(path.join(dir, "done"), "");
      const { code, stderr } = await held;
      expect(code, stderr).to.equal(0);
    },
  };
}
