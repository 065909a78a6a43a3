import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import Ajv, { type ValidateFunction } from "ajv";
import { expect } from "chai";
import { parse } from "yaml";
import { defaulted, dictionary, flag, integer, section } from "../../../config/values";
import { memory } from "../../../config/values/quantities";
import { ROOT } from "../../../tools/packaging/build";
import { generate } from "../../../tools/packaging/reference/files";
import { jsonSchema } from "../../../tools/packaging/reference/json-schema";
import { keysOf, stackKeys } from "../../../tools/packaging/reference/keys";
import { FIXTURES } from "../../support/fixtures";
import { configOf } from "../../support/stack";

describe("the JSON Schema of stack files", () => {
  let validate: ValidateFunction;
  before(() => (validate = new Ajv({ code: { optimize: false }, inlineRefs: false }).compile(jsonSchema(stackKeys()))));
  const accepts = (config: string): boolean => validate(parse(`config: { ${config} }`));

  it("accepts the tests' stack files and every example", () => {
    const within = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir).map((name) => `${dir}/${name}`) : []);
    const stacks = within(FIXTURES).filter((file) => /\/Pulumi\.[^/]+\.yaml$/.test(file));
    expect(stacks).not.to.have.length(0);
    for (const file of [...stacks, ...within(path.join(ROOT, "examples")).filter((name) => name.endsWith(".yaml"))]) {
      const valid = validate(parse(readFileSync(file, "utf8"), { merge: true }));
      expect(valid, `${file}: ${JSON.stringify(validate.errors?.slice(0, 3))}`).to.equal(true);
    }
  });

  it("accepts encrypted values at any depth, and providers' keys", () => {
    expect(accepts("hcloud:token: { secure: v1:a }, hcloud:pollInterval: 1s")).to.equal(true);
    expect(accepts("clawfleet:secrets: { jwt-secret: { secure: v1:a } }, tls: { secure: v1:b }")).to.equal(true);
    expect(accepts("clawfleet:access: { webCidrs: [{ secure: v1:a }] }")).to.equal(true);
  });

  it("accepts the loose spellings that the program does", () => {
    const settings = {
      controlPlane: { count: "3", locations: "FSN1", schedulable: "yes", labels: null },
      nodePools: { db: { locations: "fsn1, nbg1", taints: [{ key: "db", effect: "NoSchedule" }] }, spare: null },
      access: '{"webCidrs": "203.0.113.7"}',
      protect: 1,
    };
    expect(configOf(settings).controlPlane.count).to.equal(3);
    expect(validate({ config: settings })).to.equal(true);
  });

  it("accepts labels as a list, and no other map", () => {
    expect(accepts("controlPlane: { labels: [tier=gold, { key: rack, value: 7 }] }")).to.equal(true);
    expect(accepts("nodePools: [{ count: 1 }]")).to.equal(false);
  });

  for (const config of [
    "clawfleet:controlPlan: {}",
    "controlPlan: {}",
    "clawfleet:controlPlane: { cont: 3 }",
    "acme:nodePools: { workers: { servertype: cpx32 } }",
    "clawfleet:controlPlane: { count: 9 }",
    "clawfleet:controlPlane: { locations: [fsn2] }",
    "clawfleet:protect: maybe",
    "clawfleet:dns: { ttl: 300 }",
  ]) {
    it(`refuses ${config}`, () => expect(accepts(config)).to.equal(false));
  }
});

describe("npm run reference", () => {
  const root = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
  mkdirSync(path.join(root, "docs"));
  after(() => rmSync(root, { recursive: true }));
  const keys = (mib: number) =>
    keysOf({ cache: defaulted({ size: memory.default(mib).describe("How large.") }).describe("A cache.") });

  it("writes defaults as people type them, and then finds the files stale only after a change", () => {
    expect(generate(keys(2048), root, false)).to.deep.equal([]);
    expect(readFileSync(path.join(root, "docs/config-reference.md"), "utf8")).to.include(
      "| `cache.size` | How large. | an amount with a unit, such as 512Mi or 2Gi | `2Gi` |",
    );
    expect(generate(keys(2048), root, true)).to.deep.equal([]);
    expect(generate(keys(1024), root, true).join()).to.match(/reference.md is stale.*schema.json is stale/);
  });

  it("names each key that has no description", () => {
    const pool = section({ count: integer(1, 3).describe("How many."), spare: flag });
    const pools = dictionary("{}", () => undefined, pool).describe("Pools.");
    expect(generate(keysOf({ pools }), root, false).join()).to.match(/^pools.<name>.spare has no description[^,]*$/);
  });
});
