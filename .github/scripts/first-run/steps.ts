/** The order of the first run, and what each failure leads to. */
import { z } from "zod";
import type { Cost } from "../../../cli/report/outputs";
import { fromJson } from "../../../config/values";
import { describeError } from "../../../operations/base/wait";

/** Hetzner bills each hour that has begun, and reaches the monthly price after about 26 days. */
const HOURS_IN_A_PRICE = 26 * 24;
/** The workflow's two time limits together. */
export const LONGEST_HOURS = 5;

export interface Fleet {
  serverType: string;
  location: string;
}

/** A stack that is made for one run, with its state and its backups in one folder of a bucket. */
export interface ThrowAway {
  id: string;
  folder: string;
  say(text: string): void;
  /** Makes the stack, with nothing deployed. */
  create(): Promise<void>;
  /** Gets ready to work on the stack that some process has made. False if the bucket has none. */
  find(): Promise<boolean>;
  /** By paths, as `pulumi config set --path` takes them. */
  configure(settings: Record<string, string | number | boolean>): Promise<void>;
  /** Writes the recovery kit, and names it as the source of a restore. */
  restoreFromKit(): Promise<void>;
  /** By a preview. */
  monthlyCost(): Promise<Cost>;
  /** Runs `pulumi` or one of our commands on the stack. */
  run(command: string[], signal?: AbortSignal): Promise<{ code: number; stdout: string }>;
  /** Puts the run's id in the database and on the shared volume. */
  leaveMarks(signal: AbortSignal): Promise<void>;
  /** Rejects unless both are there. */
  findMarks(signal: AbortSignal): Promise<void>;
  leftAtHetzner(): Promise<string[]>;
  /** Deletes the folder, and so the state. */
  forget(): Promise<void>;
}

const UP = ["pulumi", "up", "--yes", "--skip-preview", "--suppress-outputs"];
const DESTROY = ["pulumi", "destroy", "--yes", "--skip-preview", "--suppress-outputs"];
const report = z.object({ checks: z.array(z.object({ name: z.string(), result: z.string() })).min(1) });

async function must(stack: ThrowAway, command: string[], signal?: AbortSignal): Promise<void> {
  const { code } = await stack.run(command, signal);
  if (code !== 0) throw new Error(`\`${command.slice(0, 2).join(" ")}\` ended with ${code}`);
}

/** It leaves the config at one server. */
async function quote(stack: ThrowAway, { serverType, location }: Fleet): Promise<void> {
  await stack.create();
  const pool = (key: string) => ({ [`${key}.serverType`]: serverType, [`${key}.locations[0]`]: location });
  const settings = { ...pool("controlPlane"), ...pool("nodePools.workers"), "storage.encrypted": true };
  // The most that exists at once: in the roll, the new worker joins before the old one leaves.
  await stack.configure({ ...settings, "nodePools.workers.count": 2 });
  const { total, currency, items } = await stack.monthlyCost();
  const price = (hours: number) =>
    `${(Math.ceil((total * hours * 100) / HOURS_IN_A_PRICE) / 100).toFixed(2)} ${currency}`;
  stack.say(
    [
      "At its largest, the stack has:",
      "",
      ...items.map(({ item, quantity }) => `- ${quantity} x ${item}`),
      "",
      // The restored stack begins an hour of its own.
      `That costs about ${price(1)} an hour, and about ${price(LONGEST_HOURS + 1)} if the run takes ${LONGEST_HOURS} hours. ` +
        `If it were never destroyed, it would cost ${total.toFixed(2)} ${currency} a month. ` +
        "These prices leave out VAT and the bucket.",
    ].join("\n"),
  );
  await stack.configure({ "nodePools.workers.count": 0 });
}

/** A failure is noted and the run goes on, since the later steps still have something to show. */
async function verify(stack: ThrowAway, signal: AbortSignal, mayBeUnchecked?: RegExp): Promise<string | undefined> {
  const { code, stdout } = await stack.run(["verify", "--json"], signal);
  const checks = report.safeParse(fromJson(stdout)).data?.checks;
  if (!checks) return `\`verify\` ended with ${code}, and no report`;
  const wrong = checks.filter(
    ({ name, result }) => result !== "passed" && !(result === "unchecked" && mayBeUnchecked?.test(name)),
  );
  return wrong.length > 0 ? wrong.map(({ name, result }) => `"${name}" is ${result}`).join(", ") : undefined;
}

/** A step rejects if the run cannot go on, and returns a problem if it can. */
type Step = () => Promise<unknown>;

