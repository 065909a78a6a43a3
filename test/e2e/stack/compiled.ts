import { cpSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { create } from "ts-node";
import { parseDocument } from "yaml";
import { CHECKOUT } from "../../../sandbox/paths";
import { removeOnExit } from "../../../sandbox/reaper";

const SOURCE = ["index.ts", "config", "plan", "components", "cli", "policy", ".github", "tsconfig.json"];

/** A copy of the program, compiled ahead. Compiling at each run costs more than all else that a small `up` does. */
export function compiledProgram(): string {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-program-"));
  removeOnExit(dir);
  const read = (file: string): string => readFileSync(path.join(CHECKOUT, file), "utf8");
  const write = (file: string, text: string): void => writeFileSync(path.join(dir, file), text);
  for (const entry of SOURCE) cpSync(path.join(CHECKOUT, entry), path.join(dir, entry), { recursive: true });

  const compiler = create({ transpileOnly: true, cwd: CHECKOUT });
  for (const file of readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"))) {
    const code = compiler.compile(read(file), path.join(CHECKOUT, file));
    write(file.replace(/ts$/, "js"), code.replace(/\/\/# sourceMappingURL=.*/, ""));
  }

  const project = parseDocument(read("Pulumi.yaml"));
  project.setIn(["runtime", "options", "typescript"], false);
  write("Pulumi.yaml", project.toString());
  write("package.json", JSON.stringify({ ...(JSON.parse(read("package.json")) as object), main: "index.js" }));
  symlinkSync(path.join(CHECKOUT, "node_modules"), path.join(dir, "node_modules"));
  return dir;
}
