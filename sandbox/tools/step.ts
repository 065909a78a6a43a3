import { SandboxError, type Log } from "../system/log";
import { capture, type CaptureOptions } from "../system/process";

const REPORT_EVERY_MS = 15_000;

interface StepOptions extends CaptureOptions {
  /** Says how far the step is, given the lines that it has printed. */
  progress?: (lines: string[]) => string;
}

/** Runs a slow installer command, with a sign of life now and then. Its output is shown only if it fails. */
export async function runStep(
  title: string,
  [command, ...args]: readonly [string, ...string[]],
  log: Log,
  { progress, ...options }: StepOptions = {},
): Promise<void> {
  const started = Date.now();
  const elapsed = () => `${Math.round((Date.now() - started) / 1000)} s`;
  let output = "";
  const lines = () => output.split("\n").filter(Boolean);

  log(`${title} ...`);
  const timer = setInterval(() => log(`${title}: ${progress?.(lines()) ?? "running"}, ${elapsed()}`), REPORT_EVERY_MS);
  try {
    const { code } = await capture(command, args, { ...options, onOutput: (text) => (output += text) });
    if (code !== 0)
      throw new SandboxError([`${title} failed with exit code ${code}:`, ...lines().slice(-20)].join("\n  "));
  } finally {
    clearInterval(timer);
  }
  log(`${title}: done in ${elapsed()}`);
}
