import type { V1Taint } from "@kubernetes/client-node";
import { expect } from "chai";
import { describeCapacity } from "../../plan/capacity/output";
import { EMPTY_CLUSTER, type LiveCluster } from "../../plan/live/cluster";
import { withLeavingTaints } from "../../plan/live/drift";
import { groupPatch, groupsDiffer } from "../../plan/live/groups";
import { emptyProject } from "../../plan/fleet/project";
import { problemsOf } from "../support/problems";
import { configOf, planOf, type Settings } from "../support/stack";

const withPool = (burst: object, more: Settings = {}): Settings => ({
  ...more,
  nodePools: { workers: { count: 3 }, burst: { autoscale: { max: 4 }, ...burst }, ...(more.nodePools as object) },
});
const groupsOf = (burst: object, more?: Settings) => planOf(withPool(burst, more)).fleet.groups;

describe("an autoscaled pool", () => {
  const refusals: [key: string, reason: string, settings: Settings][] = [
    ["nodePools.burst.autoscale.max", "", withPool({ autoscale: { min: 1 } })],
    ["nodePools.burst.autoscale.min", "lower min", withPool({ autoscale: { min: 5, max: 4 } })],
    ["nodePools.burst.count", "set autoscale.min to 2", withPool({ count: 2 })],
    ["nodePools.burst.storage", "without handing over its data", withPool({ storage: true })],
    ["nodePools.burst.volume", "without handing over its data", withPool({ volume: "50Gi" })],
    ["nodePools.burst.labels", "labels itself", withPool({ labels: { "node-role.kubernetes.io/agent": "true" } })],
    ["nodePools.burst.autoscale.max", "a network holds 100", withPool({ autoscale: { max: 98 } })],
    [
      "nodePools.burst.autoscale.fallbackType",
      "does not offer",
      withPool({ autoscale: { max: 1, fallbackType: "cpx33" } }),
    ],
    [
      "nodePools.burst.autoscale.fallbackType",
      "already",
      withPool({ serverType: "cpx32", autoscale: { max: 1, fallbackType: "CPX32" } }),
    ],
    [
      "nodePools.burst.private",
      "or to none",
      withPool({ private: true }, { nodePools: { b: { autoscale: { max: 1 } } } }),
    ],
    ["release.k3s", "needs Kubernetes 1.36", withPool({}, { release: { k3s: "v1.35.8+k3s1" } })],
    ["app.clusterAdmin", "could then read them", withPool({}, { app: { clusterAdmin: true } })],
    ["app.secretNamespaces", "the platform", withPool({}, { app: { secretNamespaces: ["clawfleet-autoscaler"] } })],
    ["workloads.mysql.pool", "is autoscaled", withPool({}, { workloads: { mysql: { pool: "burst" } } })],
    [
      "autoscaler.images.autoscaler",
      "outlive the stack",
      withPool({}, { autoscaler: { images: { autoscaler: "example.com/cluster-autoscaler:v1.35.2" } } }),
    ],
    [
      "loadBalancers.extra.mail.targets.pools",
      "without leaving a balancer",
      withPool(
        {},
        {
          loadBalancers: {
            extra: { mail: { listeners: [{ port: 25 }], targets: { pools: ["burst"] } } },
          },
        },
      ),
    ],
    [
      "controlPlane.schedulable",
      "or autoscale",
      { controlPlane: { schedulable: false }, nodePools: { a: { autoscale: { max: 3 } } } },
    ],
  ];
  for (const [key, reason, settings] of refusals) {
    it(`is refused at ${key}: ${reason}`, () => {
      const problems = problemsOf(() => planOf(settings));
      expect(
        problems.filter((line) => line.startsWith(key) && line.includes(reason)),
        problems.join("\n"),
      ).to.have.length(1);
    });
  }

  it("is the same however its numbers and type are typed", () => {
    expect(groupsOf({ autoscale: { min: "1", max: " 4 ", fallbackType: " CPX42" } })).to.deep.equal(
      groupsOf({ autoscale: { min: 1, max: 4, fallbackType: "cpx42" } }),
    );
  });

  it("shares its limits among its locations, in each of its types", () => {
    const groups = groupsOf({ locations: ["fsn1", "hel1"], autoscale: { min: 1, max: 5, fallbackType: "cpx42" } });
    expect(groups.map(({ location, min, max, fallback }) => [location, min, max, fallback])).to.deep.equal([
      ["fsn1", 1, 3, false],
      ["hel1", 0, 2, false],
      ["fsn1", 0, 3, true],
      ["hel1", 0, 2, true],
    ]);
  });

  it("keeps its groups' names unless the hardware changes, and shares none with another fleet", () => {
    const nameOf = (burst: object, name = "test") => groupsOf(burst, { name })[0]?.name ?? "";
    expect(nameOf({ autoscale: { min: 2, max: 9 }, labels: { a: "b" } })).to.equal(nameOf({}));
    const long = "a".repeat(30);
    const names = [nameOf({}), nameOf({ generation: 2 }), nameOf({ serverType: "cpx42" }), nameOf({}, long)];
    expect(new Set(names).size).to.equal(4);
    const longest = planOf({ name: long, nodePools: { a: { count: 3 }, ["b".repeat(20)]: { autoscale: { max: 1 } } } });
    expect(longest.fleet.groups[0]?.name).to.have.length(63 - 17);
  });

  it("is accepted while its type is sold out", () => {
    const project = structuredClone(emptyProject());
    for (const { name, stock } of project.catalog.serverTypes) if (name === "cpx42") stock.hel1 = "sold out";
    const hardware = { serverType: "cpx42", locations: ["hel1"] };
    const problems = (burst: object) => problemsOf(() => planOf(withPool({ ...hardware, ...burst }), project));
    expect(problems({})).to.deep.equal([]);
    expect(problems({ autoscale: undefined }).join()).to.include("sold out");
  });

  it("costs from what its minimum does as a count, to what its maximum does in the dearer type", () => {
    const fixed = (count: number, serverType: string) =>
      planOf(withPool({ autoscale: undefined, storage: false, count, serverType })).cost;
    const { cost } = planOf(withPool({ serverType: "cpx32", autoscale: { min: 1, max: 4, fallbackType: "cpx42" } }));
    expect([cost.least, cost.total]).to.deep.equal([fixed(1, "cpx32").total, fixed(4, "cpx42").total]);
    expect(fixed(1, "cpx32")).to.not.have.property("least");
  });

  it("has the capacity of its maximum, and is told to raise that for more", () => {
    const room = (burst: object) => describeCapacity(planOf(withPool(burst)).site, configOf().capacity).more;
    expect(room({})).to.deep.equal(room({ autoscale: undefined, storage: false, count: 4 }));
    const wishes = { app: { agentPools: ["burst"] }, capacity: { desktops: 4 } };
    expect(problemsOf(() => planOf(withPool({ autoscale: { max: 2 } }, wishes))).join()).to.include(
      "burst.autoscale.max",
    );
  });
});

