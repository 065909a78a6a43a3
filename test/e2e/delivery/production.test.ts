import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import { MONITORING_IMAGES } from "../../../config/schema/monitoring";
import { DEFAULT_IMAGES, DEFAULT_K3S } from "../../../config/schema/release";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { succeed } from "../../../sandbox/system/process";
import { Registry } from "../../cli/pin/registry";
import { parsePage } from "../../docs/page";
import { APP, changedKeys, eventually, useStack, type Stack } from "../stack/harness";
import { Newcomer, NEXT_TAG, PASSPHRASES, READ_TOKEN } from "./newcomer";
import type { Reader } from "./reader";

const NEXT_APP = `ghcr.io/yuan-lab-llm/clawmanager:${NEXT_TAG}`;
const NEXT_REDIS = "docker.io/library/redis:7.4.8-alpine";
const NEXT_K3S = "v1.36.6+k3s1";
const ROLLED = ["clawmanager-app", "clawmanager-redis", "clawmanager-team-redis"];
const STRICT_UP = "pulumi up --policy-pack policy --policy-pack-config policy/strict.json";

describe("docs/production.md, and a release on its way from dev to prod", () => {
  let registry: Registry;
  let newcomer: Newcomer;
  let page: Reader;
  let dev: Stack;
  let staging: Stack;
  let prod: Stack;
  let pinnedApp: string;

  before(async () => (registry = await Registry.start()));
  after(() => registry.stop());
  useStack(
    "dev",
    async ({ sandbox }) => {
      for (const image of Object.values(MONITORING_IMAGES)) registry.push(image);
      newcomer = new Newcomer(sandbox, parsePage("docs/production.md"), registry.url);
      page = newcomer.reader;
      await newcomer.prepare(["dev", "staging", "prod"]);
    },
    { smallLonghorn: true },
  );

  /** A command that is not the page's, in a shell that has loaded the settings of `stack`. */
  async function npm(stack: Stack, script: string, args: string) {
    const { code, stdout, stderr } = await stack.sandbox.run("npm", ["run", "-s", script, "--", ...args.split(" ")]);
    return { code, text: stdout + stderr };
  }

  async function succeeds(...call: Parameters<typeof npm>): Promise<string> {
    const { code, text } = await npm(...call);
    expect(code, text).to.equal(0);
    return text;
  }

  const fileOf = ({ name, sandbox }: Stack) => readFileSync(path.join(sandbox.dir, `Pulumi.${name}.yaml`), "utf8");
  const withoutRelease = (text: string) => text.replace(/^ {2}clawfleet:release:\n( {4}.*\n)+/m, "");

  async function refused(from: Stack, to: Stack, settingsOf = from): Promise<string> {
    const before = fileOf(to);
    const { code, text } = await npm(settingsOf, "promote", `${from.name} ${to.name}`);
    expect(code, text).to.equal(1);
    expect(fileOf(to)).to.equal(before);
    return text;
  }

  const kubectl = (stack: Stack, ...args: string[]) =>
    stack.kubectl("--context", `clawfleet-${stack.name}-network`, ...args);

  /** The revision of every Deployment in the three clusters, and the id of every server. */
  async function snapshot(): Promise<Record<string, unknown>> {
    const entries: [string, unknown][] = [];
    for (const stack of [dev, staging, prod]) {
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

  /** Types the page's next `up`, and returns what it printed. */
  async function expectToRoll(stack: Stack, up = "pulumi up"): Promise<string> {
    await page.upTo(up);
    const before = await snapshot();
    const printed = await page.type(up);
    expect(changedKeys(before, await snapshot())).to.have.members(ROLLED.map((name) => `${stack.name} ${name}`));
    return printed;
  }

  function expectStrict(printed: string): void {
    expect(printed)
      .to.match(/clawfleet@v.*strict\.json|✅ clawfleet@v/)
      .and.not.match(/\[(mandatory|advisory)]/);
  }

  it("makes a prod that passes the strict policy, with its state in a bucket", async () => {
    // The sandbox's project is the clone. test/e2e/packaging/ installs one, and the package.
    page.passOver("git clone --origin upstream REPOSITORY_URL acme", "cd acme", "npm install");
    prod = newcomer.saveSettings("prod");
    expect(await page.through("Size the fleet")).to.include("All 12 images can be pulled");
    await page.upTo(STRICT_UP);
    expectStrict(await page.type(STRICT_UP));
    await prod.expectFleet({ control: 3, workers: 3 });
    expect(prod.s3.keys("acme-state")).to.include(".pulumi/stacks/clawfleet/prod.json");
    expect(await succeeds(prod, "pin", "--check prod")).to.not.include("can change under their tags");
    // Pulumi's preview would double the time of each later run.
    newcomer.env.PULUMI_OPTION_SKIP_PREVIEW = "true";
  });

  it("finds it healthy, and runs verify, which fails where no container runs", async () => {
    expect(await page.upTo("npm run verify")).to.match(/"ipv4"[^]+Healthy/);
    // test/e2e/stack/containers.test.ts has a stack on which it passes.
    const { code, text } = await page.attempt("npm run verify");
    expect(code, text).to.equal(1);
    expect(text)
      .to.match(/^site +FAILED +https:\/\/claw\.example\.com does not answer/m)
      .and.match(/^databases +passed/m)
      .and.match(/^clean-up +passed/m);
  });

  it("backs it up, and shows the way in", async () => {
    const { adminPassword } = await prod.outputs();
    expect(await page.through("first user"))
      .to.include("https://claw.example.com\n")
      .and.include(adminPassword);
    expect(prod.s3.keys("acme-backups").join()).to.include("-manual.sql.gz").and.include("/etcd/");
    expect(existsSync(path.join(prod.sandbox.dir, "../prod.kit.age"))).to.equal(true);
  });

  it("starts dev in a file from init, by the commands that init prints", async () => {
    [dev, staging] = [newcomer.saveSettings("dev"), newcomer.saveSettings("staging")];
    expect(await page.upTo("npm run pin")).to.include("pulumi stack select --create dev");
    await dev.pulumi(["stack", "select", "--create"]);
    expect(await refused(dev, staging)).to.include("nothing is deployed there");
  });

  it("is pinned and deployed in dev, and is the first release of staging", async () => {
    await page.upTo("npm run pin -- staging");
    expect(await succeeds(dev, "promote", "dev staging")).to.include("Nothing is deployed in staging yet");
    expect(await page.through("dev and staging")).to.include("Pulumi.staging.yaml is pinned already");
  });

  it("is what dev runs, and not what its file says", async () => {
    pinnedApp = `${NEXT_APP}@${registry.push(NEXT_APP)}`;
    registry.push(NEXT_REDIS);
    dev.edit({ "release.images.redis": NEXT_REDIS });
    await page.upTo("pulumi up");
    expect(await succeeds(dev, "promote", "dev staging")).to.include("already.\nNothing was written.");
    await expectToRoll(dev);
  });

  it("is refused while dev is unhealthy", async () => {
    const heal = dev.cluster.failImage(/clawmanager:v2026\.10\.1/);
    const ready = () =>
      kubectl(dev, "get", "deploy/clawmanager-app", "-n", APP, "-o", "jsonpath={.status.readyReplicas}");
    await eventually(async () => expect(await ready()).to.equal(""));
    expect(await refused(dev, staging)).to.match(/not healthy[^]+clawmanager-app has 0 of \d replicas ready/);
    heal();
    await kubectl(dev, "wait", "deploy", "--all", "-n", APP, "--for=condition=Available", "--timeout=5m");
  });

  it("reaches staging, where it rolls the workloads whose images changed and no others", async () => {
    const before = fileOf(staging);
    expect(await succeeds(dev, "promote", "--dry-run dev staging")).to.include(`+ ${pinnedApp}`);
    expect(fileOf(staging)).to.equal(before);
    expect(await page.type("npm run promote -- dev staging"))
      .to.include(`- ${DEFAULT_IMAGES.app}@`)
      .and.not.include("Warning")
      .and.not.include("cannot be asked");
    expect(withoutRelease(fileOf(staging))).to.equal(withoutRelease(before));
    await expectToRoll(staging);
  });

  it("is rolled back from a stack that still runs the earlier one, with a warning", async () => {
    expect(await succeeds(prod, "promote", "--dry-run prod staging"))
      .to.include(`+ ${DEFAULT_IMAGES.app}@`)
      .and.include("migrations do not run backwards");
  });

  it("reaches prod likewise, which meanwhile takes a later k3s, and still passes the strict policy", async () => {
    const before = fileOf(prod);
    expect(await page.type("npm run promote -- staging prod")).to.include("its state stands for what it runs");
    expect(withoutRelease(fileOf(prod)))
      .to.equal(withoutRelease(before))
      .and.include("secure:");
    prod.edit({ "release.k3s": NEXT_K3S });
    registry.releaseK3s(NEXT_K3S);
    await succeeds(prod, "pin", "prod");
    expectStrict(await expectToRoll(prod, STRICT_UP));
    expect(await kubectl(prod, "get", "deploy/clawmanager-app", "-n", APP, "-o", "yaml")).to.include(pinnedApp);
    expect(prod.s3.keys("acme-backups").join()).to.include("-upgrade.sql.gz");
    expect(prod.cluster.incidents).to.deep.equal([]);
  });

  it("gives a stand-in for gh all that the workflows read, pushes no secret, and so ends the page", async () => {
    await page.through("GitHub");
    expect(page.ahead).to.deep.equal([]);

    const workflows = ["deploy-stack", "preview", "drift"].map((name) => `.github/workflows/${name}.yml`);
    const text = [...workflows, "examples/github/deploy.yml"].map((file) => readFileSync(path.join(CHECKOUT, file)));
    const optional = ["secrets.PULUMI_ACCESS_TOKEN", "vars.PULUMI_ORG", "vars.STACK_RUNNER"];
    const needed = new Set(text.join().match(/\b(secrets|vars)\.[A-Z_]+/g));
    for (const [stack, passphrase] of Object.entries(PASSPHRASES)) {
      for (const suffix of ["", "-preview", "-drift"]) {
        expect(newcomer.givenTo(stack + suffix), stack + suffix)
          .to.have.keys([...needed].filter((name) => !optional.includes(name)))
          .and.include({ "secrets.HCLOUD_TOKEN": suffix ? READ_TOKEN : prod.hetzner.token })
          .and.include({ "secrets.PULUMI_CONFIG_PASSPHRASE": passphrase });
      }
    }
    const given = Object.entries(newcomer.givenTo("prod-preview"));
    const job = ["STACK=prod", ...given.map(([name, value]) => `${name.replace(/^\w+\./, "")}=${value}`)];
    const step = [".github/scripts/with-stack.sh", "read", "pulumi", "config", "get", "--path", "backups.accessKey"];
    const { stdout, stderr } = await dev.sandbox.run("env", ["-u", "PULUMI_STACK", ...job, ...step]);
    expect(stdout, stderr).to.match(/\nBACKUPKEY\n$/);

    expect(await succeed("git", "-C", newcomer.origin, "show", "main"))
      .to.include(`app: ${pinnedApp}`)
      .and.not.include(prod.hetzner.token)
      .and.not.match(/secret-of-the|sandbox\.invalid|AGE ENCRYPTED/);
  });

  it("is refused by a stack whose k3s would go back, whatever its file says, but for the images", async () => {
    prod.edit({ "release.k3s": DEFAULT_K3S });
    expect(await refused(dev, prod))
      .to.include(`k3s cannot go back from ${NEXT_K3S}`)
      .and.include("--images-only");
    prod.edit({ "release.k3s": NEXT_K3S, "release.images.app": "v2026.12.1" });
    await succeeds(dev, "promote", "--images-only dev prod");
    expect(fileOf(prod)).to.include(`k3s: ${NEXT_K3S}`).and.include(`app: ${pinnedApp}`);
  });

  it("needs the source's passphrase, and not the target's", async () => {
    expect(await refused(prod, staging, staging)).to.include("Cannot tell whether prod is healthy");
    const text = await succeeds(prod, "promote", "--dry-run prod staging");
    expect(text).to.include(`+ ${NEXT_K3S}`).and.include("its state stands for what it runs");
  });

  it("is refused after a failed update, of a stack with the token in its file", async () => {
    await dev.pulumi(["config", "set", "--secret", "hcloud:token", dev.hetzner.token]);
    newcomer.dropSetting("dev", "HCLOUD_TOKEN");
    expect(await dev.upFails({ "network.cidr": "10.9.0.0/16" })).to.match(/network\.cidr is .*10\.0\.0\.0\/16/);
    expect(await refused(dev, staging)).to.include("its last update failed");
  });
});
