// npm run sandbox -- [--stack-file FILE] -- CMD...
import { Command } from "commander";
import { runCommand } from "./command";
import { runInForeground } from "./foreground";
import { userProject } from "./project";
import { startSandbox } from "./sandbox";

const program = new Command("npm run sandbox --")
  .description("Runs a command against an empty, simulated Hetzner project, and exits as the command did.")
  .usage("[--stack-file FILE] -- COMMAND...")
  .option("--stack-file <FILE>", "the stack file to deploy a copy of (default: Pulumi.dev.yaml)")
  .argument("<COMMAND...>", "such as `pulumi up` or `bash`; pulumi and kubectl are on its PATH")
  .passThroughOptions()
  .showHelpAfterError();

runCommand(async () => {
  const { stackFile } = program.parse().opts<{ stackFile?: string }>();
  const [command = "", ...args] = program.args;
  if (command === "") program.error("error: the command is empty");

  const sandbox = await startSandbox(userProject(stackFile));
  try {
    return await runInForeground(command, args, { cwd: sandbox.dir, env: sandbox.env });
  } finally {
    await sandbox.stop();
  }
});
