import { readdirSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { readStackFile } from "../../config/stack-file";
import { declaredBy, type Settings } from "../support/stack";

const DIR = path.join(__dirname, "../../examples");

function settingsOf(file: string): Settings {
  const all = Object.entries(readStackFile(path.join(DIR, file), "clawfleet"));
  // A copy that `pulumi new` made has its examples in its own namespace.
  return Object.fromEntries(all.map(([key, value]) => [key.replace(/^[^:]+:/, ""), value]));
}

describe("the example stack files", () => {
  let plain: string;
  before(async () => (plain = JSON.stringify(await declaredBy())));

  for (const file of readdirSync(DIR).filter((name) => name.endsWith(".yaml"))) {
    it(`render, and not as a stack without settings does: ${file}`, async () => {
      const declared = await declaredBy(settingsOf(file));
      expect(declared.map(({ name }) => name)).to.include("clawmanager-app");
      expect(JSON.stringify(declared) === plain).to.equal(false);
    });
  }
});
