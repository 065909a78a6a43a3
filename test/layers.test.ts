import { readdirSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";

const ROOT = path.join(__dirname, "..");
const FOLDERS = ["cli", "components", "config", "operations", "plan", "policy", "sandbox", "tools"];

/** The folders from which a file imports. */
function importedBy(file: string): string[] {
  return [...readFileSync(file, "utf8").matchAll(/\bfrom "(\.[^"]*)"/g)].map(([, request = ""]) => {
    const target = path.resolve(path.dirname(file), request);
    const isFolder = !statSync(`${target}.ts`, { throwIfNoEntry: false }) && statSync(target).isDirectory();
    return isFolder ? target : path.dirname(target);
  });
}

describe("the source tree", () => {
  it("has no two folders that import each other", () => {
    const files = FOLDERS.flatMap((folder) =>
      readdirSync(path.join(ROOT, folder), { recursive: true, encoding: "utf8" })
        .filter((name) => name.endsWith(".ts"))
        .map((name) => path.join(ROOT, folder, name)),
    );
    const edges = files.flatMap((file) =>
      importedBy(file).map((to) => [path.dirname(file), to].map((folder) => path.relative(ROOT, folder))),
    );
    const known = new Set(edges.map((edge) => edge.join(" imports ")));
    const mutual = edges.filter(([from, to]) => from !== to && known.has([to, from].join(" imports ")));
    expect(known).to.include("components/longhorn imports plan/services");
    expect([...new Set(mutual.map((edge) => edge.join(" imports ")))]).to.deep.equal([]);
  });
});
