import { readFileSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { z } from "zod";

/** The project's name, which is the namespace of its config keys and which `pulumi new` changes. */
export function projectName(): string {
  const text = readFileSync(path.join(__dirname, "..", "Pulumi.yaml"), "utf8");
  return z.object({ name: z.string() }).parse(parse(text)).name;
}

/** npm runs scripts in the project's root, wherever the user typed the path. */
export const userPath = (file: string): string => path.resolve(process.env.INIT_CWD ?? ".", file);

/** Runs a command, and shows a failure as its message alone. */
export function run(main: () => Promise<unknown>): void {
  main().catch((error: unknown) => {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  });
}
