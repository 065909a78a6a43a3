import { appendFileSync, existsSync } from "node:fs";
import path from "node:path";
import { Option, type Command } from "commander";
import { findProject } from "../../config/stack-file/project";
import { userPath } from "../../config/environment/invocation";
import { stackOption } from "../shared/flags";
import { ACKNOWLEDGEMENTS, compose, EXIT } from "./compose";
import { toMarkdown, toTerminal } from "./markup";
import { acknowledgedIn } from "./risks";
import { readFile, readPreview, runPreview } from "./source";

interface Options {
  stack?: string;
  file?: string;
  format: "terminal" | "markdown";
  summary?: string;
  acknowledged?: string;
  expectNoChanges?: boolean;
}

function acknowledgements(named: string | undefined): string {
  if (named !== undefined) return readFile(userPath(named));
  const usual = path.join(findProject() ?? ".", ACKNOWLEDGEMENTS);
  return existsSync(usual) ? readFile(usual) : "";
}

async function report(flags: string[], options: Options): Promise<void> {
  const { stack, file, format, summary, expectNoChanges } = options;
  const [first] = flags;
  if (first !== undefined && (file !== undefined || !first.startsWith("-"))) {
    throw new Error(`"${first}" is not expected here; use --stack NAME [-- PULUMI FLAGS], or --file FILE alone.`);
  }
  const acknowledged = acknowledgedIn(acknowledgements(options.acknowledged));
  const preview = file === undefined ? await runPreview(stack, flags) : readPreview(userPath(file));
  const { verdict, blocks } = compose(preview, {
    acknowledged,
    file: options.acknowledged,
    expectNoChanges,
    env: process.env,
  });
  console.log(format === "markdown" ? toMarkdown(blocks) : toTerminal(blocks));
  if (summary !== undefined) appendFileSync(userPath(summary), `${toMarkdown(blocks)}\n`);
  process.exitCode = EXIT[verdict];
}

export function define(command: Command): void {
  command
    .description(
      "Show what a preview means for cost, nodes, workloads and data. Exits with 1 if the preview fails, " +
        "2 on a destructive change that is not acknowledged, and 3 on a change despite --expect-no-changes.",
    )
    .argument("[pulumi flags...]", "after --, for `pulumi preview`, such as --policy-pack policy")
    .addOption(stackOption())
    .addOption(new Option("--file <file>", "read a saved `pulumi preview --json` instead").conflicts("stack"))
    .addOption(
      new Option("--format <format>", "of what it prints").choices(["terminal", "markdown"]).default("terminal"),
    )
    .option("--summary <file>", "also append the report to this file, in Markdown")
    .option("--acknowledged <file>", `the destructive changes that are intended (default: ${ACKNOWLEDGEMENTS})`)
    .option("--expect-no-changes", "fail on any change, as a drift check does")
    .action(report);
}
