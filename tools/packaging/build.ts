/** Makes `dist/`: the JavaScript and data files of all that ships, and the types of the public surface. */
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import policyPackage from "../../policy/package.json";

export const ROOT = path.resolve(__dirname, "../..");
const DIST = path.join(ROOT, "dist");
const load = createRequire(__filename);

const SHIPPED = ["library.ts", "index.ts", "cli", "components", "config", "operations", "plan", "policy", "sandbox"];
const SOURCE_ONLY = /(^|[\\/])(tsconfig\.json|register\.cjs|clawfleet\.cjs)$/;

/** The source files that go into the package, relative to the checkout. */
export function shippedFiles(entries = SHIPPED): string[] {
  return entries.flatMap((entry) => {
    if (statSync(path.join(ROOT, entry)).isFile()) return SOURCE_ONLY.test(entry) ? [] : [entry];
    return shippedFiles(readdirSync(path.join(ROOT, entry)).map((name) => path.join(entry, name)));
  });
}

export function build(): void {
  // The compiler that a checkout runs with, so that the package has the very same JavaScript.
  const { compile } = load("../../cli/register.cjs") as { compile: (file: string) => { code: string } };
  rmSync(DIST, { recursive: true, force: true });
  for (const file of shippedFiles()) {
    const [from, to] = [path.join(ROOT, file), path.join(DIST, file)];
    mkdirSync(path.dirname(to), { recursive: true });
    if (file.endsWith(".ts")) writeFileSync(to.replace(/ts$/, "js"), compile(from).code);
    else cpSync(from, to);
  }
  writeFileSync(
    path.join(DIST, "policy/package.json"),
    JSON.stringify({ ...policyPackage, main: "index.js" }, null, 2),
  );
  const tsc = [load.resolve("typescript/bin/tsc"), "-p", path.join(__dirname, "tsconfig.types.json")];
  execFileSync(process.execPath, tsc, { stdio: "inherit" });
}

if (require.main === module) build();
