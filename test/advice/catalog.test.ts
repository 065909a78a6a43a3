import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ADVICE, CATALOG } from "./catalog";

const ROOT = path.join(__dirname, "../..");
const read = (file: string): string => readFileSync(path.join(ROOT, file), "utf8");

function mentionsByFile(): Record<string, number> {
  const files = ["cli", "components", "config", "operations", "plan"].flatMap((folder) =>
    readdirSync(path.join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => path.posix.join(folder, ...file.split(path.sep))),
  );
  const count = (file: string) =>
    read(file)
      .replace(/^\s*(\/\*\*[^]*?\*\/|\/\/.*)/gm, "")
      .match(ADVICE)?.length ?? 0;
  return Object.fromEntries(files.map((file) => [file, count(file)] as const).filter(([, mentions]) => mentions > 0));
}

describe("the messages that say to run something", () => {
  it("are all in test/advice/catalog.ts, where a new one needs a test that follows it", () => {
    const listed = Object.entries(CATALOG).map(([file, { mentions }]) => [file, mentions] as const);
    expect(mentionsByFile()).to.deep.equal(Object.fromEntries(listed));
  });

  it("each have tests that exist, or a reason for having none", () => {
    for (const [file, { followedBy = {}, otherwise }] of Object.entries(CATALOG)) {
      expect(otherwise ?? Object.keys(followedBy).join(), `a test or a reason for ${file}`).to.not.equal("");
      for (const [test, titles] of Object.entries(followedBy)) {
        const all = read(`test/${test}.test.ts`)
          .match(/^\s*it\(.*/gm)
          ?.join("\n");
        for (const title of titles) expect(all?.includes(title), `${test} has a test "${title}"`).to.equal(true);
      }
    }
  });
});
