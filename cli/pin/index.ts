import { Option, type Command } from "commander";
import { argumentOrStack, stackOption } from "../shared/flags";
import { StackFile, stackFrom } from "../stack-file";
import { readAddOnImages } from "../stack-file/add-on-images";
import { readConfig } from "../stack-file/release";
import { check, pin } from "./commands";
import { mirrorOption, parseMirrors } from "./mirrors";
import { newer } from "./newer";
import { architecturesOf } from "./resolve";

interface Options {
  stack?: string;
  check?: boolean;
  update?: boolean;
  newer?: boolean;
  mirror?: string[];
}

async function main(stack: string, options: Options): Promise<string[]> {
  const mirrors = parseMirrors(options.mirror);
  const file = StackFile.open(stackFrom(stack));
  if (options.newer) {
    const { lines, isComplete } = await newer(file, mirrors);
    if (!isComplete) process.exitCode = 1;
    return lines;
  }
  if (!options.check) return pin(file, { mirrors, update: options.update });
  const config = readConfig(file);
  return check(file.stack, config.release, {
    mirrors,
    architectures: architecturesOf(config),
    addOnImages: readAddOnImages(file),
  });
}

export function define(command: Command): void {
  command
    .description("Write the digest of every image, and the checksums of k3s and Longhorn, to a stack's file.")
    .argument("[stack]", "a stack with a file in this project, such as dev, which is the default for --newer")
    .addOption(stackOption("the same, as a flag"))
    .option("--check", "write nothing; fail unless every image can be pulled and the k3s release is there")
    .addOption(new Option("--update", "follow tags that have moved since they were pinned").conflicts("check"))
    .addOption(
      new Option("--newer", "write nothing; list newer versions, and the order to take them in").conflicts([
        "check",
        "update",
      ]),
    )
    .addOption(mirrorOption)
    .action(async (argument: string | undefined, options: Options) => {
      const stack = argumentOrStack(argument, options.stack);
      if (stack === undefined && !options.newer) command.error("error: missing required argument 'stack'");
      console.log((await main(stack ?? "dev", options)).join("\n"));
    });
}
