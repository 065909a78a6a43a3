/** Takes a throw-away stack through its whole life, and destroys it. See docs/what-has-run.md#make-a-first-real-run. */
import { randomBytes } from "node:crypto";
import { Argument, Command } from "commander";
import { onInterruption } from "../../cli/shared/interruption";
import { run } from "../../cli/shared/run";
import { firstRun, sayCost, tearDown, type Fleet } from "./first-run/steps";
import { openThrowAway } from "./first-run/throw-away";

const ACTIONS = { cost: sayCost, run: firstRun, destroy: tearDown };

async function act(action: keyof typeof ACTIONS, { id, ...fleet }: Fleet & { id?: string }): Promise<void> {
  if (action === "destroy" && !id) throw new Error("Name the run to destroy with --id; its log begins with that id.");
  const stack = await openThrowAway(id?.trim() ?? randomBytes(4).toString("hex"), process.env);
  const signal = onInterruption("Interrupted. Destroying what was made ...");
  process.exitCode = (await ACTIONS[action](stack, fleet, signal)) ? 0 : 1;
}

const command = new Command("npm run first-run --")
  .description("Deploy a throw-away stack, verify, grow, roll, back up and restore it, and destroy it.")
  .addArgument(
    new Argument("[action]", "say the cost, make the run, or destroy what a run has left")
      .choices(Object.keys(ACTIONS))
      .default("cost"),
  )
  .option("--id <id>", "names the stack and its folder in the bucket (default: a random one)")
  .option("--server-type <type>", "of every server", "cpx32")
  .option("--location <location>", "of every server", "hel1")
  .action(act);
run(() => command.parseAsync());
