import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { startSandbox } from "../../../sandbox/sandbox";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { removeOnExit } from "../../../sandbox/system/watchdog";
import { FIXTURES } from "../../support/fixtures";
import { expectMove, movedProject } from "./move";
import { consumer, publishWorkingTree, quickSettings, succeed } from "./support";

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

/** The example of docs/library.md, with resources and a config key of the user's own. */
function extendedProgram(): string {
  const page = readFileSync(path.join(CHECKOUT, "docs/library.md"), "utf8");
  const [, example = ""] = /## Add resources of your own[^]*?```ts\n([^]*?)```/.exec(page) ?? [];
  return example;
}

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
      const tarball = await succeed(at("repository.tree"), "npm", "pack", "--silent", "--pack-destination", root);
      await consumer(at("acme"), at(tarball.trim()), {
        "Pulumi.yaml": "name: acme\nruntime: nodejs\nconfig:\n  team: { type: string, default: nobody }\n",
        "Pulumi.dev.yaml": "config:\n  acme:controlPlane: { locations: [hel1] }\n  acme:team: billing\n",
        "index.ts": extendedProgram(),
      });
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

    it("deploys under the policy pack, is healthy, and is destroyed", async () => {
      const script = [
        "export PULUMI_SKIP_CHECKPOINTS=true",
        "pulumi up --yes --skip-preview --policy-pack node_modules/clawfleet/dist/policy",
        "npx --no -- clawfleet status",
        "kubectl get namespace billing",
        `pulumi stack export --show-secrets --file '${at("state.json")}'`,
        // With no program running, only the pointer in state leads to the steps' code.
        "pulumi destroy --yes --skip-preview",
      ];
      const printed = await clawfleet("sandbox", "--", "sh", "-ec", script.join("\n"));
      expect(printed)
        .to.match(/acme-dev-control-1-\w+/)
        .and.match(/\d+ deleted/)
        .and.include("clawfleet@v");
      const stubs = readFileSync(at("state.json"), "utf8").match(/exports\.handler.*/g) ?? [];
      expect(stubs).not.to.have.length(0);
      for (const stub of stubs) expect(stub).to.include("clawfleet/steps").and.not.include(root);
    });

    it("takes over a stack from a checkout that pulumi new made under another name", async () => {
      const sandbox = await startSandbox({ settings: FIXTURES, log: () => undefined });
      try {
        const pulumiIn = async (dir: string, ...args: string[]) => {
          const env = { PULUMI_SKIP_CHECKPOINTS: "true" };
          const { code, stdout, stderr } = await sandbox.run("pulumi", [...args, "--cwd", at(dir)], { env });
          expect(code, stdout.slice(-3000) + stderr).to.equal(0);
          return stdout;
        };
        const pulumi = (...args: string[]) => pulumiIn("initech", ...args);
        mkdirSync(at("initech"));
        await pulumi("new", at("repository"), "--name", "initech", "--stack", "dev", "--yes");
        expect(existsSync(at("initech", "dist")), "npm install in a checkout builds nothing").to.equal(false);
        await pulumi("config", "set", "hcloud:pollInterval", "50ms");
        await pulumi("config", "set", "--path", "controlPlane.generation", "2");
        await pulumi("up", "--yes", "--skip-preview");
        // Pulumi.dev.yaml asks for hel1, and the default is fsn1.
        const servers = [...sandbox.hetzner.project.servers.values()];
        expect(servers.map(({ name, location }) => `${name} ${location.name}`).join()).to.match(
          /^initech-dev-control-1-\w+ hel1$/,
        );

        movedProject(at("initech"), at("moved"), at("acme", "node_modules"));

        // The engine hands the program an 8, so only the file can tell it what was typed.
        const stackFile = at("initech", "Pulumi.dev.yaml");
        const slip = "$&  release: { images: { mysql: 8.0 } }\n";
        writeFileSync(stackFile, readFileSync(stackFile, "utf8").replace(/^config:\n/m, slip));
        const refused = await sandbox.run("pulumi", ["preview", "--cwd", at("initech")]);
        expect(refused.stdout + refused.stderr).to.include('release.images.mysql is "8.0", but without quotes');

        await expectMove((...args) => pulumiIn("moved", ...args));
        expect(sandbox.hetzner.project.servers.size).to.equal(0);
      } finally {
        await sandbox.stop();
      }
    });
  });

  it("installs from a git URL into a JavaScript project, and deploys", async () => {
    await consumer(at("globex"), `git+file://${at("repository")}`, {
      "Pulumi.yaml": "name: globex\nruntime: { name: nodejs, options: { typescript: false } }\n",
      "Pulumi.dev.yaml": "config:\n  controlPlane: { locations: [hel1] }\n",
      "index.js": 'module.exports = require("clawfleet").deploy;\n',
    });
    const printed = await succeed(at("globex"), "npx", "--no", "--", "clawfleet", "start");
    expect(printed)
      .to.match(/globex-dev-control-1-\w+/)
      .and.match(/clawmanager-app +1\/1 available/);
    rmSync(at("globex"), { recursive: true });
  });
});
