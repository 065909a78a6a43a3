import type { Command } from "commander";
import { hetznerAccess } from "../../config/environment/hetzner";
import { mirrorOption, parseMirrors } from "../pin/mirrors";
import { argumentOrStack, stackOption } from "../shared/flags";
import { StackFile, stackFrom } from "../stack-file";
import { init } from "./command";
import type { Flags } from "./interview";
import { openTerminal } from "./questions";

interface Options extends Flags {
  stack?: string;
  force?: boolean;
  protect?: boolean;
  yes?: boolean;
  mirror?: string[];
}

async function main(argument: string | undefined, options: Options): Promise<void> {
  const stack = argumentOrStack(argument, options.stack) ?? "dev";
  if (/^[a-z0-9]{64}$/i.test(stack))
    throw new Error("That looks like a token; put it in HCLOUD_TOKEN, or wait to be asked.");
  const file = new StackFile(stackFrom(stack));
  const outside = { mirrors: parseMirrors(options.mirror), hetzner: hetznerAccess(() => undefined) };
  const terminal = process.stdin.isTTY && process.stdout.isTTY && !options.yes ? openTerminal() : undefined;
  try {
    await init({ say: console.log, ask: terminal?.ask }, file, { ...options, ...outside });
  } finally {
    terminal?.close();
  }
}

export function define(command: Command): void {
  command
    .description(
      "Write a stack file from what Hetzner has in stock, and show its price. The token comes from HCLOUD_TOKEN or a " +
        "prompt. In a terminal it asks for what no flag says; otherwise it takes the defaults.",
    )
    .argument("[stack]", "the stack's name (default: dev)")
    .addOption(stackOption("the same, as a flag"))
    .option("--users <count>", "how many people will use it; the cheapest fleet that holds them is proposed")
    .option("--lite-instances <count>", "Lite instances running at once (default: one for each user)")
    .option("--desktops <count>", "Pro desktops running at once (default: 0)")
    .option(
      "--workers <count>",
      "workers beside 3 control-plane servers (default: as proposed, or else 0, for one server)",
    )
    .option("--location <name>", "such as fsn1 (default: as proposed, or else the first with a type that fits)")
    .option("--server-type <type>", "of the workers, or of the one server (default: the cheapest that fits)")
    .option("--control-type <type>", "of the control plane beside workers (default: the cheapest with 4 GB)")
    .option("--domain <name>", "the public name, such as claw.example.com")
    .option("--protect", "protect the stack from being destroyed (default: on with workers, or with numbers to hold)")
    .option("--no-protect", "leave it unprotected")
    .option("--force", "replace the servers of an existing stack file")
    .option("-y, --yes", "ask nothing, even in a terminal")
    .addOption(mirrorOption)
    // Commander quotes an unknown option whole, and `--token=...` is a likely one.
    .configureOutput({ outputError: (text, write) => write(text.replace(/[a-z0-9]{64}/gi, "[secret]")) })
    .action(main);
}
