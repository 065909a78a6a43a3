import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { declare, OFFLINE, type Declared } from "../../cli/render/declare";
import { readStackFile } from "../../config/stack-file";
import { requireStackFile } from "../../config/stack-file/project";
import { fixtureFile, FIXTURES } from "../support/fixtures";

describe("render", () => {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
  after(() => rmSync(dir, { recursive: true }));

  function file(content: string | Buffer): string {
    writeFileSync(path.join(dir, "Pulumi.qa.yaml"), content);
    return path.join(dir, "Pulumi.qa.yaml");
  }
  function render(content: string, ...flags: string[]) {
    const env = { ...process.env, CLAWFLEET_CACHE: dir, LONGHORN_MANIFEST: "" };
    return spawnSync(
      process.execPath,
      [path.join(__dirname, "../../cli/clawfleet.cjs"), "render", file(content), ...flags],
      {
        cwd: FIXTURES,
        encoding: "utf8",
        env,
        maxBuffer: Infinity,
      },
    );
  }

  it("prints one JSON array, also for a file with encrypted values", () => {
    const { status, stdout, stderr } = render(
      "environment: [acme/prod]\nconfig:\n  hcloud:token: {secure: v1:abc}\n  secrets:\n    jwt-secret: {secure: v1:def}\n",
    );
    const all = JSON.parse(stdout) as Declared[];
    expect(status).to.equal(0);
    expect(stderr).to.include("Pulumi ESC").and.include("Warning: Only Pulumi can decrypt secrets.jwt-secret");
    for (const resource of all) expect(resource).to.have.all.keys("type", "name", "inputs", "options");
    expect(all.find(({ type }) => type.endsWith(":Server"))?.inputs.name).to.match(/^clawfleet-qa-control-1-/);
  });

  it("prints problems on stderr alone, and exits 1", () => {
    const { status, stdout, stderr } = render("config:\n  clawfleet:controlPlane: {count: 2, serverType: cpx31}\n");
    expect([status, stdout]).to.deep.equal([1, ""]);
    expect(stderr.split("\n")).to.deep.equal([
      "The stack's config has 2 problems; nothing was changed.",
      "  - controlPlane.count is 2, but etcd needs an odd number; use 1 or 3",
      '  - controlPlane.serverType is "cpx31", which is retired in fsn1; use cpx32 (x86, 4 vCPU, 8 GB, 35.49 EUR a month), which is in stock',
      "",
    ]);
  });

  it("refuses a key in another namespace, which Pulumi would pass over", async () => {
    const stack = { project: "clawfleet", stack: "qa", config: { "clawflet:access": {} } };
    expect(await declare(stack, OFFLINE, (line) => expect.fail(line)).catch(String)).to.include(
      "rename it to clawfleet:access",
    );
  });

  it("reads files as Windows saves them", () => {
    const text = "\uFEFFconfig:\r\n  clawfleet:protect: true\r\n";
    for (const bytes of [Buffer.from(text), Buffer.from(text, "utf16le"), Buffer.from(text, "utf16le").swap16()]) {
      expect(readStackFile(file(bytes), "clawfleet")).to.deep.equal({ "clawfleet:protect": true });
    }
  });

  it("reads a file whose lines end in CR alone", () => {
    expect(readStackFile(file("# prod\rconfig:\r  protect: true\r"), "clawfleet")).to.deep.equal({
      "clawfleet:protect": true,
    });
  });

  it("sums a file up on one screen, with what it cannot see or decrypt among the warnings", () => {
    const pools = "nodePools: { big: { count: 2 }, burst: { autoscale: { max: 3 } } }";
    const config = `domain: claw.example.com\n  csi: { token: { secure: v1:a } }\n  ${pools}`;
    const { status, stdout, stderr } = render(`environment: [acme/prod]\nconfig:\n  ${config}\n`, "--summary");
    expect([status, stderr]).to.deep.equal([0, ""]);
    expect(stdout)
      .to.match(/^Pulumi\.qa\.yaml has no errors, and 2 warnings\./)
      .and.match(
        /big +2 x cpx\d+ +fsn1\n +burst +0 to 3 x cpx\d+ +fsn1[^]*room for \d+ more Lite[^]*\d\.\d\d EUR a month/,
      )
      .and.match(/Warnings:\n.*Pulumi ESC.*cannot see them.*\n {2}- Only Pulumi can decrypt csi\.token/)
      .and.include("Point claw.example.com at the site");
    expect(stdout.split("\n")).to.have.length.below(25);
  });

  it("finds a stack's file by its name, or says which stacks there are", () => {
    expect(requireStackFile("acme/fleet/prod", FIXTURES)).to.equal(fixtureFile("prod"));
    expect(() => requireStackFile("prd", FIXTURES)).to.throw("has no file Pulumi.prd.yaml; did you mean prod?");
  });
});
