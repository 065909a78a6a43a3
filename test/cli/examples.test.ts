import { readdirSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { readStackFile } from "../../config/stack-file";
import { declaredBy, type Settings } from "../support/stack";

const DIR = path.join(__dirname, "../../examples");

function settingsOf(file: string): Settings {
  const all = Object.entries(readStackFile(path.join(DIR, file), "clawfleet"));
  return Object.fromEntries(all.map(([key, value]) => [key.replace("clawfleet:", ""), value]));
}

describe("the example stack files", () => {
  let plain: string;
  before(async () => (plain = JSON.stringify(await declaredBy())));

  for (const file of readdirSync(DIR)) {
    it(`render, and not as a stack without settings does: ${file}`, async () => {
      const declared = await declaredBy(settingsOf(file));
      expect(declared.map(({ name }) => name)).to.include("clawmanager-app");
      expect(JSON.stringify(declared) === plain).to.equal(false);
    });
  }
});
