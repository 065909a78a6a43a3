import { expect } from "chai";
import { describeProblem } from "../../config/values/problems";
import { LARGEST_SECRETS, nodeUserData } from "../../plan/boot/user-data";
import { findViolations } from "../../plan/checks/invariants";
import { upgradeProblems } from "../../plan/checks/upgrade";
import { emptyProject, findType, type HetznerProject } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";
import { problemsOf, sshKey } from "../support/problems";
import { planOf, stackSettings, type Settings } from "../support/stack";

const refusals = (settings: Settings, project?: HetznerProject): string[] =>
  problemsOf(() => planOf(settings, project));

/** The project after an `up` of these settings. */
function deployed(settings: Settings): HetznerProject {
  const project = emptyProject();
  const { nodes, balancers } = planOf(settings).fleet;
  const servers = nodes.map(({ name }, id) => ({ id, name, labels: { [LABELS.web]: "true" } }));
  return { ...project, fleet: { servers, objects: [], founded: true, balancerLocation: balancers.location } };
}

function soldOut(project: HetznerProject, ...types: string[]): HetznerProject {
  for (const name of types)
    Object.assign(findType(project.catalog, name)?.stock ?? {}, { fsn1: "sold out", hel1: "sold out" });
  return project;
}

const CHEAP_LINES = ["cx23", "cx33", "cx43", "cx53", "cax11", "cax21", "cax31", "cax41"];

describe("stock", () => {
  const project = () => soldOut(emptyProject(), ...CHEAP_LINES);

  it("refuses what is sold out, retired or unknown, naming the cheapest that is no smaller", () => {
    const nodePools = {
      a: { serverType: "cx33", count: 3 },
      b: { serverType: "cpx21" },
      c: { serverType: "cpx33" },
      d: { serverType: "cpx02" },
    };
    expect(refusals({ nodePools }, project())).to.deep.equal([
      'nodePools.a.serverType is "cx33", which is sold out in fsn1; use cpx32 (x86, 4 vCPU, 8 GB, 35.49 EUR a month), which is in stock',
      'nodePools.b.serverType is "cpx21", which is retired in fsn1; use cpx32 (x86, 4 vCPU, 8 GB, 35.49 EUR a month), which is in stock',
      'nodePools.c.serverType is "cpx33", which Hetzner does not offer; did you mean ccx33?',
      'nodePools.d.serverType is "cpx02", whose 1 GB cannot hold k3s and Longhorn; use cpx12 (x86, 1 vCPU, 2 GB, 11.49 EUR a month), which is in stock',
    ]);
  });

  it("lets servers that already run be, and refuses only more of them", () => {
    const running = soldOut(deployed({ nodePools: { w: { count: 2 } } }), "cpx32");
    expect(refusals({ nodePools: { w: { count: 2, labels: { a: "b" } } } }, running)).to.deep.equal([]);
    expect(refusals({ nodePools: { w: { count: 3 } } }, running).join()).to.match(
      /^nodePools.w.serverType .* sold out/,
    );
  });

  it("checks limits for the old and new servers of a roll together", () => {
    const fleet = (count: number, generation: number, type: string) => ({
      nodePools: { w: { count, generation } },
      loadBalancers: { web: { type } },
    });
    expect(refusals(fleet(13, 2, "lb11"), deployed(fleet(13, 1, "lb11"))).join()).to.include(
      "27 nodes serve the web until the old ones have left; use lb21",
    );
    expect(refusals(fleet(50, 2, "lb31"), deployed(fleet(50, 1, "lb31"))).join()).to.include("would be 101 together");
    expect(refusals(fleet(12, 2, "lb11"), deployed(fleet(12, 1, "lb11")))).to.deep.equal([]);
  });

  it("has dev on the cheapest type in stock that fits", () => {
    const { catalog } = project();
    const fitting = catalog.serverTypes
      .filter(
        ({ name }) => refusals({ controlPlane: { serverType: name, locations: ["hel1"] } }, project()).length === 0,
      )
      .sort((a, b) => (catalog.serverPrices[a.name]?.hel1 ?? 0) - (catalog.serverPrices[b.name]?.hel1 ?? 0));
    expect(planOf(stackSettings("dev")).fleet.nodes.map(({ serverType }) => serverType)).to.deep.equal([
      fitting[0]?.name,
    ]);
  });
});

