import { expect } from "chai";
import { k3sSettingsOf } from "../../plan/boot/snapshots";
import { findViolations } from "../../plan/checks/invariants";
import { dnsReplicas } from "../../plan/fleet/cluster-dns";
import { readsSecret } from "../../sandbox/cluster/k3s/snapshots";
import { BACKUPS, configOf, declaredBy, ofKind, planOf, type Settings } from "../support/stack";

describe("etcd's snapshots", () => {
  for (const k3s of [{}, { "etcd-snapshot-retention": 20 }]) {
    it(`go to the bucket in the Secret with the settings ${JSON.stringify(k3s)}`, () => {
      const settings = Object.entries(k3sSettingsOf(configOf({ backups: BACKUPS, k3s })));
      expect(readsSecret(Object.fromEntries(settings.map(([key, value]) => [key, String(value)])))).to.equal(true);
    });
  }
});

describe("a change of k3s's supervisor-metrics", () => {
  const old = planOf().invariants;
  const k3s = { "supervisor-metrics": true };
  const refused = (settings: Settings, before = old) =>
    findViolations(before, planOf(settings).invariants).map(({ key }) => key);

  it("is refused together with a new control-plane node, which could not join", () => {
    expect(refused({ k3s, controlPlane: { count: 3 } })).to.deep.equal(["k3s.supervisor-metrics"]);
    expect(refused({ controlPlane: { generation: 2 } }, planOf({ k3s }).invariants)).to.have.length(1);
  });

  it("is taken alone, with a new worker, and from a release that kept no record of it", () => {
    expect(refused({ k3s, nodePools: { workers: { count: 1 } } })).to.deep.equal([]);
    expect(refused({ k3s, controlPlane: { count: 3 } }, { ...old, supervisorMetrics: undefined })).to.deep.equal([]);
  });
});

describe("the API's balancer", () => {
  // A server passes the health check before it has joined etcd, and asks the balancer for the members.
  it("does not send every new connection to a joining server, which has the fewest", async () => {
    const api = ofKind(await declaredBy(), "LoadBalancer").find(({ name }) => name.endsWith("-api"));
    expect(api?.inputs.algorithm).to.deep.equal({ type: "round_robin" });
  });
});

describe("CoreDNS", () => {
  const pool = (workers: object): Settings => ({ nodePools: { workers: { count: 1, storage: false, ...workers } } });
  const cases: [string, Settings, number][] = [
    ["a lone node", {}, 1],
    ["two nodes", pool({}), 2],
    ["five nodes", pool({ count: 4 }), 2],
    [
      "a worker and a control plane that runs no workloads",
      { ...pool({ storage: true }), controlPlane: { schedulable: false } },
      2,
    ],
    ["a second node that it does not tolerate", pool({ taints: "gpu=true:NoSchedule" }), 1],
    ["a second node that only prefers other pods", pool({ taints: "gpu=true:PreferNoSchedule" }), 2],
    ["a second node for add-ons", pool({ taints: "CriticalAddonsOnly=true:NoExecute" }), 2],
    ["a second node that is cordoned", { ...pool({}), nodes: { "workers-1": { cordon: true } } }, 1],
  ];
  for (const [fleet, settings, replicas] of cases) {
    it(`has ${replicas} on ${fleet}`, () => {
      expect(dnsReplicas(planOf(settings).fleet.nodes)).to.equal(replicas);
    });
  }
});
