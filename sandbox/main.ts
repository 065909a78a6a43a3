// npm run sandbox -- [options] -- CMD...
import type { Command } from "commander";
import { runCommand, withSandboxFlags, type SandboxFlags } from "./command";
import { runInForeground } from "./foreground";
import { userProject } from "./project";
import { startSandbox } from "./sandbox";

async function runInSandbox(program: string, args: string[], flags: SandboxFlags) {
  const sandbox = await startSandbox({ ...userProject(flags), containers: flags.containers });
  try {
    return await runInForeground(program, args, { cwd: sandbox.dir, env: sandbox.env });
  } finally {
    await sandbox.stop();
  }
}

export function define(command: Command): void {
  withSandboxFlags(command)
    .description("Run a command against an empty, simulated Hetzner project, and exit as the command did.")
    .usage("[options] -- COMMAND...")
    .argument("<COMMAND...>", "such as `pulumi up` or `bash`; pulumi and kubectl are on its PATH")
    .passThroughOptions()
    .action(([program = "", ...args]: string[], options: SandboxFlags) => {
      if (program === "") command.error("error: the command is empty");
      runCommand(() => runInSandbox(program, args, options));
    });
}
