/**
 * The command line, behind both the `clawfleet` executable and a checkout's npm scripts.
 * To add a command, export `define` from a new folder, and add a row here and a script to package.json.
 */
import { createRequire } from "node:module";
import { Command } from "commander";
import { BY_EXECUTABLE, commandLine, EXECUTABLE } from "../config/environment/invocation";
import { findProject } from "../config/stack-file/project";
import { refuseFlagsKeptByNpm } from "./shared/flags";
import { run } from "./shared/run";
import { showWorking } from "./shared/working";

interface CommandModule {
  /** Gives the command its description, flags and action. */
  define(command: Command): void;
}

const load = createRequire(__filename);

/** By its path, since a checkout may have another name. The build is one folder deeper. */
const MANIFEST = __filename.endsWith(".ts") ? "../package.json" : "../../package.json";

function loadOnLinux(file: string): unknown {
  load("../sandbox/tools/require-linux.cjs");
  return load(file);
}

/** Only the command that is asked for is loaded, since some need Pulumi's SDK or the Kubernetes client. */
const COMMANDS: Record<string, [summary: string, load: () => CommandModule]> = {
  init: ["write a stack file from what Hetzner has in stock", () => load("./init") as typeof import("./init")],
  render: [
    "check a stack file, and print its resources or a summary",
    () => load("./render") as typeof import("./render"),
  ],
  start: [
    "run `pulumi up` against a simulated Hetzner project",
    () => loadOnLinux("./start") as typeof import("./start"),
  ],
  sandbox: [
    "run any command against a simulated Hetzner project",
    () => loadOnLinux("../sandbox/main") as typeof import("../sandbox/main"),
  ],
  report: ["show what a preview means for cost, nodes and data", () => load("./report") as typeof import("./report")],
  status: ["show a deployed stack's health", () => load("./status") as typeof import("./status")],
  verify: ["try a deployed stack as its users and agents would", () => load("./verify") as typeof import("./verify")],
  kubeconfig: ["print an operator's kubeconfig", () => load("./kubeconfig") as typeof import("./kubeconfig")],
  backup: ["take or list backups, or write the recovery kit", () => load("./backup") as typeof import("./backup")],
  repair: ["mend the state after a killed `pulumi up`", () => load("./repair") as typeof import("./repair")],
  pin: ["write digests and checksums to a stack file", () => load("./pin") as typeof import("./pin")],
  promote: ["copy one stack's release into another's file", () => load("./promote") as typeof import("./promote")],
};

/** What a command says while it works. The others ask questions, show their own progress, or wait for nothing. */
const ACTIVITIES: Partial<Record<string, string>> = {
  report: "Previewing the stack",
  status: "Looking at the stack",
  verify: "Checking",
  kubeconfig: "Reading the stack's state",
  backup: "Backing up",
  list: "Reading the bucket",
  kit: "Writing the kit",
  repair: "Comparing the state with Hetzner",
  pin: "Asking for images and releases",
  promote: "Looking at both stacks",
};

/** Such as `npm run backup -- list [options] [folder]`. */
function commandUsage(command: Command): string {
  const words = (one: Command): string[] => (one.parent ? [...words(one.parent), one.name()] : []);
  const [name = "", ...subcommands] = words(command);
  return commandLine(name, ...subcommands, command.usage());
}

export function createProgram(): Command {
  let stopShowing: (() => void) | undefined;
  const program = new Command(EXECUTABLE)
    .description("Operates the Pulumi project in the current directory. Each command has its own --help.")
    .version((load(MANIFEST) as { version: string }).version)
    .enablePositionalOptions()
    .hook("preSubcommand", (_program, command) => COMMANDS[command.name()]?.[1]().define(command))
    .hook("preAction", (_program, command) => {
      refuseFlagsKeptByNpm(command, process.env);
      const activity = ACTIVITIES[command.name()];
      if (activity) stopShowing = showWorking(activity);
    })
    .hook("postAction", () => stopShowing?.());
  for (const [name, [summary]] of Object.entries(COMMANDS)) {
    program.addCommand(new Command(name).summary(summary).configureHelp({ commandUsage }));
  }
  // Commander's own `help` skips the hook, and would show a command without its flags.
  program.command("help [command]", { hidden: true }).action(async (name: string | undefined) => {
    if (name === undefined) program.help();
    else await program.parseAsync(name in COMMANDS ? [name, "--help"] : [name], { from: "user" });
  });
  return program;
}

export function main(): void {
  if (BY_EXECUTABLE) {
    // As npm does for a script: run in the project's root, and record where the user typed their paths.
    process.env.INIT_CWD = process.cwd();
    process.chdir(findProject() ?? ".");
  }
  run(() => createProgram().parseAsync());
}

if (require.main === module) main();