describe("the nodes of an autoscaled group", () => {
  const taint = (key: string) => ({ key, value: "x", effect: "NoSchedule" as const });
  const group = { name: "g", labels: { tier: "new" }, taints: [taint("new")] };
  const node = (labels: object, taints: V1Taint[], status = "True") => ({
    metadata: { name: "n", labels: { "clawfleet/group": "g", ...labels } },
    spec: { taints },
    status: { conditions: [{ type: "Ready", status }] },
  });
  const cluster = (...nodes: object[]): LiveCluster => ({ ...EMPTY_CLUSTER, nodes });

  it("differ from the plan only while they are in service", () => {
    const differs = (one: object, groups = [group]) => groupsDiffer(cluster(one), groups);
    const good = node(group.labels, group.taints);
    expect(
      [good, node({}, [], "Unknown"), node({}, [taint("ToBeDeletedByClusterAutoscaler")])].map((one) => differs(one)),
    ).to.eql([false, false, false]);
    expect([differs(node({}, group.taints)), differs(node(group.labels, [])), differs(good, [])]).to.eql([
      true,
      true,
      true,
    ]);
  });

  it("lose the labels and taints that config has dropped, and keep those of others", () => {
    const before = { name: "g", labels: { old: "1" }, taints: [taint("old")] };
    expect(groupPatch(node({ old: "1", theirs: "1" }, [taint("old"), taint("theirs")]), group, before)).to.deep.equal({
      metadata: { labels: { old: null, tier: "new" } },
      spec: { taints: [taint("theirs"), taint("new")] },
    });
  });

  it("keep Longhorn until they have left, though their pool is no longer planned", () => {
    const manager = { spec: { template: { spec: { tolerations: [taint("agents")] } } } };
    const seen = { ...cluster(node({}, [taint("agents"), taint("passing")])), manager } as unknown as LiveCluster;
    expect(withLeavingTaints(seen, [], [])).to.deep.equal([taint("agents")]);
  });
});
