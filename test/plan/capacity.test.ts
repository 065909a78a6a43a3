import { expect } from "chai";
import fc from "fast-check";
import { ConfigError, describeProblem } from "../../config/values/problems";
import { describeCapacity, describeRoom } from "../../plan/capacity/output";
import { surelyFitting, type Host, type Pods } from "../../plan/capacity/packing";
import { emptyProject } from "../../plan/fleet/project";
import type { AddOnSpec } from "../../plan/services/add-on";
import { planStack } from "../../plan/stack";
import { edited } from "../support/live";
import { configOf, planOf, type Settings } from "../support/stack";

const project = emptyProject();
const PLANE = { count: 3, serverType: "cpx22", schedulable: false };
const shared = (count: number, serverType = "cpx42"): Settings => ({
  controlPlane: PLANE,
  nodePools: { workers: { count, serverType } },
});
const apart = (agents: Settings): Settings => ({
  controlPlane: PLANE,
  nodePools: { workers: { count: 3 }, agents },
  app: { agentPools: "agents" },
});

function refusalOf(settings: Settings): string {
  try {
    planOf(settings, project);
    return "";
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return error.problems.map(describeProblem).join("\n");
  }
}

const outputOf = (settings: Settings) => describeCapacity(planOf(settings, project).site, configOf(settings).capacity);

/** The edit that a refusal names, read as a person would. */
function editIn(refusal: string): Record<string, string> {
  const advice = /; set (.*), which (adds|saves|costs)/.exec(refusal)?.[1] ?? "";
  return Object.fromEntries([...advice.matchAll(/([\w.]+) to (\w+)/g)].map(([, key = "", value = ""]) => [key, value]));
}

