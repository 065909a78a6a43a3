// npm run sandbox -- [--stack-file FILE] [--containers] -- CMD...
import type { Command } from "commander";
import { CONTAINERS_HELP, runCommand } from "./command";
import { runInForeground } from "./foreground";
import { userProject } from "./project";
import { type SandboxOptions, startSandbox } from "./sandbox";

async function runInSandbox(program: string, args: string[], { stackFile, containers }: SandboxOptions) {
  const sandbox = await startSandbox({ ...userProject(stackFile), containers });
  try {
    return await runInForeground(program, args, { cwd: sandbox.dir, env: sandbox.env });
  } finally {
    await sandbox.stop();
  }
}

export function define(command: Command): void {
  command
    .description("Runs a command against an empty, simulated Hetzner project, and exits as the command did.")
    .usage("[--stack-file FILE] [--containers] -- COMMAND...")
    .option("--stack-file <FILE>", "the stack file to deploy a copy of (default: Pulumi.dev.yaml)")
    .option("--containers", CONTAINERS_HELP)
    .argument("<COMMAND...>", "such as `pulumi up` or `bash`; pulumi and kubectl are on its PATH")
    .passThroughOptions()
    .showHelpAfterError()
    .action(([program = "", ...args]: string[], options: SandboxOptions) => {
      if (program === "") command.error("error: the command is empty");
      runCommand(() => runInSandbox(program, args, options));
    });
}
