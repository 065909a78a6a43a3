/** A stack in a sandbox of its own, driven as an operator would. */
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Deployment, V1Job, V1Node, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { parseDocument } from "yaml";
import { dropCutNotes } from "../../../cli/repair/cut-notes";
import type { NodeInfo } from "../../../components/cluster/args";
import type { MonthlyCost } from "../../../plan/fleet/cost";
import type { BareCluster, BareOptions } from "../../../sandbox/cluster";
import { startSandbox, type RunOptions, type Sandbox } from "../../../sandbox/sandbox";
import { fixtureFile, FIXTURES, type FixtureStack } from "../../support/fixtures";
import { referencePath, standInLonghorn } from "../reference";

export interface Outputs {
  url: string;
  adminPassword: string;
  kubeconfig: string;
  webCa: string;
  webAddresses: { ipv4: string; ipv6: string };
  nodes: NodeInfo[];
  release: { k3s: string };
  monthlyCost: MonthlyCost;
}

export interface Step {
  op: string;
  urn: string;
}

export const APP = "clawmanager-system";
export const UP = ["up", "--yes", "--skip-preview"];

export interface StackOptions {
  /** Uses the sandbox's small stand-in for Longhorn's manifest, which saves time where Longhorn is not the subject. */
  smallLonghorn?: boolean;
}

