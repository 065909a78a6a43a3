import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { readStackFile } from "../../../config/stack-file";
import { Misread } from "../../../config/values";
import { capture } from "../../../sandbox/system/process";
import { acquireTools } from "../../../sandbox/tools";
import { failureOf, yamlOf } from "../../support/stack-file";

const SCALARS = `8.0 7.10 7.4 010 08 00 0_1 0x1F 0X1f 0o17 0b11 -0b11 -010 1_000 _1 1e3 1E+3 +5 -0 .5 5. 1e21 1e-7 1e999
  0x 1.2.3 9007199254740993 18446744073709551615 123456789012345678901234 02:30 1,5 yes no on y True TRUE tRUE ~ Null
  2026-03-04 2026-3-4 2026-02-30 2026-03-04T06:00Z 2026-03-04T06:00:00 2026-03-04T24:00:00Z 2026-03-04t06:00:00.50Z
  2026-03-04T06:00:00+02:00 2026-03-04T06:00:00-00:30 2026-03-04T06:00:00+00:00 20260304T060000Z-manual = ::/0 a?b`;

const FILE = `shared: &shared { a: 1, b: 2 }\n${yamlOf(
  "scalars:",
  ...[...SCALARS.split(/\s+/), "2026-3-4 6:0:0", "'010'", "!!str 1.10", '!!int "3"', "a #b"].map((one) => `  - ${one}`),
  "merged: { b: 3, <<: [*shared, { a: 4, c: 5 }] }",
  "noSpace: { count:4, list: a, b }",
  "keys: { 7: a, True: b, no: c }",
  "block: |",
  "  one",
  "  two",
  "other:config:old: 010",
  "day: 2026-03-04",
)}---\n`;

const REJECTED = ["a: [::/0]", "a: [b?c]", "a: { b:[1] }", "a: .inf", "a: b\u007f", "a: *b", "a: &a [*a]", "a:b:c: 1"];

describe("our reading of a stack file, beside the real Pulumi's", () => {
  let dir: string;
  let pulumi: (...args: string[]) => ReturnType<typeof capture>;
  const file = (text: string): string => {
    writeFileSync(path.join(dir, "Pulumi.test.yaml"), text);
    return path.join(dir, "Pulumi.test.yaml");
  };

  before(async () => {
    const { engine } = await acquireTools(() => undefined);
    dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
    writeFileSync(path.join(dir, "Pulumi.yaml"), "name: clawfleet\nruntime: nodejs\n");
    const env = {
      PULUMI_HOME: dir,
      PULUMI_BACKEND_URL: `file://${dir}`,
      PULUMI_CONFIG_PASSPHRASE: "test",
      PULUMI_SKIP_UPDATE_CHECK: "true",
    };
    pulumi = (...args) => capture(engine.cli, [...args, "--non-interactive"], { cwd: dir, env });
    expect(await pulumi("stack", "init", "test")).to.include({ code: 0 });
  });
  after(() => rmSync(dir, { recursive: true }));

  it("gives the same values", async () => {
    const asRead = (value: unknown): unknown => {
      if (value instanceof Misread) return value.read;
      if (typeof value !== "object" || value === null) return value;
      if (Array.isArray(value)) return value.map(asRead);
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, asRead(inner)]));
    };
    const ours = Object.entries(readStackFile(file(FILE), "clawfleet")).map(([key, value]) => {
      const read = asRead(value);
      return [key, typeof read === "number" ? String(read) : read];
    });
    const { stdout, stderr } = await pulumi("config", "--json");
    expect(stdout, stderr).to.not.equal("");
    const theirs = Object.entries(JSON.parse(stdout) as Record<string, { value: string; objectValue?: unknown }>);
    expect(Object.fromEntries(ours)).to.deep.equal(
      Object.fromEntries(theirs.map(([key, { value, objectValue }]) => [key, objectValue ?? value])),
    );
  });

  for (const line of REJECTED) {
    it(`rejects ${JSON.stringify(line)} too`, async () => {
      expect(failureOf(() => readStackFile(file(yamlOf(line)), "clawfleet"))).to.not.equal("accepted");
      expect((await pulumi("config", "--json")).stderr).to.include("invalid YAML file");
    });
  }
});
