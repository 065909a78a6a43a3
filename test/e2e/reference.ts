import { existsSync } from "node:fs";
import path from "node:path";

const root = process.env.CLAWFLEET_REFERENCE ?? path.join(__dirname, "../../../shared/reference");

/** A file of upstream reference data, which the project does not contain. See docs/testing.md. */
export function referencePath(...parts: string[]): string {
  const file = path.resolve(root, ...parts);
  if (!existsSync(file)) throw new Error(`${file} is missing; point CLAWFLEET_REFERENCE at the reference data`);
  return file;
}