describe("capacity", () => {
  it("refuses a pod that no one node can hold, however large the fleet", () => {
    const [line] = refusals({ nodePools: { w: { count: 9 } }, workloads: { mysql: { memory: "8Gi" } } });
    expect(line).to.match(
      /^workloads.mysql.memory is "8Gi", which does not fit the fleet: .* larger nodePools.w.serverType$/,
    );
  });

  it("refuses a fleet with no room for the extra pod of an update", () => {
    expect(refusals({ workloads: { openclaw: { memory: "2Gi" } } }).join()).to.include("during an update");
  });

  it("holds a pinned workload to its pool", () => {
    const nodePools = {
      small: { serverType: "cpx22", taints: "db:NoSchedule", storage: false },
      big: { serverType: "cpx62" },
    };
    expect(refusals({ nodePools, workloads: { mysql: { cpu: 2 } } })).to.deep.equal([]);
    expect(refusals({ nodePools, workloads: { mysql: { cpu: 2, pool: "small" } } }).join()).to.match(
      /^workloads.mysql.cpu is "2"/,
    );
  });

  it("does not count on a drained node", () => {
    expect(refusals({ nodes: { "control-1": { drain: true } } }).join()).to.include("every node there is drained");
  });

  it("needs a disk with room for each replica of a volume", () => {
    const settings = (replicas: number) => ({
      nodePools: { big: { serverType: "cpx62" } },
      storage: { replicas, volumes: { workspaces: "200Gi" } },
    });
    expect(refusals(settings(1))).to.deep.equal([]);
    expect(refusals(settings(2)).join()).to.match(/^storage.volumes.workspaces is "200Gi", .* room for 87Gi/);
  });

  it("refuses user data over 32 KiB, and takes five large keys", () => {
    const keys = (count: number) => ({ access: { sshKeys: Array.from({ length: count }, (_, i) => sshKey(i, 530)) } });
    expect(refusals(keys(5))).to.deep.equal([]);
    expect(refusals(keys(30)).join()).to.match(/^access.sshKeys is .* over Hetzner's limit of 32 KiB/);
  });
});

describe("the cluster's founding", () => {
  const founders = (project: HetznerProject) => {
    const { boot, fleet } = planOf({ controlPlane: { count: 3 }, nodePools: { w: {} } }, project);
    return fleet.nodes.map((node) => /cluster-init|-ca\.key/.test(nodeUserData(boot, node, LARGEST_SECRETS)));
  };
  it("falls to the first server alone", () =>
    expect(founders(emptyProject())).to.deep.equal([true, false, false, false]));
  it("falls to no one once the marker exists", () =>
    expect(founders(deployed({}))).to.deep.equal([false, false, false, false]));
});

describe("the monthly cost", () => {
  it("is itemised", () => {
    expect(planOf({ ...stackSettings("dev"), access: { apiCidrs: "203.0.113.7" } }).cost).to.deep.equal({
      currency: "EUR",
      total: 49.96,
      items: [
        { item: "control: cpx32 in hel1", quantity: 1, unitPrice: 29.99, total: 29.99 },
        { item: "gateway: cpx02 in hel1", quantity: 1, unitPrice: 4.99, total: 4.99 },
        { item: "IPv4 address in hel1", quantity: 2, unitPrice: 0.5, total: 1 },
        { item: "api balancer: lb11 in hel1", quantity: 1, unitPrice: 6.99, total: 6.99 },
        { item: "web balancer: lb11 in hel1", quantity: 1, unitPrice: 6.99, total: 6.99 },
      ],
    });
  });

  it("is as the README says for the three stacks", () => {
    expect((["dev", "staging", "prod"] as const).map((stack) => planOf(stackSettings(stack)).cost.total)).to.deep.equal(
      [44.47, 178.92, 350.91],
    );
  });

  it("names a running server that has left the price list", () => {
    const project = deployed({});
    project.catalog = { ...project.catalog, serverTypes: [], serverPrices: {} };
    expect(planOf({}, project).cost.unpriced).to.deep.equal(["control: cpx32 in fsn1"]);
  });
});

describe("edits of a live stack", () => {
  function violations(before: Settings, after: Settings): string[] {
    return findViolations(planOf(before).invariants, planOf(after, deployed(before)).invariants).map(describeProblem);
  }
  const own = { endpoint: "s3.example.com", bucket: "skills", accessKey: "key", secretKey: "secret-key" };
  const disks = (pool: object = {}) => ({ nodePools: { disks: { taints: ["disks=only:NoSchedule"], ...pool } } });
  const CASES: [Settings, Settings, string | undefined][] = [
    [disks(), {}, undefined],
    [disks(), disks({ generation: 2, taints: [] }), undefined],
    [disks(), disks({ generation: 2 }), undefined],
    [disks(), disks({ taints: [] }), undefined],
    [disks({ storage: false }), {}, undefined],
    [{}, disks(), undefined],
    [{}, { name: "other" }, 'name is "other", but it cannot change once deployed; set it to test'],
    [{}, { network: { podCidr: "10.50.0.0/16" } }, "network.podCidr"],
    [{}, { loadBalancers: { location: "hel1" } }, "loadBalancers.location"],
    [{}, { controlPlane: { locations: ["hel1"] } }, undefined],
    [
      {},
      { controlPlane: { locations: ["sin"] } },
      'controlPlane.locations is "in ap-southeast", but the network is in eu-central',
    ],
    [{ release: { longhorn: "v1.12.1" } }, {}, 'release.longhorn is "v1.12.0", but Longhorn cannot go back'],
    [{}, { storage: { volumes: { workspaces: "40Gi" } } }, "storage.volumes.workspaces"],
    [{}, { objectStorage: own }, "objectStorage.discardBuiltIn is false"],
    [{}, { objectStorage: { ...own, discardBuiltIn: true } }, undefined],
    [
      { nodePools: { w: { count: 2 } } },
      { nodePools: { w: { count: 2, storage: false } } },
      "nodePools.w.storage is false, but its nodes hold volume data",
    ],
    [{ nodePools: { w: {} } }, { nodePools: { w: { storage: false, generation: 2 } } }, undefined],
    [
      { release: { k3s: "v1.35.8+k3s1" } },
      { nodePools: { w: {} } },
      'release.k3s is "v1.36.5+k3s1", but new nodes of nodePools.w would join ahead',
    ],
  ];
  for (const [before, after, refusal] of CASES) {
    it(`${refusal ? "refuses" : "allows"} ${JSON.stringify(after)} after ${JSON.stringify(before)}`, () => {
      expect(violations(before, after).map((line) => line.slice(0, refusal?.length))).to.deep.equal(
        refusal ? [refusal] : [],
      );
    });
  }

  it("takes k3s forward by at most a minor, from the oldest node and the newest", () => {
    const fix = (target: string, ...running: string[]) => upgradeProblems(running, target)[0]?.fix;
    expect(fix("v1.35.10+k3s1", "v1.35.8+k3s1", "v1.34.9+k3s1")).to.equal(undefined);
    expect(fix("v1.36.5+k3s1", "v1.35.8+k3s1", "v1.34.9+k3s1")).to.include("skips a minor from v1.34.9+k3s1");
    expect(fix("v1.33.13+k3s1", "v1.33.13+k3s2")).to.include("cannot go back");
  });
});
