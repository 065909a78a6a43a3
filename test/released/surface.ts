/** Today's public surface, in the form of `surface.txt`. */
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Command } from "commander";
import { createProgram } from "../../cli/main";
import { STEPS } from "../../components/steps/provider";
import * as library from "../../library";
import { below, stackKeys } from "../../tools/packaging/reference/keys";
import { BACKUPS, declaredBy } from "../support/stack";

const ROOT = path.join(__dirname, "../..");

function usagesOf(command: Command, words: string): string[] {
  const flags = command.options.flatMap(({ short, long }) => [short, long].filter((flag) => flag !== undefined));
  return [
    words,
    ...command.registeredArguments.map((_, i) => `${words} ARGUMENT${i + 1}`),
    ...flags.map((flag) => `${words} ${flag}`),
    ...command.commands.flatMap((inner) => usagesOf(inner, `${words} ${inner.name()}`)),
  ];
}

/** A command gets its flags when it is asked for, so this asks for each and stops it before it runs. */
async function commands(): Promise<string[]> {
  const stop = new Error("stopped");
  const program = createProgram().hook("preSubcommand", () => Promise.reject(stop));
  const all = program.commands.filter((one) => one.name() !== "help");
  for (const command of all) {
    await program.parseAsync([command.name()], { from: "user" }).catch((error: unknown) => {
      if (error !== stop) throw error;
    });
  }
  return all.flatMap((command) => usagesOf(command, command.name()));
}

/** The outputs of a fleet with backups, and those of a stack on the user's own cluster. */
async function outputs(): Promise<string[]> {
  const names: string[] = [];
  for (const settings of [{ backups: BACKUPS }, { cluster: { kubeconfig: "{}" } }]) {
    await declaredBy(settings, {}, async (stack) => names.push(...Object.keys(await library.deploy({ stack }))));
  }
  return names;
}

/** @param paths those that the list has, since the project has many more files than are public */
export async function currentSurface(paths: string[]): Promise<Record<string, string[]>> {
  const manifest = JSON.parse(readFileSync(path.join(ROOT, "package.json"), "utf8")) as Record<string, object>;
  return {
    key: Object.entries(stackKeys()).flatMap(([name, key]) => [name, ...below(name, key).map(([dotted]) => dotted)]),
    command: await commands(),
    script: Object.keys(manifest.scripts ?? {}),
    executable: Object.keys(manifest.bin ?? {}),
    entry: Object.keys(manifest.exports ?? {}),
    export: Object.keys(library),
    output: await outputs(),
    step: Object.keys(STEPS),
    path: paths.filter((one) => existsSync(path.join(ROOT, one))),
  };
}