describe("capacity", () => {
  describe("the count of pods that surely fit", () => {
    const size = { cpuMilli: 2000, memoryMib: 4096, pools: ["a"] };
    const host = (cpuMilli: number, memoryMib: number, pods = 100): Host => ({ pool: "a", cpuMilli, memoryMib, pods });
    const placesOn = ({ cpuMilli, memoryMib, pods }: Host) =>
      Math.max(0, Math.floor(Math.min(cpuMilli / 2000, memoryMib / 4096, pods)));

    /** Tries every way of placing the other pods. */
    function fewestPlaces(hosts: Host[], [pod, ...rest]: Pods[]): number {
      if (!pod) return hosts.map(placesOn).reduce((a, b) => a + b, 0);
      const withPod = (one: Host) => host(one.cpuMilli - pod.cpuMilli, one.memoryMib - pod.memoryMib, one.pods - 1);
      return Math.min(...hosts.map((one, i) => fewestPlaces(hosts.with(i, withPod(one)), rest)));
    }

    it("holds wherever the other pods are", () => {
      const steps = (step: number, max: number) => fc.integer({ min: 0, max }).map((n) => n * step);
      const hosts = fc.array(fc.tuple(steps(250, 40), steps(512, 40), fc.integer({ min: 1, max: 8 })), {
        minLength: 1,
        maxLength: 3,
      });
      const others = fc.array(fc.tuple(steps(250, 9), steps(512, 9)), { maxLength: 5 });
      const law = fc.property(hosts, others, (sizes, requests) => {
        const nodes = sizes.map((one) => host(...one));
        const pods = requests.map(([cpuMilli, memoryMib]) => ({ cpuMilli, memoryMib, pools: ["a"], count: 1 }));
        expect(surelyFitting(size, nodes, pods).count).to.be.at.most(fewestPlaces(nodes, pods));
      });
      fc.assert(law, { seed: 15, numRuns: 400 });
    });

    it("gives up only the places that the other pods can spoil", () => {
      const nodes = [host(6500, 16_000), host(6500, 16_000), host(6500, 16_000)];
      const beside = (count: number) =>
        surelyFitting(size, nodes, [{ cpuMilli: 250, memoryMib: 64, pools: ["a"], count }]);
      expect([0, 2, 3, 6].map((count) => beside(count).count)).to.deep.equal([9, 9, 8, 7]);
    });
  });

  it("is refused with what the fleet holds, the edit and its price", () => {
    const refusal = refusalOf({ ...shared(4), capacity: { users: 200, liteInstances: 200, desktops: 20 } });
    expect(refusal).to.equal(
      "capacity.desktops is 20, but with one node lost the fleet holds 2 beside 200 Lite instances, for lack of memory " +
        "and disk for replicas; set nodePools.workers.count to 12, which adds 559.92 EUR a month",
    );
  });

  it("names an edit that is accepted, at its price, while nothing smaller is", () => {
    const type = fc.constantFrom("cpx32", "cpx42", "cpx52");
    const count = fc.integer({ min: 1, max: 5 });
    const fleets = fc.oneof(
      type.map((serverType) => ({ controlPlane: { serverType } })),
      fc.tuple(count, type).map((pool) => shared(...pool)),
      fc.record({ count, serverType: type, storage: fc.boolean() }).map(apart),
      fc.record({ count, serverType: type, volume: fc.constant("100Gi") }).map(apart),
    );
    const numbers = fc.record({ liteInstances: fc.nat(260), desktops: fc.nat(12) });
    const law = fc.property(fleets, numbers, (fleet, capacity) => {
      const settings = { ...fleet, capacity };
      const refusal = refusalOf(settings);
      fc.pre(refusal !== "");
      const edit = editIn(refusal);
      const price = planOf(edited(settings, edit), project).cost.total - planOf(fleet, project).cost.total;
      expect(refusal).to.include(
        Math.abs(price) < 0.005 ? "costs nothing" : `${Math.abs(price).toFixed(2)} EUR a month`,
      );
      for (const [key, value] of Object.entries(edit).filter(([, one]) => /^\d/.test(one))) {
        const less = value.replace(/\d+/, (amount) => String(Number(amount) - 1));
        expect(refusalOf(edited(settings, { ...edit, [key]: less })), `${key}: ${less}`).to.not.equal("");
      }
    });
    fc.assert(law, { seed: 15, numRuns: 8 });
  });

  it("grows the cheaper of two pools that would do", () => {
    const pools = { workers: { count: 4, serverType: "cpx42" }, dear: { count: 1, serverType: "ccx33" } };
    const fleet = { controlPlane: PLANE, nodePools: pools };
    const refusal = refusalOf({ ...fleet, capacity: { desktops: outputOf(fleet).more.desktops + 1 } });
    expect(editIn(refusal)).to.have.keys("nodePools.workers.count");
  });

  it("names another type where no number of nodes would do, and says when nothing would", () => {
    expect(editIn(refusalOf({ ...shared(6, "cpx22"), capacity: { desktops: 1 } }))).to.have.property(
      "nodePools.workers.serverType",
    );
    expect(refusalOf({ ...shared(4), capacity: { desktops: 5000 } })).to.include("within 100 servers, so lower it");
  });

  it("counts memory, pods, replicated disk and the shared volume", () => {
    const lackOf = (changes: Settings) => /for lack of ([^;]*)/.exec(refusalOf(edited(shared(4), changes)))?.[1];
    expect(lackOf({ capacity: { desktops: 4, desktop: { cpu: 1, memory: "8Gi" } } })).to.equal("memory");
    expect(lackOf({ capacity: { desktops: 3, desktop: { disk: "100Gi" } } })).to.equal("disk for replicas");
    expect(lackOf({ capacity: { liteInstances: 201 } })).to.equal("room in storage.volumes.workspaces");
    const tiny = { cpu: "10m", memory: "10Mi", disk: "1Gi" };
    expect(lackOf({ capacity: { desktops: 50, desktop: tiny }, k3s: { "kubelet-arg": "max-pods=20" } })).to.equal(
      "room for pods",
    );
  });

  it("counts an add-on's requests and claims", () => {
    const desktopsBeside = (spec: Partial<AddOnSpec>) => {
      const config = configOf(shared(4));
      const { site } = planStack(config, project, [{ key: "extra", isOn: () => true, ...spec }]);
      return describeCapacity(site, config.capacity).more.desktops;
    };
    const workload = {
      kind: "DaemonSet" as const,
      name: "extra",
      imageKeys: [],
      requests: { cpuMilli: 2000, memoryMib: 4096 },
    };
    const specs = [{}, { workloads: () => [workload] }, { volumesGib: () => [100] }];
    expect(specs.map(desktopsBeside)).to.deep.equal([6, 3, 2]);
  });

  it("accepts as many more as it says, and not one more", () => {
    const capacity = { users: 50, liteInstances: 50, desktops: 2 };
    for (const fleet of [
      shared(5),
      apart({ count: 4, serverType: "cpx42" }),
      { controlPlane: { serverType: "cpx62" } },
    ]) {
      const { more } = outputOf({ ...fleet, capacity });
      for (const key of ["liteInstances", "desktops"] as const) {
        const asking = (extra: number) =>
          refusalOf({ ...fleet, capacity: { ...capacity, [key]: capacity[key] + extra } });
        expect([asking(more[key]), asking(more[key] + 1) === ""]).to.deep.equal(["", false]);
      }
    }
  });

  it("loses no node of a fleet of one, and says so, but does lose a lone agent node", () => {
    expect(describeRoom(outputOf({ controlPlane: { serverType: "cpx42" } }))).to.match(
      / 1 more desktop, and no node to spare/,
    );
    expect(refusalOf({ ...apart({ serverType: "cpx52" }), capacity: { desktops: 1 } }))
      .to.include("with one node lost the fleet holds 0")
      .and.include("nodePools.agents.count to 2,");
  });

  it("takes a drained node for the one that is lost", () => {
    const capacity = { desktops: outputOf(shared(4)).more.desktops };
    expect(refusalOf({ ...shared(4), capacity, nodes: { "workers-1": { drain: true } } })).to.equal("");
  });

  it("refuses a platform that would not fit the nodes that are left", () => {
    const settings = edited(apart({ count: 2 }), {
      "nodePools.workers.count": 2,
      "workloads.mysql.memory": "3Gi",
      "workloads.skillScanner.memory": "3Gi",
      "nodePools.workers.serverType": "cpx32",
    });
    const small = edited(settings, { "workloads.skillScanner.memory": "2500Mi" });
    expect(refusalOf(small)).to.equal("");
    expect(refusalOf({ ...small, capacity: { desktops: 0 } })).to.include(
      "the platform's own pods do not fit; set nodePools.workers.count to 3",
    );
  });
});
