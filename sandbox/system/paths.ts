import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";

/** The checkout; in the installed package, its build. */
export const CHECKOUT = path.resolve(__dirname, "../..");

/** The command that runs a module of ours: as TypeScript in a checkout, and compiled in the installed package. */
export function nodeCommand(file: string): [string, ...string[]] {
  const compiler = file.endsWith(".ts") ? ["--require", path.join(CHECKOUT, "cli/register.cjs")] : [];
  return [process.execPath, ...compiler, file];
}

/** An environment variable, with an empty one counted as unset. */
export function setting(name: string): string | undefined {
  const value = process.env[name];
  return value === "" ? undefined : value;
}

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export const findOnPath = (name: string): string | undefined =>
  (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((dir) => path.resolve(dir, name))
    .find(isExecutable);
