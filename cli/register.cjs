// Lets Node run this checkout's TypeScript: `node --require ./cli/register.cjs FILE`. Stacks' state has this path.
// Every preview, plugin and command is a new process, and loading the compiler would be most of its time, as it is
// with ts-node. So each file is compiled once, and from then on found by its content.
const { createHash } = require("node:crypto");
const { mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const path = require("node:path");

const compiler = require.resolve("typescript/package.json");
const cache = path.join(compiler, "../../.cache/clawfleet");
const compilerOptions = { module: "nodenext", target: "es2023", esModuleInterop: true, sourceMap: true };
const salt = JSON.stringify([require(compiler).version, compilerOptions]);

function transpile(source, fileName) {
  const ts = require("typescript");
  const { options } = ts.convertCompilerOptionsFromJson(compilerOptions, ".");
  const result = ts.transpileModule(source, { fileName, compilerOptions: options, reportDiagnostics: true });
  const [error] = result.diagnostics;
  if (error) {
    const line = source.slice(0, error.start).split("\n").length;
    throw new SyntaxError(`${fileName}:${line}: ${ts.flattenDiagnosticMessageText(error.messageText, "\n")}`);
  }
  return { code: result.outputText.replace(/\/\/# sourceMappingURL=.*$/, ""), map: result.sourceMapText };
}

/** The JavaScript of a TypeScript file, and its source map. */
function compile(file) {
  const source = readFileSync(file, "utf8");
  const hash = createHash("sha256").update(salt).update(source).digest("hex");
  const entry = path.join(cache, `${path.basename(file)}-${hash}.json`);
  try {
    return JSON.parse(readFileSync(entry, "utf8"));
  } catch {
    const compiled = transpile(source, file);
    try {
      mkdirSync(cache, { recursive: true });
      writeFileSync(`${entry}.${process.pid}`, JSON.stringify(compiled));
      renameSync(`${entry}.${process.pid}`, entry);
    } catch {
      // A read-only checkout is only slower.
    }
    return compiled;
  }
}

const maps = new Map();
require("source-map-support").install({
  handleUncaughtExceptions: false,
  retrieveSourceMap: (file) => (maps.has(file) ? { url: file, map: maps.get(file) } : null),
});

// Node 20 has no other hook for CommonJS.
require.extensions[".ts"] = (module, file) => {
  const { code, map } = compile(file);
  maps.set(file, map);
  module._compile(code, file);
};

exports.compile = compile;
