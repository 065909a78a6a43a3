import { Command } from "commander";
import { run } from "../../cli/shared/run";
import { ROOT } from "./build";
import { generate } from "./reference/files";
import { stackKeys } from "./reference/keys";

function reference({ check = false }: { check?: boolean }): void {
  const problems = generate(stackKeys(), ROOT, check);
  if (problems.length > 0) throw new Error(problems.join("\n"));
}

const command = new Command("npm run reference --")
  .description("Write docs/config-reference.md and stack.schema.json from the config schema.")
  .option("--check", "write nothing; fail if they are stale")
  .action(reference);
run(() => command.parseAsync());
