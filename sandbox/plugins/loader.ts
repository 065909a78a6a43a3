// Runs a TypeScript plugin: `node loader.js CACHE_DIR ENTRY ...`. Plugins start on every pulumi command, and
// loading the compiler would triple that time, so each file is compiled once and then found by its content.
// This file is itself compiled when a sandbox starts, and so can import nothing of ours.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type TypeScript from "typescript";

const [cache = "", entry = ""] = process.argv.splice(2, 2);
const load = createRequire(entry);
const compilerVersion = (load("typescript/package.json") as { version: string }).version;
const compilerOptions = { module: "commonjs", target: "es2023", esModuleInterop: true };

function compile(file: string): string {
  const source = readFileSync(file, "utf8");
  const key = createHash("sha256").update(JSON.stringify([compilerVersion, compilerOptions, source]));
  const cached = path.join(cache, `${key.digest("hex")}.js`);
  if (existsSync(cached)) return readFileSync(cached, "utf8");

  const ts = load("typescript") as typeof TypeScript;
  const { options } = ts.convertCompilerOptionsFromJson(compilerOptions, ".");
  const { outputText } = ts.transpileModule(source, { fileName: file, compilerOptions: options });
  mkdirSync(cache, { recursive: true });
  writeFileSync(`${cached}.${process.pid}`, outputText);
  renameSync(`${cached}.${process.pid}`, cached);
  return outputText;
}

// eslint-disable-next-line @typescript-eslint/no-deprecated -- Node 20 has no other hook for CommonJS.
load.extensions[".ts"] = (module, file) => {
  (module as NodeJS.Module & { _compile(code: string, file: string): void })._compile(compile(file), file);
};
load(entry);
