/** The `clawfleet` executable. Each command is a module that parses the command line and runs when it is loaded. */
import { createRequire } from "node:module";
import { Command } from "commander";
import { EXECUTABLE, useExecutable } from "../config/environment/invocation";
import { findProject } from "../config/stack-file/project";
import { suggest } from "../config/values/problems";

const load = createRequire(__filename);

const COMMANDS = new Map<string, [module: string, summary: string]>([
  ["init", ["cli/init", "write a stack file from what Hetzner has in stock"]],
  ["render", ["cli/render", "check a stack file, and print its resources"]],
  ["start", ["sandbox/start", "run `pulumi up` against a simulated Hetzner project"]],
  ["sandbox", ["sandbox/main", "run any command against a simulated Hetzner project"]],
  ["report", ["cli/report", "show what a preview means for cost, nodes and data"]],
  ["status", ["cli/status", "show a deployed stack's health"]],
  ["verify", ["cli/verify", "try a deployed stack as its users and their agents would"]],
  ["backup", ["cli/backup", "take or list backups, or write the recovery kit"]],
  ["repair", ["cli/repair", "mend the state after a killed `pulumi up`"]],
  ["pin", ["cli/pin", "write digests and checksums to a stack file"]],
  ["promote", ["cli/promote", "copy one stack's release into the file of another"]],
]);

/** The modules call themselves by their npm scripts, which a project that installs the package does not have. */
function callInHelp(name: string): void {
  const createHelp = Reflect.get(Command.prototype, "createHelp");
  Command.prototype.createHelp = function (this: Command) {
    let root = this.parent ?? this;
    while (root.parent) root = root.parent;
    root.name(name);
    return createHelp.call(this);
  };
}

function launch(name: string, module: string, args: string[]): void {
  if (module.startsWith("sandbox/")) load("../sandbox/tools/require-linux.cjs");
  useExecutable();
  callInHelp(`${EXECUTABLE} ${name}`);
  // As npm does for a script: run in the project's root, and say where the user typed their paths.
  process.env.INIT_CWD = process.cwd();
  process.chdir(findProject() ?? ".");
  process.argv.splice(2, Infinity, ...args);
  load(`../${module}`);
}

function explain(name: string | undefined): void {
  const program = new Command(EXECUTABLE)
    .description("Operates the Pulumi project in the current directory. Each command has its own --help.")
    .version((load("clawfleet/package.json") as { version: string }).version)
    .helpCommand(false);
  for (const [command, [, summary]] of COMMANDS) program.command(command).description(summary).helpOption(false);
  if (name === "help") program.help();
  if (name?.startsWith("-") === false) {
    program.error(`error: there is no command ${name}; ${suggest(name, [...COMMANDS.keys()])}`);
  }
  program.parse();
}

const typed = process.argv.slice(2);
const [name, ...args] = typed[0] === "help" && typed[1] ? [typed[1], "--help"] : typed;
const [entry] = COMMANDS.get(name ?? "") ?? [];
if (name && entry) launch(name, entry, args);
else explain(name);
