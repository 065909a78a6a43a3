import { expect } from "chai";
import * as fc from "fast-check";
import { contains, overlap } from "../../config/values/addresses";
import { hostRevision } from "../../plan/boot/host-files";
import { planNetwork } from "../../plan/fleet/network";
import { planNodes, type NodePlan } from "../../plan/fleet/nodes";
import { configOf, planOf, stackSettings, type Settings } from "../support/stack";

const RUNS = { seed: 3, numRuns: 100 };

const hardware = {
  serverType: fc.constantFrom("cpx32", "cpx42", "cax21"),
  image: fc.constantFrom("ubuntu-24.04", "ubuntu-26.04"),
  locations: fc.array(fc.constantFrom("fsn1", "nbg1", "hel1"), { minLength: 1, maxLength: 4 }),
  generation: fc.nat(2),
};
const pool = fc.record({
  count: fc.nat(23),
  ...hardware,
  storage: fc.boolean(),
  taints: fc.subarray(["a=b:NoSchedule"]),
  labels: fc.dictionary(fc.constantFrom("x", "y"), fc.constantFrom("1", "2")),
});
// Names that could be mistaken for one another's slots.
const poolName = fc.constantFrom("a", "a-1", "a-1-1", "b", "workers", "p".repeat(20));
const pools = fc.dictionary(poolName, pool, { maxKeys: 4 });

function nodesOf(nodePools: object, more: Settings = {}): NodePlan[] {
  return planNodes(configOf({ nodePools, loadBalancers: { web: { type: "lb31" } }, ...more }));
}
const outside = (name: string, nodes: NodePlan[]): NodePlan[] => nodes.filter((node) => node.pool !== name);

describe("a node's identity", () => {
  it("does not depend on the order of the pools", () => {
    const law = fc.property(pools, (all) => {
      expect(nodesOf(Object.fromEntries(Object.entries(all).reverse()))).to.deep.equal(nodesOf(all));
    });
    fc.assert(law, RUNS);
  });

  it("is untouched, like all else about it, when another pool comes, goes or changes", () => {
    const law = fc.property(pools, poolName, fc.option(pool), (all, name, changed) => {
      const after = Object.fromEntries(Object.entries({ ...all, [name]: changed }).filter(([, value]) => value));
      expect(outside(name, nodesOf(after))).to.deep.equal(outside(name, nodesOf(all)));
    });
    fc.assert(law, RUNS);
  });

  it("is untouched when its own pool is resized", () => {
    const law = fc.property(pool, fc.nat(40), (workers, count) => {
      const [before, after] = [nodesOf({ workers }), nodesOf({ workers: { ...workers, count } })];
      const kept = Math.min(before.length, after.length);
      expect(after.slice(0, kept)).to.deep.equal(before.slice(0, kept));
    });
    fc.assert(law, RUNS);
  });

  it("changes exactly with its type, image, location or generation", () => {
    const law = fc.property(pool, pool, fc.subarray(Object.keys(hardware)), (first, second, changed) => {
      const kept = Object.entries(first).filter(([key]) => key in hardware && !changed.includes(key));
      const pair = [first, { ...second, ...Object.fromEntries(kept) }].map((workers) => {
        const { name, serverType, image, location, placementGroup } =
          nodesOf({ workers: { ...workers, count: 2 } })[2] ?? {};
        return { name, placementGroup, is: [serverType, image, location, workers.generation].join() };
      });
      const [a, b] = pair;
      expect([a?.name === b?.name, a?.placementGroup === b?.placementGroup]).to.deep.equal(
        Array(2).fill(a?.is === b?.is),
      );
    });
    fc.assert(law, RUNS);
  });

  it("is a unique host name, in a group of at most ten even during a roll", () => {
    const law = fc.property(pools, pools, (before, after) => {
      const name = "n".repeat(30);
      const nodes = nodesOf(after, { name });
      expect(new Set(nodes.map((node) => node.name)).size).to.equal(nodes.length);
      const together = [...new Map([...nodesOf(before, { name }), ...nodes].map((node) => [node.name, node])).values()];
      for (const node of nodes) {
        expect(node.name).to.match(/^[a-z][a-z0-9-]{0,62}$/);
        expect(together.filter((other) => other.placementGroup === node.placementGroup).length).to.be.at.most(10);
      }
    });
    fc.assert(law, RUNS);
  });

  it("differs between stacks whose names and pools run together", () => {
    expect(nodesOf({ "b-c": {} }, { name: "a" })[1]?.name).to.not.equal(nodesOf({ c: {} }, { name: "a-b" })[1]?.name);
  });

  it("changes for the one node that is replaced, and for none that is drained", () => {
    const names = (nodes: object) => nodesOf({ w: { count: 3 } }, { nodes }).map(({ name }) => name);
    const after = names({ "w-1": { drain: true }, "w-2": { replace: true } });
    expect(after.map((name, i) => name === names({})[i])).to.deep.equal([true, true, false, true]);
  });

  it("keeps its host files when another pool is added, or its own labels and taints change", () => {
    const revisions = (nodePools: object) => {
      const { boot, fleet } = planOf({ nodePools });
      return fleet.nodes.slice(0, 2).map((node) => hostRevision(boot.host, node));
    };
    expect(revisions({ a: { labels: { x: "1" }, taints: "t:NoSchedule" }, b: {} })).to.deep.equal(revisions({ a: {} }));
  });

  it("is what released stacks have", () => {
    expect(planOf({ ...stackSettings("prod"), name: "clawfleet-prod" }).fleet.nodes.map(({ id }) => id)).to.deep.equal([
      "control-1-8cc39",
      "control-2-ccd13",
      "control-3-658d6",
      "workers-1-a9a29",
      "workers-2-a9a29",
      "workers-3-a9a29",
      "workers-4-a9a29",
    ]);
    expect(planOf({ name: "clawfleet-dev", nodePools: { w: {} } }).fleet.nodes.map(({ id }) => id)).to.deep.equal([
      "control-1-89088",
      "w-1-89088",
    ]);
  });
});

describe("the network plan", () => {
  it("has two subnets apart within any range, with the fixed addresses in the first", () => {
    for (let prefix = 8; prefix <= 24; prefix++) {
      const plan = planNetwork(
        configOf({ network: { cidr: `10.0.0.0/${prefix}`, podCidr: "172.16.0.0/16", serviceCidr: "172.17.0.0/16" } }),
      );
      expect(overlap(plan.infrastructureSubnet, plan.nodesSubnet)).to.equal(false);
      expect([plan.infrastructureSubnet, plan.nodesSubnet].map((subnet) => contains(plan.cidr, subnet))).to.deep.equal([
        true,
        true,
      ]);
      expect(contains(plan.infrastructureSubnet, `${plan.gatewayAddress}/32`)).to.equal(true);
    }
  });

  it("is what released stacks have", () => {
    expect(planNetwork(configOf())).to.include({
      infrastructureSubnet: "10.0.0.0/24",
      nodesSubnet: "10.0.1.0/24",
      apiAddress: "10.0.0.10",
      webAddress: "10.0.0.11",
      gatewayAddress: "10.0.0.12",
      clusterDns: "10.43.0.10",
    });
  });
});
