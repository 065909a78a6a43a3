import path from "node:path";
import type { Command } from "commander";
import { userPath } from "../../config/environment/invocation";
import { userKeys } from "../../config/namespaces";
import { noticesAlone, openStackFile, stackName } from "../../config/stack-file";
import { declaredKeys, projectName, requireStackFile } from "../../config/stack-file/project";
import { stackOption } from "../shared/flags";
import { declare, NO_MANIFEST, OFFLINE, type StackInput } from "./declare";
import { summarise } from "./summary";

function open(file: string): { input: StackInput; notices: string[] } {
  const project = projectName();
  const contents = openStackFile(userPath(file), project);
  const notices = [...noticesAlone(file, contents)];
  const theirs = userKeys();
  const shared = Object.keys(declaredKeys())
    .filter((key) => !theirs.includes(key))
    .join(", ");
  if (shared) notices.push(`Pulumi.yaml sets ${shared} for every stack. This command reads only ${file}.`);
  // The token is never sent anywhere.
  const config = { ...contents.config, "hcloud:token": "0".repeat(64) };
  return { input: { project, stack: stackName(file), config }, notices };
}

const printWarning = (text: string): void => console.error(`Warning: ${text}`);

async function printResources(file: string): Promise<void> {
  const { input, notices } = open(file);
  notices.forEach(printWarning);
  console.log(JSON.stringify((await declare(input, OFFLINE, printWarning)).declared, null, 2));
}

async function printSummary(file: string): Promise<void> {
  const { input, notices: warnings } = open(file);
  const lookups = { ...OFFLINE, fetchManifest: () => Promise.resolve(NO_MANIFEST) };
  try {
    const { loaded } = await declare(input, lookups, (text) => warnings.push(text));
    console.log(summarise(path.basename(file), loaded, warnings));
  } catch (error) {
    warnings.forEach(printWarning);
    throw error;
  }
}

export function define(command: Command): void {
  command
    .description(
      "Check a stack file and print every resource as JSON, or a summary, with no engine, account or network.",
    )
    .argument("[file]", "a stack file, such as Pulumi.dev.yaml")
    .addOption(stackOption("the stack whose file to read, in place of a file"))
    .option("--summary", "print its servers, room, cost and problems on one screen")
    .action((given: string | undefined, { stack, summary }: { stack?: string; summary?: boolean }) => {
      if ((given === undefined) === (stack === undefined)) command.error("error: name either a file or --stack");
      return (summary ? printSummary : printResources)(given ?? requireStackFile(stack ?? ""));
    });
}
