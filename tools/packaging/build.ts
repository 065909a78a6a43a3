/** Makes `dist/`: the JavaScript and data files of all that ships, and the types of the public surface. */
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import type TypeScript from "typescript";

export const ROOT = path.resolve(__dirname, "../..");
const DIST = path.join(ROOT, "dist");
const load = createRequire(__filename);

const SHIPPED = ["library.ts", "index.ts", "cli", "components", "config", "operations", "plan", "policy", "sandbox"];
const SOURCE_ONLY = /(^|[\\/])(tsconfig\.json|register\.cjs|clawfleet\.cjs)$/;

/** Relative to the checkout. */
export function shippedFiles(entries = SHIPPED): string[] {
  return entries.flatMap((entry) => {
    if (statSync(path.join(ROOT, entry)).isFile()) return SOURCE_ONLY.test(entry) ? [] : [entry];
    return shippedFiles(readdirSync(path.join(ROOT, entry)).map((name) => path.join(entry, name)));
  });
}

function emitTypes(): void {
  const ts = load("typescript") as typeof TypeScript;
  const { config } = ts.readConfigFile(path.join(ROOT, "tsconfig.json"), (file) => ts.sys.readFile(file)) as {
    config: { compilerOptions: object };
  };
  // Checking is the job of `npm run typecheck`, and would take longer than all the rest.
  const emit = { declaration: true, emitDeclarationOnly: true, noCheck: true, outDir: DIST, types: ["node"] };
  const { options } = ts.convertCompilerOptionsFromJson({ ...config.compilerOptions, ...emit }, ROOT);
  const host = ts.createCompilerHost(options);
  // An inferred type can only be written down if its parts can be imported. The package still exports none of them.
  host.readFile = (file) => {
    const text = ts.sys.readFile(file);
    return /\.(d\.[cm]?ts|json)$/.test(file) ? text : text?.replace(/^interface /gm, "export interface ");
  };
  const { diagnostics } = ts.createProgram([path.join(ROOT, "library.ts")], options, host).emit();
  if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, host));
}

export function build(): void {
  const { compile } = load("../../cli/register.cjs") as { compile: (file: string) => { code: string } };
  rmSync(DIST, { recursive: true, force: true });
  for (const file of shippedFiles()) {
    const [from, to] = [path.join(ROOT, file), path.join(DIST, file)];
    mkdirSync(path.dirname(to), { recursive: true });
    if (file.endsWith(".ts")) writeFileSync(to.replace(/ts$/, "js"), compile(from).code);
    else cpSync(from, to);
  }
  const policy = path.join(DIST, "policy/package.json");
  writeFileSync(policy, readFileSync(policy, "utf8").replace("index.ts", "index.js"));
  emitTypes();
}

if (require.main === module) build();
