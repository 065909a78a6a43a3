/** Commands whose exit code is a verdict on a stack, for monitoring to act on. */
import type { Command } from "commander";
import { describeError } from "../../operations/base/wait";

const EXIT = { good: 0, bad: 1, unknown: 2 };

/** Exits with 0 or 1 as `isGood` says. Any error gives 2, so that a mistake in the call is not taken for a sick stack. */
export function exitWithVerdict(command: Command, isGood: () => Promise<boolean>): void {
  command
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.unknown))
    .action(async () => {
      try {
        process.exitCode = (await isGood()) ? EXIT.good : EXIT.bad;
      } catch (error) {
        console.error(describeError(error));
        process.exitCode = EXIT.unknown;
      }
    });
}
