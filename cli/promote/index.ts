import type { Command } from "commander";
import { commandLine } from "../../config/environment/invocation";
import { describeError } from "../../operations/base/wait";
import { StackFile, stackFrom } from "../stack-file";
import { readAddOnImages, writeAddOnImages } from "../stack-file/add-on-images";
import { difference, readConfig, showChanges, writeRelease } from "../stack-file/release";
import { promoteAddOnImages } from "./add-ons";
import { inspect } from "./inspect";
import { readRecord } from "./record";
import { deployedRelease, vouchFor } from "./source";
import { checkPath, rollbackWarnings, runningIn } from "./target";

interface Options {
  imagesOnly?: boolean;
  dryRun?: boolean;
}

async function readSource(stack: string) {
  const release = deployedRelease(stack, await readRecord(stack));
  const inspected = await inspect(stack).catch((error: unknown) => {
    throw new Error(`Cannot tell whether ${stack} is healthy, which takes its secrets. ${describeError(error)}`);
  });
  return { release, addOns: inspected.addOns, warnings: vouchFor(stack, release, inspected) };
}

/** Does not insist on the target's secrets or its cluster, since a promotion may be what mends a broken stack. */
async function readTarget(stack: string) {
  const record = await readRecord(stack);
  const inspected = record?.release && (await inspect(stack).catch(() => undefined));
  const running = runningIn(record, inspected);
  if (inspected?.cluster) return { running, notes: [] };
  const note =
    running.longhorn.length > 0
      ? `The cluster of ${stack} cannot be asked (another passphrase, or no answer); its state stands for what it runs.`
      : `Nothing is deployed in ${stack} yet, so it can take any release.`;
  return { running, notes: [note] };
}

/** The first and the last line. A file can be written with no difference, since its defaults are then spelled out. */
export function describeOutcome(
  { name, stack }: Pick<StackFile, "name" | "stack">,
  what: string,
  { differs, written }: { differs: boolean; written: boolean },
): [string, string] {
  const first = differs ? `${name}, given ${what}:` : `${name} amounts to ${what} already.`;
  if (!written) return [first, "Nothing was written."];
  if (differs) return [first, `Wrote ${name}. Open a pull request with it, or run \`pulumi up --stack ${stack}\`.`];
  return [
    `${name} had the same versions as ${what}, but left some of them to defaults, which can change.`,
    `Wrote them out in ${name}. Commit it; this edit changes nothing that runs.`,
  ];
}

async function promote(from: string, to: string, { imagesOnly, dryRun }: Options): Promise<void> {
  if (from === to) throw new Error(`Both stacks are ${from}; name the source, then the target, as in \`dev staging\`.`);
  const file = StackFile.open(to);
  const old = readConfig(file).release;
  const oldAddOnImages = readAddOnImages(file);
  const source = await readSource(from);
  const { running, notes } = await readTarget(to);
  const next = imagesOnly ? { ...old, images: source.release.images } : source.release;
  const advice = imagesOnly
    ? `Those versions come from ${file.name}; mend them there.`
    : `To move the images alone, run \`${commandLine("promote", "--images-only", from, to)}\`.`;
  checkPath(to, running, next, advice);

  if (imagesOnly) writeRelease(file, { images: old.images }, { images: next.images });
  else writeRelease(file, old, next);
  const addOns = promoteAddOnImages(from, source.addOns, oldAddOnImages);
  writeAddOnImages(file, oldAddOnImages, addOns.images);
  const written = !dryRun && file.save();

  const changes = [...difference(old, next), ...showChanges(oldAddOnImages, { ...oldAddOnImages, ...addOns.images })];
  const what = `the ${imagesOnly ? "images" : "release"} of ${from}`;
  const [first, last] = describeOutcome(file, what, { differs: changes.length > 0, written });
  for (const line of [first, ...changes, ...addOns.notes, ...notes]) console.log(line);
  for (const warning of [...source.warnings, ...rollbackWarnings(running, next)]) console.error(`Warning: ${warning}`);
  console.log(last);
}

export function define(command: Command): void {
  command
    .description(
      "Copy the release that is deployed and healthy in one stack into the file of another. Deploys nothing.",
    )
    .argument("<from>", "the stack that runs the release, such as dev")
    .argument("<to>", "the stack whose file gets it, such as staging")
    .option("--images-only", "leave k3s, Longhorn and cert-manager as they are, as a rollback may have to")
    .option("--dry-run", "show the difference, and write nothing")
    .action((from: string, to: string, options: Options) => promote(stackFrom(from), stackFrom(to), options));
}
