/** The text of the project's code, against which the manual is checked. */
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { ROOT } from "./page";

/** Recordings keep the links of their release, and the tests of this folder have wrong ones on purpose. */
const LEFT_OUT = /^(\.git|node_modules|dist|docs|package-lock\.json|test\/docs|test\/e2e\/upgrade\/recordings)$/;
const TEXT = /\.(ts|cjs|mjs|json|ya?ml|sh|py|go)$/;

/** By path from the project's root. */
export function readSource(folder = ""): [file: string, text: string][] {
  return readdirSync(path.join(ROOT, folder), { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const file = path.posix.join(folder, entry.name);
    if (LEFT_OUT.test(file)) return [];
    if (entry.isDirectory()) return readSource(file);
    return entry.isFile() && TEXT.test(file) ? [[file, readFileSync(path.join(ROOT, file), "utf8")]] : [];
  });
}
