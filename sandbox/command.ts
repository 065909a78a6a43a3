// What `npm start` and `npm run sandbox` have in common.
import { Option, type Command } from "commander";
import { logToStderr, SandboxError } from "./system/log";
import { signalExitCode } from "./system/process";

export interface SandboxFlags {
  stack?: string;
  stackFile?: string;
  containers?: boolean;
}

export const withSandboxFlags = (command: Command): Command =>
  command
    .option("-s, --stack <name>", "the stack whose file to deploy a copy of (default: dev)")
    .addOption(new Option("--stack-file <file>", "any stack file, in place of that").conflicts("stack"))
    .option("--containers", "run each server as a real node, with real containers; needs root")
    .showHelpAfterError();

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

type SignalHandler = (signal: NodeJS.Signals) => void;

/** Nothing in a sandbox is worth saving, and exiting kills its processes and removes its files. */
export const exitBySignal: SignalHandler = (signal) => process.exit(signalExitCode(signal));

let handler = exitBySignal;

export function onSignal(next: SignalHandler): void {
  handler = next;
}

/** Runs `main`, and exits with the code that it returns. */
export function runCommand(main: () => Promise<number>): void {
  for (const signal of SIGNALS) process.on(signal, () => handler(signal));
  // A reader that leaves early, such as `head`, is no reason for a stack trace.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => exitBySignal("SIGPIPE"));

  main().then(
    (code) => process.exit(code),
    (error: unknown) => {
      if (error instanceof SandboxError) logToStderr(error.message);
      else console.error(error);
      process.exit(1);
    },
  );
}
