import { expect } from "chai";
import * as fc from "fast-check";
import { expectNoLeaks } from "./expectations";
import { UP, useStack, type Stack } from "./harness";

const SEED = 20_261_225;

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
      const repair = await stack().npm("repair");
      expect(repair.code, repair.stderr).to.equal(0);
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
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal([]);
  });
});
