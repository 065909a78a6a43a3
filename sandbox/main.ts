// npm run sandbox -- [--stack-file FILE] [--containers] -- CMD...
import { Command } from "commander";
import { CONTAINERS_HELP, runCommand } from "./command";
import { runInForeground } from "./foreground";
import { userProject } from "./project";
import { type SandboxOptions, startSandbox } from "./sandbox";

const program = new Command("npm run sandbox --")
  .description("Runs a command against an empty, simulated Hetzner project, and exits as the command did.")
  .usage("[--stack-file FILE] [--containers] -- COMMAND...")
  .option("--stack-file <FILE>", "the stack file to deploy a copy of (default: Pulumi.dev.yaml)")
  .option("--containers", CONTAINERS_HELP)
  .argument("<COMMAND...>", "such as `pulumi up` or `bash`; pulumi and kubectl are on its PATH")
  .passThroughOptions()
  .showHelpAfterError();

runCommand(async () => {
  const { stackFile, containers } = program.parse().opts<SandboxOptions>();
  const [command = "", ...args] = program.args;
  if (command === "") program.error("error: the command is empty");

  const sandbox = await startSandbox({ ...userProject(stackFile), containers });
  try {
    return await runInForeground(command, args, { cwd: sandbox.dir, env: sandbox.env });
  } finally {
    await sandbox.stop();
  }
});
