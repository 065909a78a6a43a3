import { X509Certificate } from "node:crypto";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { startSandbox, type Sandbox } from "../../../sandbox/sandbox";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { writeScript } from "../../../sandbox/system/shell";
import { offline } from "./support";

describe("a program in the sandbox", () => {
  const inTemp = offline();
  let sandbox: Sandbox | undefined;
  let said: string[];

  beforeEach(() => {
    cpSync(path.join(__dirname, "fixture"), inTemp("project"), { recursive: true });
    for (const name of ["node_modules", "package.json", "tsconfig.json"])
      symlinkSync(path.join(CHECKOUT, name), inTemp("project", name));
    writeFileSync(
      inTemp("project", "Pulumi.dev.yaml"),
      "config:\n  fixture:account:\n    key: { secure: v1:theirs }\n",
    );
    said = [];
  });
  afterEach(() => sandbox?.stop());

  const start = async () =>
    (sandbox = await startSandbox({ project: inTemp("project"), log: (line) => said.push(line) }));

  it("deploys with no warning, keeps its secrets, and then has no changes", async () => {
    const box = await start();
    const pulumi = async (...args: string[]) => {
      const { code, stdout, stderr } = await box.run("pulumi", args, { env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" } });
      expect(code, stdout + stderr).to.equal(0);
      expect(stdout + stderr).not.to.match(/warning/i);
      return stdout;
    };
    await pulumi("up", "--yes");
    await pulumi("preview", "--refresh", "--expect-no-changes");

    const outputs = JSON.parse(await pulumi("stack", "output", "--json", "--show-secrets")) as Record<string, string>;
    expect(new X509Certificate(outputs.certificate ?? "").subject).to.equal("CN=fixture");
    expect(outputs.launcher).to.equal("plain");
    expect(outputs.supplied).to.have.length(32);
    expect(said.join()).to.include("account.key");
    const state = await pulumi("stack", "export");
    for (const secret of [outputs.generated, outputs.supplied, "PRIVATE KEY"]) expect(state).not.to.include(secret);

    expect(await box.addStack(inTemp("project", "Pulumi.dev.yaml"))).to.equal("dev-2");
    expect(await pulumi("config", "get", "hcloud:token", "--stack", "dev-2")).to.equal(`${box.hetzner.token}\n`);
    expect(await pulumi("stack", "--show-name")).to.equal("dev\n");
  });

  for (const plugin of ["pulumi-language-nodejs", "pulumi-resource-random"]) {
    it(`uses the ${plugin} in CLAWFLEET_PLUGINS`, async () => {
      writeScript(inTemp("plugins", plugin), 'echo "$0" >> "$(dirname "$0")/ran"; exit 1');
      process.env.CLAWFLEET_PLUGINS = inTemp("plugins");
      const { code } = await (
        await start()
      ).run("pulumi", ["preview"], { env: { PULUMI_NODEJS_TRANSPILE_ONLY: "true" } });

      expect(code).not.to.equal(0);
      expect(readFileSync(inTemp("plugins", "ran"), "utf8")).to.include(inTemp("plugins", plugin));
      expect(said.join("\n")).to.match(/from CLAWFLEET_PLUGINS: (random|nodejs language host)$/m);
    });
  }
});
