import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { jsonSchema } from "./json-schema";
import { undescribed, type Key } from "./keys";
import { page } from "./page";

/** Writes the generated files below `root`, or with `check` only compares them. Returns what is wrong. */
export function generate(keys: Record<string, Key>, root: string, check: boolean): string[] {
  const problems = undescribed(keys).map((key) => `${key} has no description; add .describe("...") in config/.`);
  const files = {
    "docs/config-reference.md": page(keys),
    "stack.schema.json": `${JSON.stringify(jsonSchema(keys), null, 2)}\n`,
  };
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(root, name);
    if (!check) writeFileSync(file, text);
    else if (!existsSync(file) || readFileSync(file, "utf8") !== text) {
      problems.push(`${name} is stale; run \`npm run reference\`.`);
    }
  }
  return problems;
}
