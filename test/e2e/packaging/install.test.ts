import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { startSandbox, type Sandbox } from "../../../sandbox/sandbox";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { removeOnExit } from "../../../sandbox/system/watchdog";
import { FIXTURES } from "../../support/fixtures";
import { describeFrontDoor } from "./front-door";
import { expectMerge } from "./merge";
import { expectMove, movedProject } from "./move";
import { openSandbox, type OpenSandbox } from "./open-sandbox";
import { blockOf, FOR_NPM, lockedVersion, newProject, publishWorkingTree, quickSettings, succeed } from "./support";

const LIBRARY = "docs/library.md";
const EXAMPLE = "Add resources of your own";

const TYPED = `
import * as pulumi from "@pulumi/pulumi";
import { deploy, Longhorn, prepare, type Config } from "clawfleet";

export async function check(): Promise<[pulumi.Output<string>, Config["controlPlane"]["count"]]> {
  const { config } = await prepare();
  // @ts-expect-error: it needs more than this.
  new Longhorn("storage", { version: "v1.12.0" });
  // @ts-expect-error: there is no such key.
  config.controlPlan;
  return [(await deploy()).url, config.controlPlane.count];
}
`;

describe("clawfleet outside its checkout", () => {
  const { env } = process;
  let root: string;
  let remove: () => void;
  const at = (...parts: string[]): string => path.join(root, ...parts);

  before(async () => {
    root = mkdtempSync(path.join(tmpdir(), "clawfleet-package-"));
    remove = removeOnExit(root);
    process.env = { ...env, ...quickSettings(root) };
    await publishWorkingTree(at("repository"));
  });
  after(() => {
    process.env = env;
    remove();
  });

  describe("from the npm pack tarball, in a TypeScript project", () => {
    const clawfleet = (...args: string[]) => succeed(at("acme"), "npx", "--no", "--", "clawfleet", ...args);

    before(async () => {
      symlinkSync(path.join(CHECKOUT, "node_modules"), at("repository.tree", "node_modules"));
      await succeed(at("repository.tree"), "npm", "pack", "--silent", "--pack-destination", root);
      newProject(at("acme"), {
        "Pulumi.yaml": blockOf(LIBRARY, "Install the package", "yaml"),
        "Pulumi.dev.yaml": blockOf(LIBRARY, EXAMPLE, "yaml"),
        "index.ts": blockOf(LIBRARY, EXAMPLE, "ts"),
      });
      const install = blockOf(LIBRARY, "Install the package", "sh")
        .replace("../clawfleet/", `${root}/`)
        .replace(/@pulumi\/\w+/g, (name) => `${name}@${lockedVersion(name)}`);
      await succeed(at("acme"), "sh", "-ec", install);
    });
    after(() => rmSync(at("acme"), { recursive: true, force: true }));

    it("brings no tests and no tools of ours", () => {
      const unwanted = ["mocha", "eslint", "clawfleet/test", "clawfleet/index.ts", "clawfleet/Pulumi.dev.yaml"];
      expect(unwanted.filter((name) => existsSync(at("acme", "node_modules", name)))).to.deep.equal([]);
    });

    it("is typed", async () => {
      writeFileSync(at("acme", "check.ts"), TYPED);
      const flags = "--noEmit --strict --skipLibCheck --module nodenext".split(" ");
      await succeed(at("acme"), "node_modules/.bin/tsc", ...flags, "check.ts");
    });

    it("names each command as the user types it", async () => {
      const commands = [...(await clawfleet("--help")).matchAll(/^ {2}([a-z]+) /gm)].map(([, name = ""]) => name);
      expect(commands).to.include.members(["status", "verify", "sandbox"]);
      for (const name of commands) {
        const help = await succeed(at("acme"), "node_modules/.bin/clawfleet", name, "--help");
        expect(help).to.include(`Usage: npx clawfleet ${name} `).and.not.include("npm run");
      }
      const { code, stderr } = await capture("node_modules/.bin/clawfleet", ["pin", "qa"], { cwd: at("acme") });
      expect([code, stderr.includes("`npx clawfleet init qa`")], stderr).to.deep.equal([1, true]);
    });

    it("acts on the project around the current directory, and says so if there is none", async () => {
      const executable = at("acme", "node_modules/.bin/clawfleet");
      mkdirSync(at("acme", "notes"));
      expect(await succeed(at("acme", "notes"), executable, "render", "../Pulumi.dev.yaml")).to.include(
        "acme-dev-control-1",
      );
      const { code, stderr } = await capture(executable, ["start"], { cwd: root });
      expect([code, stderr.includes("There is no Pulumi.yaml")], stderr).to.deep.equal([1, true]);
    });

    describe("with the manual's example deployed under the policy pack", () => {
      let sandbox: OpenSandbox;
      let printed: string;

      before(async () => {
        sandbox = await openSandbox(at("acme"));
        await sandbox.succeed("pulumi", "config", "set", "hcloud:pollInterval", "50ms");
        const up = "pulumi up --yes --skip-preview --policy-pack node_modules/clawfleet/dist/policy 2>&1";
        printed = await sandbox.succeed("sh", "-c", up);
      });
      after(() => sandbox.close());

      it("has taken one up, with no warning, and is healthy", async () => {
        expect(printed).to.include("clawfleet@v");
        // The provider shows the passing status of every starting Deployment as a warning. What lasts is in Diagnostics.
        const lines = printed.split("\n").filter((line) => !/apps\/v1:Deployment .* creating .*warning: \[/.test(line));
        expect(lines.filter((line) => /warning|^Diagnostics:/i.test(line))).to.deep.equal([]);
        expect(await sandbox.succeed("npx", "--no", "--", "clawfleet", "status")).to.match(/acme-dev-control-1-\w+/);
      });

      it("has no path of this machine in its steps' state", async () => {
        const state = await sandbox.succeed("pulumi", "stack", "export", "--show-secrets");
        const stubs = state.match(/exports\.handler.*/g) ?? [];
        expect(stubs).not.to.have.length(0);
        for (const stub of stubs) expect(stub).to.include("clawfleet/steps").and.not.include(root);
      });

      describeFrontDoor(
        () => sandbox,
        () => at("acme", "Pulumi.dev.yaml"),
      );
    });
  });

  describe("as a copy that pulumi new made under another name", () => {
    let sandbox: Sandbox;
    const pulumiIn = async (dir: string, ...args: string[]) => {
      const env = { PULUMI_SKIP_CHECKPOINTS: "true", ...(args[0] === "new" && FOR_NPM) };
      const { code, stdout, stderr } = await sandbox.run("pulumi", [...args, "--cwd", at(dir)], { env });
      expect(code, stdout.slice(-3000) + stderr).to.equal(0);
      return stdout;
    };
    const pulumi = (...args: string[]) => pulumiIn("initech", ...args);

    before(async () => {
      sandbox = await startSandbox({ settings: FIXTURES, log: () => undefined });
      mkdirSync(at("initech"));
      await pulumi("new", at("repository"), "--name", "initech", "--stack", "dev", "--yes");
    });
    after(() => sandbox.stop());

    it("takes a later release by the manual's steps, though it shares no commit with it", () =>
      expectMerge(at("initech"), at("repository")));

    it("deploys from source, with a resource of the user's own", async () => {
      expect(existsSync(at("initech", "dist")), "npm install in a checkout builds nothing").to.equal(false);
      writeFileSync(at("initech", "main.ts"), blockOf(LIBRARY, "Start from the template", "ts"));
      appendFileSync(at("initech", "Pulumi.yaml"), "main: main.ts\n");
      await pulumi("config", "set", "hcloud:pollInterval", "50ms");
      await pulumi("config", "set", "--path", "controlPlane.generation", "2");
      await pulumi("up", "--yes", "--skip-preview");
      // Pulumi.dev.yaml asks for hel1, and the default is fsn1.
      const servers = [...sandbox.hetzner.project.servers.values()];
      expect(servers.map(({ name, location }) => `${name} ${location.name}`).join()).to.match(
        /^initech-dev-control-1-\w+ hel1$/,
      );
      expect((await sandbox.run("kubectl", ["get", "namespace", "team"])).stdout).to.include("Active");
    });

    it("refuses a version that YAML has read as a number", async () => {
      // The engine hands the program an 8, so only the file can tell it what was typed.
      const stackFile = at("initech", "Pulumi.dev.yaml");
      const typed = readFileSync(stackFile, "utf8");
      writeFileSync(stackFile, typed.replace(/^config:\n/m, "$&  release: { images: { mysql: 8.0 } }\n"));
      const refused = await sandbox.run("pulumi", ["preview", "--cwd", at("initech")]);
      writeFileSync(stackFile, typed);
      expect(refused.stdout + refused.stderr).to.include('release.images.mysql is "8.0", but without quotes');
    });

    it("hands its stack to a JavaScript project that has the package from a git URL, which destroys it", async () => {
      await movedProject(at("initech"), at("moved"), `git+file://${at("repository")}`);
      await expectMove((...args) => pulumiIn("moved", ...args));
      expect(sandbox.hetzner.project.servers.size).to.equal(0);
    });
  });
});
