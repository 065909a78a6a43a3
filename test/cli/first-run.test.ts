import { readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { parse } from "yaml";
import { firstRun, LONGEST_HOURS, sayCost, tearDown, type ThrowAway } from "../../.github/scripts/first-run/steps";
import { openThrowAway } from "../../.github/scripts/first-run/throw-away";
import { describeError } from "../../operations/base/wait";

const FLEET = { serverType: "cpx32", location: "hel1" };

/** Records every call, and fails those that a test picks. */
class Fake implements ThrowAway {
  readonly id = "7";
  readonly folder = "runs/7";
  readonly calls: string[] = [];
  readonly said: string[] = [];
  readonly abort = new AbortController();
  hasState = false;
  servers = false;
  fails: (call: string, index: number) => boolean = () => false;
  checks = [{ name: "site", result: "passed" }];

  private call(name: string): Promise<void> {
    this.calls.push(name);
    return this.fails(name, this.calls.length - 1) ? Promise.reject(new Error(`${name} broke`)) : Promise.resolve();
  }
  say(text: string) {
    this.said.push(text);
    if (text.includes("an hour")) this.calls.push("the cost");
  }
  create() {
    this.hasState = true;
    return this.call("create");
  }
  async forget() {
    await this.call("forget");
    this.hasState = false;
  }
  async monthlyCost() {
    await this.call("preview");
    return { currency: "EUR", total: 124.8, items: [{ item: "cpx32", quantity: 3, total: 124.8 }], unpriced: [] };
  }
  async run(command: string[], signal?: AbortSignal) {
    const name = command[command[0] === "pulumi" ? 1 : 0] ?? "";
    // An `up` that fails has made servers too.
    if (name === "up") this.servers = true;
    const failure = await this.call(name).catch(describeError);
    if (failure !== undefined || signal?.aborted) return { code: 1, stdout: "" };
    if (name === "destroy") this.servers = false;
    return { code: 0, stdout: JSON.stringify({ checks: this.checks }) };
  }
  configure = (settings: object) => this.call(`set ${Object.entries(settings).flat().join(" ")}`);
  find = () => Promise.resolve(this.hasState);
  restoreFromKit = () => this.call("kit");
  leaveMarks = () => this.call("write");
  findMarks = () => this.call("read");
  leftAtHetzner = () => Promise.resolve(this.servers ? ["servers/one"] : []);

  start = () => firstRun(this, FLEET, this.abort.signal);
  actions = () => this.calls.filter((call) => !call.startsWith("set")).join(", ");
}

describe("the first run", () => {
  const TEAR_DOWN = "cancel, repair, destroy, forget";
  let stack: Fake;
  beforeEach(() => (stack = new Fake()));

  async function eachCallBeforeTheEnd(): Promise<number[]> {
    await stack.start();
    return [...stack.calls.slice(0, -4).entries()].flatMap(([index, call]) => (call === "the cost" ? [] : index));
  }

  it("says the cost, takes every step, and leaves nothing", async () => {
    expect(await stack.start()).to.equal(true);
    expect(stack.actions()).to.equal(
      "create, preview, the cost, up, status, verify, write, up, status, up, status, backup, " +
        `kit, destroy, up, status, read, verify, ${TEAR_DOWN}`,
    );
    expect(
      stack.calls
        .join()
        .match(/workers\.(count|generation) \d/g)
        ?.join(),
    ).to.equal("workers.count 2,workers.count 0,workers.count 1,workers.generation 2");
    expect(stack.said.join()).to.include("about 0.20 EUR an hour, and about 1.20 EUR if the run takes 5 hours");
  });

  it("deploys nothing when it is asked for the cost", async () => {
    expect(await sayCost(stack, FLEET, stack.abort.signal)).to.equal(true);
    expect(stack.actions()).to.equal(`create, preview, the cost, ${TEAR_DOWN}`);
  });

  it("fails and destroys the stack, whichever call fails", async () => {
    for (const failing of await eachCallBeforeTheEnd()) {
      const broken = new Fake();
      broken.fails = (_call, index) => index === failing;
      expect(await broken.start(), stack.calls[failing]).to.equal(false);
      expect(broken, stack.calls[failing]).to.include({ servers: false, hasState: false });
    }
  });

  it("destroys the stack, wherever it is interrupted before its last step's end", async () => {
    for (const interrupted of await eachCallBeforeTheEnd()) {
      const broken = new Fake();
      broken.fails = (_call, index) => {
        if (index === interrupted) broken.abort.abort();
        return false;
      };
      expect(await broken.start(), stack.calls[interrupted]).to.equal(false);
      expect(broken, stack.calls[interrupted]).to.include({ servers: false, hasState: false });
    }
  });

  it("goes on after a check that is not passed, and excuses only one node's lack of a second", async () => {
    stack.checks.push({ name: "shared storage longhorn-rwx from two nodes", result: "unchecked" });
    expect(await stack.start()).to.equal(false);
    expect(stack.said.filter((line) => line.includes("FAILED")).join()).to.match(/^Verify again [^,]* is unchecked\.$/);
    stack.checks = [{ name: "login", result: "unchecked" }];
    await stack.start();
    expect(stack.said.filter((line) => line.includes('"login" is unchecked'))).to.have.length(2);
  });

  it("keeps the state and says what is billed if destroy fails, so that a later one can finish", async () => {
    stack.fails = (call) => call === "destroy";
    expect(await stack.start()).to.equal(false);
    expect(stack).to.include({ servers: true, hasState: true });
    expect(stack.said.slice(-2).join()).to.include("servers/one").and.include("runs/7").and.include("the id 7");
    stack.fails = (call) => call === "cancel" || call === "repair";
    expect(await tearDown(stack)).to.equal(true);
    expect(stack).to.include({ servers: false, hasState: false });
  });

  it("keeps the state if Hetzner has more than destroy knew of, or cannot be asked", async () => {
    for (const left of [() => Promise.resolve(["volumes/stray"]), () => Promise.reject(new Error("no answer"))]) {
      Object.assign(stack, { hasState: true, leftAtHetzner: left });
      expect(await tearDown(stack)).to.equal(false);
      expect(stack.hasState).to.equal(true);
    }
  });

  it("says so if its folder cannot be emptied", async () => {
    stack.fails = (call) => call === "forget";
    expect(await stack.start()).to.equal(false);
    expect(stack.said.at(-1)).to.include("runs/7 is in the bucket");
  });

  it("touches nothing of another run that has its id", async () => {
    stack.hasState = true;
    expect(await stack.start().catch(describeError)).to.include("already");
    expect(stack.calls).to.deep.equal([]);
  });

  it("names the settings that are missing, and takes no id that could lead out of its folder", async () => {
    const env = { HCLOUD_TOKEN: "x", PULUMI_CONFIG_PASSPHRASE: "x", BUCKET_NAME: "claw", BUCKET_ENDPOINT: "" };
    expect(await openThrowAway("7", {}).catch(describeError)).to.include("HCLOUD_TOKEN, PULUMI_CONFIG_PASSPHRASE");
    expect(await openThrowAway("7", env).catch(describeError)).to.include("BUCKET_ENDPOINT, BUCKET_ACCESS_KEY");
    for (const id of ["", "../prod"]) expect(await openThrowAway(id, env).catch(describeError)).to.include("The id is");
  });

  it("has a workflow that starts only by hand, always destroys, and ends within the time that the cost is for", () => {
    const { on, jobs } = parse(readFileSync(path.join(__dirname, "../../.github/workflows/first-run.yml"), "utf8")) as {
      on: object;
      jobs: Record<"run" | "destroy", { "timeout-minutes": number }>;
    };
    expect(on).to.have.keys("workflow_dispatch");
    expect(jobs.destroy).to.include({ needs: "run", if: "always()" });
    expect(jobs.run["timeout-minutes"] + jobs.destroy["timeout-minutes"]).to.equal(LONGEST_HOURS * 60);
  });
});