function stepsOf(stack: ThrowAway, fleet: Fleet, signal: AbortSignal): Record<string, Step> {
  const up = async (settings: Parameters<ThrowAway["configure"]>[0] = {}) => {
    await stack.configure(settings);
    await must(stack, UP, signal);
    await must(stack, ["status", "--wait", "600"], signal);
  };
  return {
    "Say the cost": () => quote(stack, fleet),
    "Deploy one server": () => up(),
    Verify: () => verify(stack, signal, / from two nodes$/),
    "Write data": () => stack.leaveMarks(signal),
    "Grow to two servers": () => up({ "nodePools.workers.count": 1, "storage.replicas": 2 }),
    "Roll the worker": () => up({ "nodePools.workers.generation": 2 }),
    "Back up": () => must(stack, ["backup"], signal),
    Restore: async () => {
      await stack.restoreFromKit();
      await must(stack, DESTROY, signal);
      await up();
    },
    "Find the data again": () => stack.findMarks(signal),
    "Verify again": () => verify(stack, signal),
  };
}

async function takeSteps(stack: ThrowAway, steps: Record<string, Step>, signal: AbortSignal): Promise<boolean> {
  let allPassed = true;
  for (const [name, step] of Object.entries(steps)) {
    const started = Date.now();
    const end = (outcome: string) => stack.say(`${name} (${Math.round((Date.now() - started) / 1000)} s): ${outcome}`);
    try {
      signal.throwIfAborted();
      const problem = await step();
      if (typeof problem === "string") allPassed = false;
      end(typeof problem === "string" ? `FAILED: ${problem}.` : "passed.");
    } catch (error) {
      end(signal.aborted ? "interrupted." : `FAILED, and no later step was tried: ${describeError(error)}`);
      return false;
    }
  }
  return allPassed;
}

async function destroy(stack: ThrowAway): Promise<void> {
  for (let tries = 1; ; tries++) {
    // A killed Pulumi leaves its lock, and creates that the state does not know. If these fail, destroy says why.
    await stack.run(["pulumi", "cancel", "--yes"]);
    await stack.run(["repair"]);
    if (tries === 2) return must(stack, DESTROY);
    if ((await stack.run(DESTROY)).code === 0) return;
  }
}

/** Safe to repeat, also on another machine. The state is deleted only once Hetzner has nothing left. */
export async function tearDown(stack: ThrowAway): Promise<boolean> {
  const attempt = (work: () => Promise<unknown>) => work().then(() => undefined, describeError);
  const failure = await attempt(async () => (await stack.find()) && destroy(stack));
  const left = await stack.leftAtHetzner().catch((error: unknown) => [`unknown (${describeError(error)})`]);
  const again = `Run the workflow with the action "destroy" and the id ${stack.id}.`;
  if (failure !== undefined || left.length > 0) {
    stack.say(`Destroy: FAILED${failure ? `: ${failure}` : "."}`);
    stack.say(`Left at Hetzner, where it is billed: ${left.join(", ") || "nothing"}.`);
    stack.say(`The state and the backups stay in the bucket's folder ${stack.folder}. ${again}`);
    return false;
  }
  const kept = await attempt(() => stack.forget());
  if (kept === undefined) stack.say(`Destroy: the run ${stack.id} has nothing left at Hetzner or in the bucket.`);
  else stack.say(`Destroy: nothing is left at Hetzner, but ${stack.folder} is in the bucket: ${kept} ${again}`);
  return kept === undefined;
}

async function andTearDown(stack: ThrowAway, steps: Record<string, Step>, signal: AbortSignal): Promise<boolean> {
  // What has this id already is another run's, and may be in use.
  if (await stack.find())
    throw new Error(`There is a run with the id ${stack.id} already; destroy it, or use another.`);
  stack.say(`This run has the id ${stack.id}. Its state is in the bucket's folder ${stack.folder}.`);
  const passed = await takeSteps(stack, steps, signal).catch(() => false);
  return (await tearDown(stack)) && passed;
}

export const firstRun = (stack: ThrowAway, fleet: Fleet, signal: AbortSignal): Promise<boolean> =>
  andTearDown(stack, stepsOf(stack, fleet, signal), signal);

/** Makes nothing at Hetzner. */
export const sayCost = (stack: ThrowAway, fleet: Fleet, signal: AbortSignal): Promise<boolean> =>
  andTearDown(stack, { "Say the cost": () => quote(stack, fleet) }, signal);
