import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";

describe("running TypeScript from the cache", () => {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
  const [load, file] = [createRequire(__filename), path.join(dir, "sample.ts")];
  after(() => rmSync(dir, { recursive: true }));

  function run(source: string): unknown {
    writeFileSync(file, source);
    Reflect.deleteProperty(load.cache, load.resolve(file));
    return load(file);
  }

  it("sees every edit", () => {
    expect([1, 2, 1].map((n) => run(`export = ${n} as number;`))).to.deep.equal([1, 2, 1]);
  });

  it("gives the source's line in stack traces and syntax errors", () => {
    expect(run("type A = 1;\n\ntype B = 2;\n\nexport = new Error().stack;")).to.include("sample.ts:5:");
    expect(() => run("const a = 1;\nconst b = ;")).to.throw(SyntaxError, "sample.ts:2");
  });
});
