import type { V1DaemonSet } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Kube } from "../../../operations/kubernetes/client";
import { healthOf, type Replica, type VolumeHealth } from "../../../operations/longhorn/health";
import { addTolerations } from "../../../operations/longhorn/live-settings";
import { spareReplicas } from "../../../operations/longhorn/replica-count";

const LIVE = ["a", "b", "c"];
const THEN = "2026-12-24T00:00:00Z";

function health(name: string, numberOfReplicas: number, on: Record<string, Partial<Replica["spec"]>>): VolumeHealth {
  const replicas = Object.entries(on).map(([nodeID, change]) => ({
    metadata: { name: `${name}@${nodeID}` },
    spec: { volumeName: name, nodeID, healthyAt: THEN, active: true, ...change },
  }));
  const volume = { metadata: { name }, spec: { numberOfReplicas, size: 10 } };
  return healthOf(volume as VolumeHealth["volume"], replicas as Replica[], LIVE);
}

describe("a volume's healthy replicas", () => {
  const unused = { healthyAt: "" };
  const cases: [string, Parameters<typeof health>[2], string][] = [
    ["leave out a failed one", { a: {}, b: { failedAt: THEN } }, "a"],
    ["leave out one that is being built", { a: {}, b: unused }, "a"],
    ["leave out one on a dead node, which Longhorn has not noticed", { a: {}, dead: {} }, "a"],
    ["leave out the twin of an engine's upgrade", { a: {}, b: { active: false } }, "a"],
    ["are all that have a node, before its first attachment", { a: unused, b: unused, "": unused }, "ab"],
    ["are none when all are being rebuilt", { a: { ...unused, lastHealthyAt: THEN }, b: unused }, ""],
  ];
  for (const [behaviour, on, nodes] of cases) {
    it(behaviour, () =>
      expect(
        health("v", 3, on)
          .healthy.map(({ spec }) => spec.nodeID)
          .join(""),
      ).to.equal(nodes),
    );
  }
});

describe("a lowered replica count", () => {
  const all = { a: {}, b: {}, c: {} };
  const spare = (...args: Parameters<typeof spareReplicas>) =>
    spareReplicas(...args).map(({ metadata }) => metadata.name);

  it("frees room on every node alike", () => {
    const volumes = ["x", "y", "z"].map((name) => health(name, 2, all));
    expect(spare(volumes, 2).map((name) => name.slice(2))).to.have.members(LIVE);
  });

  it("takes the replicas that would have to move anyway", () => {
    expect(spare([health("x", 1, all)], 1, ["b"])).to.have.members(["x@a", "x@c"]);
    expect(spare([health("x", 2, { ...all, a: { evictionRequested: true } })], 2)).to.deep.equal(["x@a"]);
  });

  it("counts on no replica that is not healthy, and leaves a volume with a count of its own", () => {
    const ailing = health("x", 1, { a: {}, b: { failedAt: THEN }, c: { healthyAt: "" }, dead: {} });
    expect(spare([ailing, health("own", 2, all)], 1)).to.deep.equal([]);
  });
});

describe("new tolerations", () => {
  it("are added to each of Longhorn's own workloads that lacks one, and none is taken away", async () => {
    const [old, db] = ["old", "db"].map((key) => ({ key, operator: "Exists", effect: "NoSchedule" }));
    const listing = (all: Record<string, unknown[]>) => () => {
      const items = Object.entries(all).map(([name, tolerations]) => ({
        metadata: { name },
        spec: { template: { spec: { tolerations } } },
      }));
      return Promise.resolve({ items });
    };
    const patched: Record<string, unknown> = {};
    const patch = ({ name, body }: { name: string; body: V1DaemonSet }) =>
      Promise.resolve((patched[name] = body.spec?.template.spec?.tolerations));
    const apps = {
      listNamespacedDaemonSet: listing({ "engine-image": [old], plugin: [db] }),
      listNamespacedDeployment: listing({ attacher: [] }),
      patchNamespacedDaemonSet: patch,
      patchNamespacedDeployment: patch,
    };
    await addTolerations({ apps } as unknown as Kube, db ? [db] : []);
    expect(patched).to.deep.equal({ "engine-image": [old, db], attacher: [db] });
  });
});
