import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { condaEnvironment } from "../../../sandbox/tools";
import { referencePath } from "../reference";
import { useStack } from "../stack/harness";

const WITH_STACK = ".github/scripts/with-stack.sh";

describe("the workflows", () => {
  let scratch: string;
  before(() => (scratch = mkdtempSync(path.join(tmpdir(), "workflows-"))));
  after(() => rmSync(scratch, { recursive: true }));

  describe("under actionlint and shellcheck", () => {
    let bin: string;
    before(async () => (bin = await condaEnvironment("actionlint", ["actionlint=1.7.12", "shellcheck=0.10.0"])));
    const check = (tool: string, ...args: string[]) => capture(path.join(bin, tool), args, { cwd: CHECKOUT });
    const actionlint = (...files: string[]) =>
      check("actionlint", "-shellcheck", path.join(bin, "shellcheck"), ...files);

    it("have no findings", async () => {
      const files = readdirSync(path.join(CHECKOUT, ".github/workflows")).map((name) => `.github/workflows/${name}`);
      expect(await actionlint(...files, "examples/github/deploy.yml")).to.deep.equal({
        code: 0,
        stdout: "",
        stderr: "",
      });
      expect(await check("shellcheck", WITH_STACK)).to.deep.equal({ code: 0, stdout: "", stderr: "" });
    });

    it("would have one with an unquoted variable", async () => {
      const file = path.join(scratch, "drift.yml");
      const text = readFileSync(path.join(CHECKOUT, ".github/workflows/drift.yml"), "utf8");
      writeFileSync(file, text.replace('"$GITHUB_STEP_SUMMARY"', "$GITHUB_STEP_SUMMARY"));
      expect((await actionlint(file)).stdout).to.include("SC2086");
    });
  });

  describe("with-stack.sh", () => {
    const stack = useStack("dev");
    const withStack = (access: string, env: NodeJS.ProcessEnv = {}) =>
      stack().sandbox.run(WITH_STACK, [access, "pulumi", "stack", "--show-name"], {
        env: { STACK: "dev", PULUMI_ACCESS_TOKEN: "", PULUMI_ORG: "", ...env },
      });

    it("names the secret that is missing", async () => {
      const [noToken, noBackend] = [{ HCLOUD_TOKEN: "" }, { PULUMI_BACKEND_URL: "" }];
      expect((await withStack("write", noToken)).stderr).to.include("no secret HCLOUD_TOKEN");
      expect((await withStack("write", noBackend)).stderr).to.include("PULUMI_ACCESS_TOKEN");
    });

    it("runs a preview only once the stack file holds no token", async () => {
      expect((await withStack("write")).stdout).to.match(/\ndev\n$/);
      const refused = await withStack("read");
      expect(refused.code).to.equal(1);
      expect(refused.stderr).to.include("pulumi config rm hcloud:token --stack dev");
      await stack().pulumi(["config", "rm", "hcloud:token"]);
      expect((await withStack("read")).stdout).to.match(/\ndev\n$/);
    });

    describe("with deploy.ts", () => {
      const at = (name: string) => path.join(scratch, name);
      before(() => {
        const index = path.join(stack().sandbox.dir, "index.ts");
        const program = `
          import * as pulumi from "@pulumi/pulumi";
          import { RandomPassword } from "@pulumi/random";
          void pulumi.log.warn("Mind " + process.env.HCLOUD_TOKEN);
          export const adminPassword = pulumi.secret("the admin's password");
          export const url = "https://claw.example.com";
          export const webAddresses = { ipv4: "203.0.113.7" };
          new RandomPassword("one", { length: 20, keepers: { adminPassword } });`;
        // It is a link to the checkout's.
        rmSync(index);
        writeFileSync(index, program);
      });

      async function deploy(name: string) {
        const script = ["-r", "./cli/register.cjs", ".github/scripts/deploy.ts", "--stack", name];
        const result = await stack().sandbox.run("node", [
          ...script,
          "--log",
          at("up.log"),
          "--summary",
          at("summary.md"),
        ]);
        const log = readFileSync(at("up.log"), "utf8");
        for (const secret of ["the admin's password", stack().hetzner.token]) {
          expect(result.stdout + result.stderr + log).to.not.include(secret);
        }
        return { ...result, log };
      }

      it("shows progress and each warning once, and ends with the address and the DNS record", async () => {
        const { code, stdout, stderr, log } = await deploy("dev");
        expect(code, stderr).to.equal(0);
        expect(stderr.match(/Warning: .*/g)).to.deep.equal(["Warning: Mind [secret]"]);
        expect(stderr).to.match(/Your own resources\n[^]*Done: \d+ created, with 1 warning above\n$/);
        expect(log).to.include("RandomPassword one: create done");
        for (const text of [stdout, readFileSync(at("summary.md"), "utf8")]) {
          expect(text).to.match(/Address +https:\/\/claw\.example\.com\n[^]*A 203\.0\.113\.7/);
        }
      });

      it("fails with Pulumi's error, and with no ending", async () => {
        const { code, stdout, stderr } = await deploy("gone");
        expect(code).to.not.equal(0);
        expect(stderr).to.match(/no stack named 'gone'[^]*Failed: /);
        expect(stdout).to.not.include("is deployed");
      });
    });
  });

  describe("rehearse.ts", () => {
    /** A small program with two passwords, one of which depends on a secret in config. */
    function checkout(name: string, generation: number, acknowledged: string): string {
      const dir = path.join(scratch, name);
      mkdirSync(path.join(dir, ".github"), { recursive: true });
      symlinkSync(path.join(CHECKOUT, "node_modules"), path.join(dir, "node_modules"));
      writeFileSync(path.join(dir, "package.json"), "{}");
      writeFileSync(path.join(dir, "Pulumi.yaml"), "name: clawfleet\nruntime: nodejs\n");
      const program = `
        const { Config } = require("@pulumi/pulumi");
        const { RandomPassword } = require("@pulumi/random");
        new RandomPassword("kept", { length: 20, keepers: { key: new Config().requireSecret("key") } });
        for (const name of ["first", "second"]) {
          new RandomPassword(name, { length: 20, keepers: { generation: "${generation}" } });
        }`;
      writeFileSync(path.join(dir, "index.js"), program);
      writeFileSync(path.join(dir, "Pulumi.dev.yaml"), "config:\n  clawfleet:key: { secure: unreadable }\n");
      writeFileSync(path.join(dir, ".github/acknowledged.txt"), acknowledged);
      return dir;
    }

    it("previews the head's program over the base's, and counts only the head's new acknowledgements", async () => {
      const old = "dev replace secret first 00000000\n";
      const [base, head] = [
        checkout("base", 1, old),
        checkout("head", 2, `${old}dev replace secret second 00000000\n`),
      ];
      const args = [".github/scripts/rehearse.ts", "--stack", "dev", "--base", base, "--head", head, "--out", scratch];
      const env = { ...process.env, LONGHORN_MANIFEST: referencePath("longhorn-v1.12.0.yaml") };
      const { code, stdout, stderr } = await capture("node", ["-r", "./cli/register.cjs", ...args], {
        cwd: CHECKOUT,
        env,
      });

      expect(stdout, stderr).to.include("## `dev`: 2 to replace; 1 destructive and not acknowledged");
      expect(stdout).to.match(/```text\ndev replace secret first \w{8}\n```/);
      expect(stderr, stderr).to.match(
        /Done: \d+ created\n::group::[^]*RandomPassword kept: create done[^]*::endgroup::/,
      );
      expect(code).to.equal(1);
    });
  });
});
