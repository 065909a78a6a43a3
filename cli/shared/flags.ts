/** The flags that commands share. */
import { Option, type Command } from "commander";

export const stackOption = (description = "the stack (default: the selected one)"): Option =>
  new Option("-s, --stack <name>", description);

/** For a command whose argument names the stack too. */
export function argumentOrStack(argument: string | undefined, stack: string | undefined): string | undefined {
  if (argument === undefined || stack === undefined || argument === stack) return argument ?? stack;
  throw new Error("The argument and --stack name different stacks; keep one.");
}

/** npm itself is often run with these, and without them a command only asks or refuses. */
const ALSO_NPMS = ["--yes", "--force"];

/**
 * npm keeps the flags that come before `--`, and tells a script of them only in its environment. So
 * `npm run repair --dry-run` would really repair, and `--stack=prod` would leave the selected stack to be acted on.
 */
export function refuseFlagsKeptByNpm(command: Command, env: NodeJS.ProcessEnv): void {
  const chain = (one: Command): Command[] => (one.parent ? [...chain(one.parent), one] : []);
  const commands = chain(command);
  if (env.npm_lifecycle_event !== commands[0]?.name()) return;
  const kept = commands.flatMap((one) =>
    one.options.flatMap((option) => {
      const flag = option.long ?? "";
      const isKept = `npm_config_${flag.slice(2).replaceAll("-", "_")}` in env && !ALSO_NPMS.includes(flag);
      return isKept && one.getOptionValueSource(option.attributeName()) !== "cli" ? [flag] : [];
    }),
  );
  if (kept.length > 0) command.error(`error: npm has kept ${kept.join(" and ")} for itself; put -- before the flags.`);
}
