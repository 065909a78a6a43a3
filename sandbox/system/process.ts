import { spawn, type ChildProcess, type SpawnOptions } from "node:child_process";
import { appendFileSync, closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { SandboxError } from "./log";
import { newFamily, signalProcess } from "./watchdog";

const GRACE_MS = 2000;

export interface ProcessOptions {
  /** The whole environment, as for `spawn`. Ours by default. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

export interface RunningProcess {
  /** Undefined if the command could not be started. */
  pid: number | undefined;
  /** The exit code as a shell gives it: 128+n after a signal, 127 if not found, 126 if not executable. */
  exited: Promise<number>;
  /** Sends SIGTERM, and after a short grace kills the process and all its descendants. */
  stop(): Promise<void>;
}

export interface Output {
  code: number;
  stdout: string;
  stderr: string;
}

export const signalExitCode = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];

/** Like `spawn`, but neither the process nor its descendants outlive ours. */
export function spawnOwned(
  command: string,
  args: readonly string[],
  options: SpawnOptions,
  onSpawnError: (message: string) => void,
): RunningProcess & { child: ChildProcess } {
  const family = newFamily();
  const child = spawn(command, args, { ...options, env: { ...(options.env ?? process.env), ...family.env } });
  const exited = new Promise<number>((resolve) => {
    child.once("exit", (code, signal) => resolve(signal ? signalExitCode(signal) : (code ?? 1)));
    child.once("error", (error: NodeJS.ErrnoException) => {
      const missing = error.code === "ENOENT";
      onSpawnError(`${command}: ${missing ? "command not found" : `cannot be run (${error.code ?? error.message})`}`);
      resolve(missing ? 127 : 126);
    });
  });
  const stop = async () => {
    child.kill("SIGTERM");
    const timer = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
    await exited;
    clearTimeout(timer);
    family.kill();
  };
  return { child, pid: child.pid, exited, stop };
}

/** Starts a server, with its output appended to `logFile`. It has its own session, so Ctrl-C does not reach it. */
export function startProcess(
  command: string,
  args: readonly string[],
  { env, cwd, logFile }: ProcessOptions & { logFile: string },
): RunningProcess {
  const log = openSync(logFile, "a");
  try {
    return spawnOwned(command, args, { env, cwd, detached: true, stdio: ["ignore", log, log] }, (message) =>
      appendFileSync(logFile, `${message}\n`),
    );
  } finally {
    closeSync(log);
  }
}

export interface CaptureOptions extends ProcessOptions {
  /** Aborting kills the command and its descendants at once; the result then has code 137. */
  signal?: AbortSignal;
  /** Sees both streams as they arrive. */
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
}

/** Runs a command to its end. A failure is a result, not an exception. */
export async function capture(
  command: string,
  args: readonly string[],
  { env, cwd, signal, onOutput }: CaptureOptions = {},
): Promise<Output> {
  const output = { stdout: "", stderr: "" };
  const running = spawnOwned(
    command,
    args,
    { env, cwd, detached: true, stdio: ["ignore", "pipe", "pipe"] },
    (message) => (output.stderr += `${message}\n`),
  );
  const closed = new Promise((resolve) => running.child.once("close", resolve));
  for (const stream of ["stdout", "stderr"] as const) {
    running.child[stream]?.setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
      onOutput?.(text, stream);
    });
  }

  const abort = () => {
    if (running.pid !== undefined) signalProcess(-running.pid, "SIGKILL");
  };
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  const code = await running.exited;
  signal?.removeEventListener("abort", abort);

  // Descendants that are left would hold the pipes open.
  await running.stop();
  await closed;
  return { code, ...output };
}

/** Runs a command to its end, and returns what it printed. */
export async function succeed(command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await capture(command, args);
  if (code !== 0) throw new SandboxError(`${command} ${args.join(" ")} failed: ${stderr.trim()}`);
  return stdout;
}
