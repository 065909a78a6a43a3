import { readFileSync } from "node:fs";
import { expect } from "chai";
import { StackFile } from "../../cli/stack-file";
import { readStackConfig } from "../../config/stack";
import { openStackFile } from "../../config/stack-file";
import { failureOf, TOKEN, withStackFile, yamlOf } from "../support/stack-file";

/** Reads these lines of a stack file in the project acme, whose Pulumi.yaml has `declared` under `config:`. */
const inAcme = (lines: string[], declared: string[] = []) =>
  withStackFile(yamlOf(...lines), (file) => readStackConfig({ ...openStackFile(file, "acme").config, ...TOKEN }), {
    name: "acme",
    declared,
  });

describe("a config key of the user's own", () => {
  it("is left alone if Pulumi.yaml declares it", () => {
    const declared = [
      "slackUrl: { type: string }",
      "acme:team: { default: ops }",
      "region: eu",
      "apps: { type: array }",
    ];
    const lines = ["slackUrl: { secure: v1:a:b }", "team: 010", "acme:region:", "apps: [a]", "protect: true"];
    const { config, notices } = inAcme(lines, declared);
    expect([config, notices]).to.deep.equal([inAcme(["protect: true"]).config, []]);
  });

  it("is left alone in another namespace, also under the name of a section", () => {
    const lines = ["myapp:name: x", "myapp:domain: x.org", "myapp:storage: { size: 1 }", "kubernetes:cluster: prod"];
    expect(inAcme([...lines, "hcloud:pollInterval: 3s"]).config).to.deep.equal(inAcme([]).config);
  });

  it("is no setting to a command that rewrites the file, and stays as it was typed", () => {
    const text = yamlOf("acme:team: 010", "myapp:protect: false");
    const rewritten = (name: string) => {
      const file = new StackFile("test");
      expect(file.settings).to.deep.equal({});
      file.set("protect", true);
      file.save();
      return readFileSync(name, "utf8");
    };
    expect(withStackFile(text, rewritten, { name: "acme", declared: ["team: { type: string }"] })).to.equal(
      `${text}  acme:protect: true\n`,
    );
  });

  it("cannot take the name of a section", () => {
    expect(inAcme(["domain: Claw.Example.com"], ["domain: { type: string }"]).config.domain).to.equal(
      "claw.example.com",
    );
  });

  it("is refused if it is not declared, with the way to declare it", () => {
    expect(failureOf(() => inAcme(["slackUrl: x"])))
      .to.include("slackUrl is set, but there is no such key")
      .and.include("declare it under `config:` in Pulumi.yaml, as `slackUrl: { type: string }`");
  });

  it("does not hide a slip in Pulumi.yaml", () => {
    const failure = failureOf(() => inAcme(["controlplane: { count: 3 }"], ["controlplane: { value: { count: 3 } }"]));
    expect(failure).to.include("did you mean controlPlane?");
  });

  for (const [key, value] of [
    ["clawfleet:protect", "true"],
    ["clawflet:protect", "true"],
    ["amce:protect", "true"],
    ["ACME:domain", "x.org"],
    ["acm:name", "x"],
    ["hcloud:controlPlane", "{ cuont: 3 }"],
    ["former-name:access", "{ apiCidrs: [192.0.2.1] }"],
  ] as const) {
    it(`does not hide ${key}`, () => {
      expect(failureOf(() => inAcme([`${key}: ${value}`]))).to.include(`rename it to ${key.replace(/.*:/, "acme:")}`);
    });
  }
});
