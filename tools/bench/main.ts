// npm run bench: the figures of docs/performance.md.
import os from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { runCommand } from "../../sandbox/command";
import { logToStderr, messageOf, SandboxError } from "../../sandbox/system/log";
import { acquireTools } from "../../sandbox/tools";
import { referencePath } from "../../test/e2e/reference";
import { scaled } from "./delays";
import { LONGHORN } from "./projects";
import { SCENARIOS } from "./scenarios";

type Name = keyof typeof SCENARIOS;
const names = Object.keys(SCENARIOS) as Name[];

const atLeast = (least: number, whole: boolean) => (text: string) => {
  const value = Number(text);
  if (value >= least && (whole ? Number.isInteger(value) : Number.isFinite(value))) return value;
  throw new InvalidArgumentError(`Give a ${whole ? "whole " : ""}number of at least ${least}.`);
};

const program = new Command("npm run bench --")
  .description("Measures the program in the sandbox. A missed target is printed, and is no failure.")
  .option("--runs <N>", "how often to measure each figure", atLeast(1, true), 3)
  .addOption(new Option("--only <PART...>", "the parts to run").choices(names))
  .option("--small <SERVERS>", "the size of the small fleet", atLeast(7, true), 10)
  .option("--large <SERVERS>", "the size of the large fleet", atLeast(7, true), 100)
  .option("--workers <SERVERS>", "the size of the pool that is upgraded and rolled", atLeast(8, true), 40)
  .option("--delay-factor <X>", "multiplies every delay", atLeast(0.01, false), 1)
  .option("--no-checkpoints", "have the engine write its state only at the end, to see what that costs")
  .option("--locked-anywhere", "in the faults part, answer reads and creates with `locked` too")
  .showHelpAfterError();

runCommand(async () => {
  const options = program
    .parse()
    .opts<
      { only?: Name[]; checkpoints: boolean; lockedAnywhere?: boolean } & Record<
        "runs" | "small" | "large" | "workers" | "delayFactor",
        number
      >
    >();
  try {
    process.env.LONGHORN_MANIFEST = referencePath(LONGHORN);
  } catch (error) {
    throw new SandboxError(messageOf(error));
  }
  const { engine } = await acquireTools(logToStderr);
  const delays = scaled(options.delayFactor);
  const memory = `${(os.totalmem() / 2 ** 30).toFixed(0)} GiB`;
  console.log(
    `${os.availableParallelism()} cores (${os.cpus()[0]?.model ?? "unknown"}), ${memory}, Node ${process.version}`,
  );
  console.log(engine.description);
  console.log(`Medians of ${options.runs}. Simulated delays, in seconds: ${JSON.stringify(delays)}`);
  if (!options.checkpoints) console.log("The engine writes its state only at the end.");
  for (const name of options.only ?? names) await SCENARIOS[name]({ ...options, delays });
  return 0;
});
