import { writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import * as fc from "fast-check";
import type { State } from "../../../cli/repair/state";
import { HetznerApi } from "../../../operations/hetzner/api";
import { startHetzner } from "../../../sandbox/hetzner";
import { expectNoLeaks } from "./expectations";
import { APP, eventually, UP, useStack, type Stack } from "./harness";

const SEED = 20_261_225;

/**
 * Killed runs leave objects with two field managers. The provider that is built from source is too old for our setting
 * enablePatchForce, and takes only this variable for it (patchForce in pkg/await/await.go).
 */
const FORCE = { PULUMI_K8S_ENABLE_PATCH_FORCE: "true" };

/** Ten stretches of a first up and then a roll. The seed picks the point within each. */
const STRETCHES: { what: string; count: (stack: Stack, output: string) => number; most: number; roll?: true }[] = [
  { what: "making keys", count: (_, output) => created(output, "tls:"), most: 8 },
  { what: "making the network", count: (stack) => posts(stack, /^\/networks/), most: 2 },
  { what: "making servers", count: (stack) => posts(stack, /^\/servers/), most: 2 },
  { what: "making balancers", count: (stack) => posts(stack, /^\/load_balancers/), most: 3 },
  { what: "installing Longhorn", count: (_, output) => created(output, "CustomResourceDefinition"), most: 10 },
  { what: "making claims", count: (stack) => events(stack, "replica-added"), most: 4 },
  { what: "starting workloads", count: (_, output) => created(output, "Service clawmanager"), most: 3 },
  { what: "adding nodes in a roll", count: (stack) => posts(stack, /^\/servers/), most: 3, roll: true },
  { what: "draining a node", count: (stack) => events(stack, "pod-evicted"), most: 3 },
  {
    what: "removing nodes",
    count: (stack) => events(stack, "node-deleted") + events(stack, "server-deleted"),
    most: 3,
  },
];

const created = (output: string, kind: string): number =>
  output.split("\n").filter((line) => line.includes(kind) && line.includes(" created")).length;
const posts = ({ hetzner }: Stack, at: RegExp): number =>
  hetzner.requests.filter(({ method, path }) => method === "POST" && at.test(path)).length;
const events = ({ cluster }: Stack, kind: string): number =>
  cluster.events.filter((event) => event.kind === kind).length;

describe("an up that is killed again and again", () => {
  const stack = useStack("dev");
  const draws = fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: STRETCHES.length });
  const refusals: string[] = [];

  before(() => {
    stack().edit({ nodePools: { workers: { count: 2 } }, "controlPlane.schedulable": false, "storage.replicas": 2 });
    // Long enough for a kill to land while Hetzner is at work.
    stack().hetzner.delays.default = 150;
  });

  for (const [i, { what, count, most, roll }] of STRETCHES.entries()) {
    const after = 1 + ((draws[i] ?? 0) % most);
    it(`is killed ${after} steps into ${what}`, async () => {
      if (roll) {
        await stack().up();
        await stack().expectFleet({ control: 1, workers: 2 });
        stack().edit({ "nodePools.workers.generation": 2 });
      }
      let output = "";
      const target = count(stack(), "") + after;
      const kill = new AbortController();
      const watch = setInterval(() => {
        if (count(stack(), output) >= target) kill.abort();
      }, 10);
      const { code, text } = await stack().attempt(UP, { signal: kill.signal, onOutput: (more) => (output += more) });
      clearInterval(watch);
      expect(code, text.slice(-3000)).to.equal(137);

      await stack().pulumi(["cancel", "--yes"]);
      if (what === "making servers") refusals.push(await stack().refused(["preview"]));
      const { code: repaired, text: said } = await repair();
      expect(repaired, said).to.equal(0);
    });
  }

  it("was told by the next up which server the state lacked, and the command for it", () => {
    expect(refusals.join()).to.match(
      /Hetzner already has what this run would create: .*Server clawfleet-dev-.*npm run repair/,
    );
  });

  it("is finished by the next up, with nothing lost and nothing left unowned", async () => {
    await stack().up();
    await stack().expectFleet({ control: 1, workers: 2 });
    expect(events(stack(), "cluster-founded")).to.equal(1);
    const made = stack().hetzner.requests.filter(({ method, path }) => method === "POST" && path === "/servers");
    expect(made, "no server is made twice").to.have.length(5);
    await expectNoLeaks(stack());
    expect(await stack().preview()).to.deep.equal([]);
  });

  async function repair(...args: string[]) {
    const { code, stdout, stderr } = await stack().sandbox.run("npm", ["run", "-s", "repair", "--", ...args], {
      env: { PULUMI_SKIP_CHECKPOINTS: "true" },
    });
    return { code, text: stdout + stderr };
  }

  async function urnsOf(type: RegExp): Promise<string[]> {
    const state = JSON.parse(await stack().pulumi(["stack", "export"])) as State;
    return state.deployment.resources.flatMap((one) => (type.test(one.type) ? one.urn : []));
  }
  const refresh = (urns: string[], env = {}) =>
    stack().pulumi(["refresh", "--yes", "--skip-preview", ...urns.flatMap((urn) => ["--target", urn])], { env });

  it("calls a token of another project that, and takes back all that a refresh with it has dropped", async () => {
    const { hetzner } = stack();
    const other = await startHetzner({ token: hetzner.token });
    const env = { HCLOUD_ENDPOINT: other.endpoint };
    const refuses = async (command: string[]) =>
      expect(await stack().refused(command, { env }))
        .to.include("The Hetzner token is of another project")
        .and.not.match(/\n\s+at /);
    try {
      // At first it has a stack of the same name. Ids are unique across real projects, but not across simulated ones.
      const api = new HetznerApi(other);
      const network = { name: "clawfleet-dev-network", ip_range: "10.0.0.0/16" };
      const [id = 0] = hetzner.project.networks.keys();
      for (let i = 100; i < id; i++) await api.call("POST", "/firewalls", { name: `filler-${i}` });
      await api.call("POST", "/networks", { ...network, labels: { "clawfleet/cluster": "clawfleet-dev" } });
      other.requests.length = 0;
      // The new pool's placement group refers to nothing, so Hetzner would make it.
      stack().edit({ "nodePools.more": {} });
      await refuses(UP);
      stack().edit({ "nodePools.more": undefined });
      await refuses(["destroy", "--yes", "--skip-preview"]);
      expect(other.requests.filter(({ method }) => method !== "GET")).to.deep.equal([]);

      other.project.networks.clear();
      other.project.firewalls.clear();
      await refuses(UP);
      expect(other.inventory()).to.deep.equal([]);
      await refresh(await urnsOf(/^hcloud:/), env);
    } finally {
      await other.stop();
    }
    expect(await urnsOf(/^hcloud:/)).to.deep.equal([]);
    const before = hetzner.inventory();
    const { code, text } = await repair();
    expect(code, text).to.equal(0);
    // A balancer's attachment and targets are made again, which changes nothing.
    const steps = await stack().preview();
    expect(steps.filter(({ op, urn }) => op !== "create" || !/LoadBalancer(Network|Target)::/.test(urn))).to.deep.equal(
      [],
    );
    expect(hetzner.inventory()).to.deep.equal(before);
  });

  it("takes back a server whose reply never came, and a service that a 503 made refresh drop", async () => {
    const { hetzner } = stack();
    hetzner.faults.add({ method: "POST", path: "/servers", code: "timeout", times: 1, inReply: true });
    await stack().upFails({ "nodePools.workers.count": 3 });
    const [service = ""] = await urnsOf(/LoadBalancerService$/);
    const clear = hetzner.faults.add({ method: "GET", path: /^\/load_balancers\/\d+$/, code: "unavailable" });
    await refresh([service]).finally(clear);
    expect(await urnsOf(/LoadBalancerService$/)).to.not.include(service);

    const { code, text } = await repair();
    expect(code, text).to.equal(0);
    expect(text).to.include("take back Server clawfleet-dev-workers-3").and.include("take back LoadBalancerService");
  });

  const scannerImage = async () =>
    (await stack().list<V1Deployment>("deployments", APP)).find(({ metadata }) => metadata?.name === "skill-scanner")
      ?.spec?.template.spec?.containers[0]?.image;

  it("is killed while it updates a Deployment and writes its state, which repair makes readable again", async () => {
    stack().cluster.failImage(/:v9\.9\.9$/);
    stack().edit({ "release.images.skillScanner": "v9.9.9" });
    const kill = new AbortController();
    const run = stack().attempt(UP, { signal: kill.signal, env: FORCE });
    const hasEnded = () => Promise.race([run.then(() => true), sleep(1000, false)]);
    while (!(await hasEnded())) if ((await scannerImage())?.endsWith("v9.9.9")) kill.abort();
    const { code, text } = await run;
    expect(code, text.slice(-3000)).to.equal(137);
    stack().edit({ "release.images.skillScanner": undefined });

    writeFileSync(path.join(stack().sandbox.dir, "../state/.pulumi/stacks/clawfleet/dev.json.attrs"), "");
    expect(await stack().refused(["cancel", "--yes"])).to.include("EOF");
    expect((await repair()).text).to.match(/Deleted \S+dev\.json\.attrs[^]*`pulumi cancel`/);
    await stack().pulumi(["cancel", "--yes"]);
  });

  it("undoes that update, makes a service again that was deleted by hand, and then is whole", async () => {
    const web = [...stack().hetzner.project.loadBalancers.values()].find(({ name }) => name.endsWith("-web"));
    await stack().byHand("POST", `/load_balancers/${web?.id ?? 0}/actions/delete_service`, { listen_port: 443 });
    await eventually(() => expect(web?.services).to.have.length(1));
    expect((await repair()).text).to.include("forget LoadBalancerService");
    await stack().up({}, { env: FORCE });
    expect(await scannerImage())
      .to.include("skill-scanner")
      .and.not.include("v9.9.9");
    expect(web?.services).to.have.length(2);
    await stack().expectFleet({ control: 1, workers: 3 });
    expect(await stack().preview()).to.deep.equal([]);
  });

  it("takes nothing with the whole state lost, and is managed again with a copy of it", async () => {
    const copy = stack().file("copy.json", await stack().pulumi(["stack", "export"]));
    await stack().pulumi(["stack", "import", "--file", stack().file("empty.json", { version: 3, deployment: {} })]);
    const { code, text } = await repair();
    expect(code).to.equal(1);
    expect(text).to.include("none is taken").and.include("pulumi stack import");
    await stack().pulumi(["stack", "import", "--file", copy]);
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal([]);
  });
});
