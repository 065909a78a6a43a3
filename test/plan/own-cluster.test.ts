import { expect } from "chai";
import { ADD_ONS } from "../../components/add-ons";
import { describeProblem } from "../../config/values/problems";
import { findViolations } from "../../plan/checks/invariants";
import { planOwnCluster, suitableCluster, type OwnClusterFacts } from "../../plan/own-cluster";
import { problemsOf } from "../support/problems";
import { BACKUPS, configOf, declaredBy, ofKind, planOf, type Settings } from "../support/stack";

const cluster = { kubeconfig: "users:\n- user: { token: hunter2 }" };
const classes = { cluster: { ...cluster, storageClasses: { singleWriter: "a", shared: "b" } } };

function plan(settings: Settings = {}, found: Partial<OwnClusterFacts> = {}) {
  const config = configOf({ cluster, ...settings });
  if (!config.cluster) throw new Error("no cluster");
  return planOwnCluster(config, config.cluster, { ...suitableCluster(config), ...found }, ADD_ONS);
}

const REFUSED: [Settings, Partial<OwnClusterFacts>, string][] = [
  [{ nodePools: { workers: {} } }, {}, "nodePools is set, but cluster.kubeconfig brings a cluster"],
  [{ access: { apiCidrs: "203.0.113.7" } }, {}, 'access.apiCidrs is ["203.0.113.7/32"], but cluster.kubeconfig'],
  [{ workloads: { mysql: { pool: "db" } } }, {}, 'workloads.mysql.pool is "db", but cluster.kubeconfig'],
  [{ ...classes, storage: { encrypted: true } }, {}, "storage.encrypted is true, but that is a setting of Longhorn"],
  [{ ...classes, backups: BACKUPS, restore: { from: "prod" } }, {}, "cluster.storageClasses is"],
  [{ storage: { replicas: 3 } }, { openNodes: 2 }, "storage.replicas is 3, but each replica needs a node of its own"],
  [
    {},
    { namespaces: ["longhorn-system"] },
    "cluster.kubeconfig is [secret], but that cluster has a Longhorn of its own",
  ],
  [{}, { namespaces: ["clawmanager-system"] }, "cluster.kubeconfig is [secret], but that cluster has a namespace"],
  [classes, { minor: 29 }, "cluster.kubeconfig is [secret], but it runs Kubernetes 1.29; upgrade it to 1.30"],
  [{}, { minor: 40 }, 'release.longhorn is "v1.12.0", which supports Kubernetes up to 1.36'],
  [{ domain: "claw.example.com" }, { hasCertManager: false }, 'domain is "claw.example.com", but Let\'s Encrypt needs'],
];

describe("a cluster that the user brings", () => {
  for (const [settings, found, message] of REFUSED) {
    it(`refuses: ${message}`, () => {
      expect(problemsOf(() => plan(settings, found)).map((line) => line.slice(0, message.length))).to.deep.equal([
        message,
      ]);
    });
  }

  it("may have a Longhorn of its own if its classes are named, and what this stack has put there", () => {
    expect(problemsOf(() => plan(classes, { namespaces: ["longhorn-system"] }))).to.deep.equal([]);
    expect(
      problemsOf(() => plan({}, { namespaces: ["longhorn-system", "clawfleet-edge"], owner: "test" })),
    ).to.deep.equal([]);
  });

  it("cannot be swapped for a fleet, for another cluster or for other classes once deployed", () => {
    const own = plan().invariants;
    const edits = [
      [planOf().invariants, own],
      [own, planOf().invariants],
      [own, plan({}, { id: "another" }).invariants],
      [own, plan(classes).invariants],
    ] as const;
    expect(edits.map(([old, next]) => findViolations(old, next).map(describeProblem).join())).to.satisfy(
      (lines: string[]) => lines.every((line) => /^cluster\.(kubeconfig|storageClasses)/.test(line)),
    );
    const claims = { mysql: { gib: 5, onCsi: true } };
    expect(findViolations(own, own, { servers: [], claims }), "Hetzner's driver, run by the user").to.deep.equal([]);
    expect(findViolations(own, plan({}, { openNodes: 9, hostRanges: [] }).invariants)).to.deep.equal([]);
  });

  it("gets nothing of Hetzner's or k3s's, and uses the cert-manager that it has", async () => {
    const all = await declaredBy({ cluster, domain: "claw.example.com", backups: BACKUPS });
    expect(all.filter(({ type, options }) => /hcloud|HelmChart/.test(type) || options.deletedWith)).to.deep.equal([]);
    expect([ofKind(all, "Certificate"), ofKind(all, "RecurringJob")].map(({ length }) => length)).to.deep.equal([1, 3]);
  });
});
