/** `pulumi up` for a workflow: progress by phase, and then the address, the login, the cost and what to do next. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { Command } from "commander";
import { logTo, upWithProgress, type Runner } from "../../cli/progress";
import { describeEnding, endingOutputs } from "../../cli/progress/ending";
import { stackOption } from "../../cli/shared/flags";
import { parseOutputs } from "../../cli/shared/outputs";
import { pulumi } from "../../cli/shared/pulumi";
import { run } from "../../cli/shared/run";

const runPulumi: Runner = async (args, { env, onOutput }) => {
  // In a process group of its own it hears of each signal once, from us. The first lets its running steps end.
  const child = spawn("pulumi", args, { env: { ...process.env, ...env }, detached: true, stdio: "pipe" });
  child.stdin.end();
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill("SIGINT"));
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => onOutput(text, stream));
  }
  const [code] = (await once(child, "close")) as [number | null];
  return { code: code ?? 1 };
};

async function deploy(flags: string[], { stack, log, summary }: { stack: string; log: string; summary?: string }) {
  const { code, isFirst } = await upWithProgress(runPulumi, ["--stack", stack, ...flags], logTo(log));
  process.exitCode = code;
  if (code !== 0) return;
  // Without --show-secrets, so that none can reach the workflow's log.
  const outputs = parseOutputs(endingOutputs, await pulumi(stack, ["stack", "output", "--json"]));
  const ending = describeEnding(stack, outputs, isFirst);
  console.log(`\n${ending}`);
  if (summary) appendFileSync(summary, `${ending.replace(/^/gm, "    ")}\n`);
}

const command = new Command("deploy")
  .addOption(stackOption("the stack to deploy").makeOptionMandatory())
  .requiredOption("--log <file>", "where to write every step and message")
  .option("--summary <file>", "also append the ending to this file, in Markdown")
  .argument("[pulumi flags...]", "after --, for `pulumi up`")
  .action(deploy);
run(() => command.parseAsync());
