/** Runs `pulumi up`, and shows its progress by phase on stderr. */
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { STREAMING } from "../report/source";
import { Progress } from "./progress";

type Stream = "stdout" | "stderr";

/** Runs `pulumi` with these arguments, and with `env` added to its environment. */
export type Runner = (
  args: string[],
  options: { env: NodeJS.ProcessEnv; onOutput: (text: string, stream: Stream) => void },
) => Promise<{ code: number }>;

/** Empties the file, and gives a function that adds a line to it at once, so that a killed run leaves its log. */
export function logTo(file: string): (line: string) => void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, "");
  return (line) => appendFileSync(file, `${line}\n`);
}

/** @param log gets every step and message, and no input or output of any resource */
export async function upWithProgress(run: Runner, flags: string[], log: (line: string) => void) {
  const progress = new Progress({ say: console.error, log }, process.env);
  const rest = { stdout: "", stderr: "" };
  const onOutput = (text: string, stream: Stream): void => {
    const lines = (rest[stream] + text).split("\n");
    rest[stream] = lines.pop() ?? "";
    for (const line of lines) progress.read(line);
  };
  const timer = setInterval(() => progress.tick(), 1000);
  const args = ["up", "--yes", "--json", "--non-interactive", "--color", "never", ...flags];
  const { code } = await run(args, { env: STREAMING, onOutput }).finally(() => clearInterval(timer));
  for (const line of Object.values(rest)) progress.read(line);
  progress.end(code);
  return { code, isFirst: progress.isFirst };
}
