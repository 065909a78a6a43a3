import { readFileSync } from "node:fs";
import path from "node:path";
import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import { DEFAULT_IMAGES, DEFAULT_K3S } from "../../../config/schema/release";
import { Registry } from "../../cli/pin/registry";
import { APP, changedKeys, eventually, Stack, useStack } from "../stack/harness";

const NEXT_APP = "ghcr.io/yuan-lab-llm/clawmanager:v2026.10.1";
const NEXT_REDIS = "docker.io/library/redis:7.4.8-alpine";
const NEXT_K3S = "v1.36.6+k3s1";
const ROLLED = ["clawmanager-app", "clawmanager-redis", "clawmanager-team-redis"];
const SMALL = { "reboots.enabled": false };

describe("a release on its way from dev to prod", () => {
  let registry: Registry;
  let staging: Stack;
  let prod: Stack;
  let pinnedApp: string;
  const dev = useStack("dev", undefined, { smallLonghorn: true });

  before(async () => (registry = await Registry.start()));
  after(() => registry.stop());

  async function npm(script: string, args: string, env: NodeJS.ProcessEnv = {}) {
    const options = { env: { CLAWFLEET_MIRRORS: `*=${registry.url}`, ...env } };
    const { code, stdout, stderr } = await dev().sandbox.run(
      "npm",
      ["run", "-s", script, "--", ...args.split(" ")],
      options,
    );
    return { code, text: stdout + stderr };
  }

  async function succeeds(...call: Parameters<typeof npm>): Promise<string> {
    const { code, text } = await npm(...call);
    expect(code, text).to.equal(0);
    return text;
  }

  const fileOf = ({ name }: Stack) => readFileSync(path.join(dev().sandbox.dir, `Pulumi.${name}.yaml`), "utf8");
  const withoutRelease = (text: string) => text.replace(/^ {2}clawfleet:release:\n( {4}.*\n)+/m, "");

  async function refused(from: Stack, to: Stack, env?: NodeJS.ProcessEnv): Promise<string> {
    const before = fileOf(to);
    const { code, text } = await npm("promote", `${from.name} ${to.name}`, env);
    expect(code, text).to.equal(1);
    expect(fileOf(to)).to.equal(before);
    return text;
  }

  const kubectl = (stack: Stack, ...args: string[]) =>
    stack.kubectl("--context", `clawfleet-${stack.name}-network`, ...args);

  /** The revision of every Deployment in the three clusters, and the id of every server. */
  async function snapshot(): Promise<Record<string, unknown>> {
    const entries: [string, unknown][] = [];
    for (const stack of [dev(), staging, prod]) {
      const { items } = JSON.parse(await kubectl(stack, "get", "deploy", "-A", "-o", "json")) as {
        items: V1Deployment[];
      };
      for (const { metadata: { name = "", annotations = {} } = {} } of items) {
        entries.push([`${stack.name} ${name}`, annotations["deployment.kubernetes.io/revision"]]);
      }
      entries.push(...stack.servers().map(({ name, id }): [string, unknown] => [name, id]));
    }
    return Object.fromEntries(entries);
  }

  async function expectToRoll(stack: Stack, workloads: string[]): Promise<void> {
    const before = await snapshot();
    await stack.up();
    expect(changedKeys(before, await snapshot())).to.have.members(workloads.map((name) => `${stack.name} ${name}`));
  }

  it("starts in a file from init, by the commands that init prints", async () => {
    const text = await succeeds("init", "staging --location nbg1");
    expect(text).to.include("pulumi stack select --create staging").and.include("All 12 images can be pulled");
    staging = new Stack(dev().sandbox, "staging");
    await succeeds("init", "prod");
    prod = new Stack(dev().sandbox, "prod");
    for (const stack of [staging, prod]) {
      await stack.pulumi(["stack", "select", "--create"]);
      await stack.pulumi(["config", "set", "--secret", "hcloud:token", stack.hetzner.token]);
      stack.edit(SMALL);
      await stack.pulumi(["config", "set", "hcloud:pollInterval", "50ms"]);
    }
    await prod.pulumi(["stack", "unselect"]);
    expect(await refused(dev(), staging)).to.include("nothing is deployed there");
  });

  it("is pinned and deployed in dev, and is the first release of the others", async () => {
    dev().edit(SMALL);
    await succeeds("pin", "dev");
    await dev().up();
    for (const stack of [staging, prod]) {
      expect(await succeeds("promote", `dev ${stack.name}`)).to.include(`Nothing is deployed in ${stack.name} yet`);
      await stack.up();
    }
    expect(await succeeds("pin", "--check prod")).to.not.include("can change under their tags");
  });

  it("is what dev runs, and not what its file says", async () => {
    pinnedApp = `${NEXT_APP}@${registry.push(NEXT_APP)}`;
    registry.push(NEXT_REDIS);
    dev().edit({ "release.images.app": "v2026.10.1", "release.images.redis": NEXT_REDIS });
    await succeeds("pin", "dev");
    expect(await succeeds("promote", "dev staging")).to.include("already.\nNothing was written.");
    await expectToRoll(dev(), ROLLED);
  });

  it("is refused while dev is unhealthy", async () => {
    const heal = dev().cluster.failImage(/clawmanager:v2026\.10\.1/);
    const ready = () =>
      kubectl(dev(), "get", "deploy/clawmanager-app", "-n", APP, "-o", "jsonpath={.status.readyReplicas}");
    await eventually(async () => expect(await ready()).to.equal(""));
    expect(await refused(dev(), staging)).to.match(/not healthy[^]+clawmanager-app has 0 of \d replicas ready/);
    heal();
    await kubectl(dev(), "wait", "deploy", "--all", "-n", APP, "--for=condition=Available", "--timeout=5m");
  });

  it("reaches staging, where it rolls the workloads whose images changed and no others", async () => {
    const before = fileOf(staging);
    expect(await succeeds("promote", "--dry-run dev staging")).to.include(`+ ${pinnedApp}`);
    expect(fileOf(staging)).to.equal(before);
    expect(await succeeds("promote", "dev staging"))
      .to.include(`- ${DEFAULT_IMAGES.app}@`)
      .and.not.include("Warning");
    expect(withoutRelease(fileOf(staging)))
      .to.equal(withoutRelease(before))
      .and.include("secure:");
    await expectToRoll(staging, ROLLED);
  });

  it("is rolled back from a stack that still runs the earlier one, with a warning", async () => {
    expect(await succeeds("promote", "--dry-run prod staging"))
      .to.include(`+ ${DEFAULT_IMAGES.app}@`)
      .and.include("migrations do not run backwards");
  });

  it("reaches prod likewise, which meanwhile takes a later k3s", async () => {
    await succeeds("promote", "staging prod");
    prod.edit({ "release.k3s": NEXT_K3S });
    registry.releaseK3s(NEXT_K3S);
    await succeeds("pin", "prod");
    await expectToRoll(prod, ROLLED);
    expect(await kubectl(prod, "get", "deploy/clawmanager-app", "-n", APP, "-o", "yaml")).to.include(pinnedApp);
    expect(dev().cluster.incidents).to.deep.equal([]);
  });

  it("is refused by a stack whose k3s would go back, whatever its file says, but for the images", async () => {
    prod.edit({ "release.k3s": DEFAULT_K3S });
    expect(await refused(dev(), prod))
      .to.include(`k3s cannot go back from ${NEXT_K3S}`)
      .and.include("--images-only");
    prod.edit({ "release.k3s": NEXT_K3S, "release.images.app": "v2026.12.1" });
    await succeeds("promote", "--images-only dev prod");
    expect(fileOf(prod)).to.include(`k3s: ${NEXT_K3S}`).and.include(`app: ${pinnedApp}`);
  });

  it("needs the source's passphrase, and not the target's", async () => {
    const rotate = 'printf "another\\n" | pulumi stack change-secrets-provider passphrase --stack prod';
    const { code, stderr } = await dev().sandbox.run("sh", ["-c", rotate]);
    expect(code, stderr).to.equal(0);
    expect(await refused(dev(), prod)).to.include(`k3s cannot go back from ${NEXT_K3S}`);
    expect(await refused(prod, staging)).to.include("Cannot tell whether prod is healthy");
    const text = await succeeds("promote", "--dry-run prod staging", { PULUMI_CONFIG_PASSPHRASE: "another" });
    expect(text).to.include(`+ ${NEXT_K3S}`).and.include("its state stands for what it runs");
  });

  it("is refused after a failed update", async () => {
    await dev().upFails({ "network.cidr": "10.9.0.0/16" });
    expect(await refused(dev(), staging)).to.include("its last update failed");
  });
});
