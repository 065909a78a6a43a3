// Runs the user's command so that signals reach it as they would without the sandbox.
import { isatty } from "node:tty";
import { exitBySignal, onSignal } from "./command";
import { logToStderr } from "./system/log";
import { spawnOwned, type ProcessOptions } from "./system/process";
import { signalProcess } from "./system/watchdog";

/** How long the command may take to end after a signal. */
const GRACE_MS = 5000;

export async function runInForeground(command: string, args: string[], options: ProcessOptions): Promise<number> {
  // With no terminal to share, it gets its own process group and hears of a signal exactly once, from us.
  const sharesTerminal = [0, 1, 2].some((fd) => isatty(fd));
  const running = spawnOwned(command, args, { ...options, stdio: "inherit", detached: !sharesTerminal }, logToStderr);

  let ending = false;
  onSignal((signal) => {
    // The terminal has already sent these to the command, and a shell or a prompt lives on after them.
    if (sharesTerminal && (signal === "SIGINT" || signal === "SIGQUIT")) return;
    // npm repeats a signal that was sent to its whole group.
    if (ending || running.pid === undefined) return;
    ending = true;
    signalProcess(sharesTerminal ? running.pid : -running.pid, signal);
    setTimeout(() => exitBySignal(signal), GRACE_MS);
  });

  const code = await running.exited;
  await running.stop();
  return code;
}