/** Polls until `check` stops throwing, for what the cluster does in its own time. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await check();
    } catch (error) {
      if (attempt === 150) throw error;
      await sleep(400);
    }
  }
}

export class Stack {
  /** Everything that Pulumi has printed, but for commands asked to show secrets. */
  log = "";

  constructor(
    readonly sandbox: Sandbox,
    readonly name: string,
  ) {}

  static async start(stack: FixtureStack, { smallLonghorn }: StackOptions = {}): Promise<Stack> {
    process.env.LONGHORN_MANIFEST = referencePath("longhorn-v1.12.0.yaml");
    const sandbox = await startSandbox({
      settings: FIXTURES,
      stackFile: fixtureFile(stack),
      log: () => undefined,
      hetzner: { rateLimit: 1e6 },
    });
    if (smallLonghorn) Object.assign(sandbox.env, standInLonghorn(path.dirname(sandbox.dir)));
    return new Stack(sandbox, sandbox.stack);
  }

  get hetzner() {
    return this.sandbox.hetzner;
  }

  get cluster() {
    return this.sandbox.cluster;
  }

  get s3() {
    return this.sandbox.s3;
  }

  /** A new stack in the same sandbox. `kubectl` and the volumes' contents follow the newest cluster. */
  async another(name: string, changes: Record<string, unknown> = {}, from: FixtureStack = "dev"): Promise<Stack> {
    const file = this.file(`Pulumi.${name}.yaml`, readFileSync(fixtureFile(from), "utf8"));
    const stack = new Stack(this.sandbox, await this.sandbox.addStack(file));
    stack.edit(changes);
    return stack;
  }

  /** Makes a bucket and an account, and names them in the stack file. */
  useBackups(extra: Record<string, unknown> = {}) {
    const keys = { accessKey: "SANDBOXACCESSKEY", secretKey: "sandbox-secret-key" };
    const backups = { endpoint: "https://s3.sandbox.invalid", bucket: "claw", ...keys, ...extra };
    this.s3.addBucket(backups.bucket);
    this.s3.addAccount(backups.accessKey, backups.secretKey);
    this.edit({ backups });
    return backups;
  }

  /** Starts a cluster that has no Hetzner servers, and names it in the stack file. */
  async useBareCluster(options?: BareOptions): Promise<BareCluster> {
    const bare = await this.cluster.bootBareCluster(options);
    this.edit({ "cluster.kubeconfig": bare.kubeconfig });
    return bare;
  }

  async setSecret(dotted: string, value: string): Promise<void> {
    const args = ["config", "set", "--stack", this.name, "--secret", "--path", `clawfleet:${dotted}`, "--", value];
    const { code, stderr } = await this.sandbox.run("pulumi", args);
    expect(code, stderr).to.equal(0);
  }

  /** Runs a CronJob now, and says whether its first pod succeeded. */
  async runCronJob(namespace: string, name: string): Promise<boolean> {
    const job = `${name.slice(0, 40)}-${Date.now().toString(36)}`;
    await eventually(() => this.kubectl("create", "job", job, "-n", namespace, `--from=cronjob/${name}`));
    const succeeded = await eventually(async () => {
      const { status } = JSON.parse(await this.kubectl("get", "job", job, "-n", namespace, "-o", "json")) as V1Job;
      expect(status?.succeeded ?? status?.failed, `Job ${job} has ended`).to.be.above(0);
      return Boolean(status?.succeeded);
    });
    await this.kubectl("delete", "job", job, "-n", namespace, "--wait=false");
    return succeeded;
  }

  /** Edits the stack file, by dotted paths below `clawfleet:`. `undefined` removes a key. */
  edit(changes: Record<string, unknown>): void {
    const file = path.join(this.sandbox.dir, `Pulumi.${this.name}.yaml`);
    const document = parseDocument(readFileSync(file, "utf8"));
    for (const [dotted, value] of Object.entries(changes)) {
      const [key = "", ...rest] = dotted.split(".");
      const at = ["config", `clawfleet:${key}`, ...rest];
      if (value === undefined) document.deleteIn(at);
      else document.setIn(at, document.createNode(value));
    }
    writeFileSync(file, document.toString());
  }

  async attempt(args: string[], options?: RunOptions): Promise<{ code: number; stdout: string; text: string }> {
    const began = Date.now();
    const all = [...args, "--stack", this.name, "--non-interactive"];
    // Rewriting the state after every step is most of the engine's work, and matters only to a run that is killed.
    const env = { PULUMI_SKIP_CHECKPOINTS: String(!options?.signal), ...options?.env };
    const { code, stdout, stderr } = await this.sandbox.run("pulumi", all, { ...options, env });
    // As `repair` would, for the tests that do without it. Few kills cut a note, so one test cuts its own.
    if (options?.signal?.aborted) dropCutNotes(`file://${this.sandbox.dir}/../state`, { say: () => undefined });
    const text = stdout + stderr;
    if (!args.includes("--show-secrets")) this.log += text;
    const { CLAWFLEET_E2E_LOG: file } = process.env;
    if (file)
      appendFileSync(
        file,
        `\n$ pulumi ${args.join(" ")} (exit ${code}, ${Date.now() - began} ms)\n${text.slice(-20_000)}`,
      );
    return { code, stdout, text };
  }

  async pulumi(args: string[], options?: RunOptions): Promise<string> {
    const { code, stdout, text } = await this.attempt(args, options);
    expect(code, `pulumi ${args.join(" ")}\n${text.slice(-4000)}`).to.equal(0);
    return stdout;
  }

  /** What a command that must fail printed. */
  async refused(args: string[], options?: RunOptions): Promise<string> {
    const { code, text } = await this.attempt(args, options);
    expect(code, `pulumi ${args.join(" ")} should fail\n${text.slice(-2000)}`).to.not.equal(0);
    return text;
  }

  async up(changes: Record<string, unknown> = {}, options?: RunOptions): Promise<string> {
    this.edit(changes);
    return this.pulumi(UP, options);
  }

  async upFails(changes: Record<string, unknown> = {}): Promise<string> {
    this.edit(changes);
    return this.refused(UP);
  }

  async preview(changes: Record<string, unknown> = {}): Promise<Step[]> {
    this.edit(changes);
    const { steps } = JSON.parse(await this.pulumi(["preview", "--json"])) as { steps: Step[] };
    return steps.filter(({ op }) => op !== "same").map(({ op, urn }) => ({ op, urn }));
  }

  async destroy(): Promise<void> {
    const { length } = this.cluster.incidents;
    await this.pulumi(["destroy", "--yes", "--skip-preview"]);
    // A teardown drains nothing and keeps no quorum, by design.
    this.cluster.incidents.length = length;
  }

  async outputs(): Promise<Outputs> {
    return JSON.parse(await this.pulumi(["stack", "output", "--json", "--show-secrets"])) as Outputs;
  }

  npm(script: string, ...args: string[]) {
    return this.sandbox.run("npm", ["run", "-s", script, "--", "--stack", this.name, ...args]);
  }

  async kubectl(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.sandbox.run("kubectl", args);
    expect(code, `kubectl ${args.join(" ")}\n${stderr}`).to.equal(0);
    return stdout;
  }

  /** Writes a scratch file, and returns its path. */
  file(name: string, content: string | object): string {
    const file = path.join(this.sandbox.dir, "..", name);
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
    return file;
  }

  async list<T>(kind: string, namespace?: string): Promise<T[]> {
    const where = namespace ? ["-n", namespace] : ["-A"];
    return (JSON.parse(await this.kubectl("get", kind, ...where, "-o", "json")) as { items: T[] }).items;
  }

  nodes = () => this.list<V1Node>("nodes");
  pods = (namespace = APP) => this.list<V1Pod>("pods", namespace);

  /** Changes for a Deployment exactly when its pods are replaced. */
  async revisions(): Promise<Record<string, string | undefined>> {
    const all = await this.list<V1Deployment>("deployments");
    return Object.fromEntries(
      all.map(({ metadata }) => [metadata?.name ?? "", metadata?.annotations?.["deployment.kubernetes.io/revision"]]),
    );
  }

  servers() {
    return [...this.hetzner.project.servers.values()].filter(({ name }) => name.startsWith(`clawfleet-${this.name}-`));
  }

  /** The server in a slot, such as `workers-2`. */
  server(slot: string) {
    const [found, ...others] = this.servers().filter(({ name }) => name.startsWith(`clawfleet-${this.name}-${slot}-`));
    if (!found || others.length > 0)
      throw new Error(
        `${slot} is not one of ${this.servers()
          .map(({ name }) => name)
          .join(", ")}`,
      );
    return found;
  }

  /** What someone does in the Hetzner console. */
  async byHand(method: string, at: string, body?: object): Promise<void> {
    const headers = { Authorization: `Bearer ${this.hetzner.token}`, "Content-Type": "application/json" };
    const response = await fetch(`${this.hetzner.endpoint}${at}`, { method, headers, body: JSON.stringify(body) });
    expect(response.ok, await response.text()).to.equal(true);
  }

  async expectAllAvailable(): Promise<void> {
    await eventually(async () => {
      const all = await this.list<V1Deployment>("deployments");
      expect(all.map(({ metadata }) => metadata?.name)).to.include.members(["clawmanager-app", "mysql", "traefik"]);
      const short = all.filter(({ spec, status }) => (status?.availableReplicas ?? 0) < (spec?.replicas ?? 1));
      expect(short.map(({ metadata }) => metadata?.name)).to.deep.equal([]);
    });
  }

  /** Hetzner, Kubernetes and etcd agree on these slots, every workload runs, and the watcher saw nothing. */
  async expectFleet(pools: Record<string, number>): Promise<void> {
    const slots = Object.entries(pools).flatMap(([pool, count]) =>
      Array.from({ length: count }, (_, i) => `${pool}-${i + 1}`),
    );
    const names = slots.map((slot) => this.server(slot).name);
    expect(this.servers().map(({ name }) => name)).to.have.members(names);
    expect((await this.nodes()).map(({ metadata }) => metadata?.name)).to.have.members(names);
    expect(this.cluster.etcdMembers().map(({ live }) => live)).to.deep.equal(Array(pools.control).fill(true));
    await this.expectAllAvailable();
    expect(this.cluster.incidents).to.deep.equal([]);
  }
}

/** A stack for the tests of one `describe`, which build on each other and so stop at the first failure. */
export function useStack(
  name: FixtureStack,
  prepare?: (stack: Stack) => Promise<unknown>,
  options?: StackOptions,
): () => Stack {
  let stack: Stack | undefined;
  before(async function () {
    this.test?.parent?.bail(true);
    stack = await Stack.start(name, options);
    await prepare?.(stack);
  });
  after(() => stack?.sandbox.stop());
  return () => {
    if (!stack) throw new Error("the sandbox has not started");
    return stack;
  };
}

export const changedKeys = (before: Record<string, unknown>, after: Record<string, unknown>): string[] =>
  Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
