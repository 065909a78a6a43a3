import type { Command } from "commander";
import { userPath } from "../../config/environment/invocation";
import { stackOption } from "../shared/flags";
import { PASSPHRASE, showKit, writeKit } from "./kit";
import { list, type ListOptions } from "./list";
import { readDeployed } from "./stack";
import { takeBackup } from "./take";

export function define(command: Command): void {
  const stack = (): string | undefined => command.opts<{ stack?: string }>().stack;
  command
    .description("Back up the database, the volumes and etcd now, and wait until all are in the bucket.")
    .addOption(stackOption())
    .action(async () => {
      process.exitCode = (await takeBackup(await readDeployed(stack()), console.log)) ? 0 : 1;
    });

  command
    .command("list")
    .description("show what the bucket holds and how old it is; needs no cluster")
    .argument("[folder]", "another stack's folder or prefix")
    .option("--all", "every stack in the bucket (default for a stack that is not deployed)")
    .option("--json", "print JSON in place of tables")
    .action(async (folder: string | undefined, options: ListOptions) =>
      console.log(await list(folder, { ...options, stack: stack() })),
    );

  command
    .command("kit")
    .description(`write the encrypted recovery kit, under ${PASSPHRASE} or a new passphrase`)
    .argument("<file>")
    .action(async (file: string) => console.log(await writeKit(userPath(file), stack())));

  command
    .command("open-kit")
    .description(`print the secrets in a kit as JSON; needs ${PASSPHRASE}, and no stack`)
    .argument("<file>")
    .action(async (file: string) => console.log(await showKit(userPath(file))));
}
