/** Commands whose exit code is a verdict on a stack. */
import { CommanderError, type Command } from "commander";
import { describeError } from "../../operations/base/wait";
import { run } from "./project";

export const EXIT = { good: 0, bad: 1, unknown: 2 };

/** A monitor must not take a mistake in the call for a sick cluster. */
function cannotTell(error: unknown): void {
  const isShown = error instanceof CommanderError;
  if (!isShown) console.error(describeError(error));
  process.exitCode = isShown && error.exitCode === 0 ? 0 : EXIT.unknown;
}

export function runMonitor(command: Command): void {
  run(() => command.exitOverride().parseAsync().catch(cannotTell));
}
