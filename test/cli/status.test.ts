import { readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { parseOutputs } from "../../cli/shared/outputs";
import { judgeBackups } from "../../cli/status/backups";
import { statusOutputs } from "../../cli/status/gather";
import { judge } from "../../cli/status/judge";
import {
  NAMESPACES,
  namespacesToObserve,
  type AutoscaledNode,
  type Observation,
  type ObservedCluster,
  type ObservedNode,
  type Reboots,
} from "../../cli/status/observation";
import { toText } from "../../cli/status/print";
import { parseSeconds, untilHealthy } from "../../cli/status/wait";

const now = new Date("2027-01-01T00:00:00Z");
const release = { k3s: "v1.36.5+k3s1", longhorn: "v1.12.0" };

type Reachable = Observation & { cluster: ObservedCluster };
type Edit = (observed: Reachable) => unknown;

function nodeNamed(name: string): ObservedNode {
  const role = name.startsWith("cp") ? { role: "server", voter: true } : { role: "agent" };
  return { name, ready: true, cordoned: false, version: release.k3s, ...role };
}

function observedAfter(...edits: Edit[]): Reachable {
  const nodes = ["cp-1", "cp-2", "cp-3", "w-1"].map(nodeNamed);
  const volumes = [{ name: "clawmanager-system/data", state: "attached", robustness: "healthy" }];
  const workloads = NAMESPACES.map((namespace, index) => {
    const place = { images: [], nodes: ["w-1"], volumes: index === 0 ? volumes : [] };
    return { namespace, name: "main", kind: "Deployment", ready: 2, wanted: 2, ...place };
  });
  const observed: Reachable = {
    url: "https://claw.test",
    planned: nodes.map(({ name, role }) => ({ name, role })),
    release,
    certificates: [{ name: "kubeconfig", state: "issued", notAfter: "2027-06-01T00:00:00.000Z" }],
    cluster: { nodes, etcdReadyz: 200, longhorn: release.longhorn, workloads, volumes },
  };
  for (const edit of edits) edit(observed);
  return observed;
}

const reportAfter = (...edits: Edit[]) => judge(observedAfter(...edits), now);

const node =
  (name: string, change: Partial<ObservedNode>): Edit =>
  ({ cluster }) =>
    Object.assign(cluster.nodes.find((candidate) => candidate.name === name) ?? {}, change);
const volume =
  (state: string, robustness: string, healthy = 3): Edit =>
  ({ cluster }) =>
    Object.assign(cluster.volumes[0] ?? {}, { state, robustness, replicas: { healthy, wanted: 3 } });
const expiring =
  (notAfter: string): Edit =>
  (observed) =>
    observed.certificates.push({ name: "edge-tls", state: "issued", notAfter });
const pending: Edit = (observed) => observed.certificates.push({ name: "lets-encrypt-tls", state: "pending" });
const unreachable = (observed: Observation) =>
  (observed.cluster = { unreachable: "https://api.test:6443: socket hang up" });

const inState =
  (name: string, joined: boolean): Edit =>
  (observed) =>
    (observed.servers = [{ name, role: "agent", joined }]);
const registers =
  (name: string, ready: boolean): Edit =>
  ({ cluster }) =>
    cluster.nodes.push({ ...nodeNamed(name), ready });
const percent = (used: number) => ({ used, total: 100 });
const diskAt = (used: number) => node("w-1", { usage: { cpu: percent(25), memory: percent(50), disk: percent(used) } });
const claimAt =
  (name: string, used: number): Edit =>
  ({ cluster }) =>
    (cluster.volumes = [...cluster.volumes, { name, state: "attached", robustness: "healthy", use: percent(used) }]);
const stuck =
  (unplaced: boolean, reason = "why", count = 1): Edit =>
  ({ cluster }) => {
    const all = Array.from({ length: count }, (_, i) => ({ name: `u/desk-${i}`, reason, unplaced }));
    cluster.instances = { running: 2, starting: 0, stopped: 0, stuck: all };
  };
const reboots =
  (change: Partial<Reboots>): Edit =>
  ({ cluster }) =>
    (cluster.reboots = { lock: { state: "free" }, waiting: [], silent: [], ...change });
const needsReboot = (day: number, heldBy?: string) =>
  reboots({ waiting: [{ node: "w-1", since: `2026-12-${day}T00:00:00Z`, heldBy }] });

describe("status: judging", () => {
  it("finds nothing wrong with a cordon, a detached volume, a pending certificate or one with 14 days left", () => {
    const edits = [
      node("w-1", { cordoned: true }),
      volume("detached", "unknown"),
      pending,
      expiring("2027-01-15T00:00:00Z"),
      diskAt(79),
      needsReboot(25),
      inState("w-1", true),
    ];
    expect(reportAfter(...edits)).to.deep.include({ healthy: true, findings: [] });
  });

  it("counts autoscaled nodes as the stack's, and waits for none that comes or goes", () => {
    const bought =
      (name: string, state: AutoscaledNode["state"], more: Partial<ObservedNode> = {}, group = "burst-1"): Edit =>
      (observed) => {
        observed.autoscaled = [{ pool: "burst", min: 0, max: 4, groups: ["burst-1"] }];
        observed.cluster.nodes.push({ ...nodeNamed(name), autoscaled: { group, state }, ...more });
      };
    const down = { ready: false, version: "v1.36.1+k3s1" };
    const report = reportAfter(bought("a", "in service"), bought("b", "passing", down), bought("c", "stuck", down));
    expect(report.problems).to.deep.equal([]);
    expect(report.warnings.join()).to.match(/^the autoscaled node c has been down[^:]*$/);
    expect(toText(report, now).replace(/\s+/g, " ")).to.include("pool burst has 1 node, of 0 to 4.");
    expect(reportAfter(bought("a", "in service", { version: down.version })).problems.join()).to.include("runs k3s");
    expect(reportAfter(bought("a", "in service", {}, "older")).problems.join()).to.include("an autoscaled group that");
  });

  const cases: [string, Edit][] = [
    ["node w-1 is missing from the cluster", ({ cluster }) => cluster.nodes.pop()],
    ["node w-1 is not Ready", node("w-1", { ready: false })],
    ["node w-2 is registered, but is not one of the stack's", ({ cluster }) => cluster.nodes.push(nodeNamed("w-2"))],
    ["node w-1 runs k3s v1.35.8+k3s1, not v1.36.5+k3s1", node("w-1", { version: "v1.35.8+k3s1" })],
    ["Longhorn runs v1.12.1, not v1.12.0", ({ cluster }) => (cluster.longhorn = "v1.12.1")],
    ["Longhorn runs no known version, not v1.12.0", ({ cluster }) => delete cluster.longhorn],
    ["etcd is degraded: 2 of 3 members are healthy", node("cp-2", { voter: false })],
    ["etcd fails the API server's check /readyz/etcd", ({ cluster }) => (cluster.etcdReadyz = 500)],
    ["namespace longhorn-system has no workloads", ({ cluster }) => cluster.workloads.pop()],
    [
      "Deployment clawfleet-edge/main has 1 of 2 replicas ready",
      ({ cluster }) => Object.assign(cluster.workloads[1] ?? {}, { ready: 1 }),
    ],
    ["volume clawmanager-system/data is degraded", volume("attached", "degraded", 2)],
    ["volume clawmanager-system/data has 2 of 3 replicas", volume("detached", "unknown", 2)],
    ["volume clawmanager-system/data is faulted", volume("detached", "faulted", 0)],
    ["certificate edge-tls expires on 2027-01-14", expiring("2027-01-14T23:59:59Z")],
    ["certificate edge-tls expired on 2026-12-31", expiring("2026-12-31T23:59:59Z")],
    [
      "certificate edge-tls is missing",
      (observed) => observed.certificates.push({ name: "edge-tls", state: "missing" }),
    ],
    ["the Kubernetes API is unreachable at https://api.test:6443: socket hang up", unreachable],
    ["node w-2 has not joined: its server exists, but has not registered", inState("w-2", false)],
    ["a disk of node w-1 is 90% full", diskAt(90)],
    ["claim clawmanager-system/mysql-data is 95% full", claimAt("clawmanager-system/mysql-data", 95)],
    ["instance u/desk-0 is stuck: why", stuck(true)],
    ["node w-1 has needed a security reboot for 15 days", needsReboot(17)],
    [
      "Deployment clawfleet-edge/main has a new pod that does not start",
      ({ cluster }) => Object.assign(cluster.workloads[1] ?? {}, { trouble: { reason: "why", stuck: true } }),
    ],
  ];
  for (const [problem, edit] of cases) {
    it(`says: ${problem}`, () => expect(reportAfter(edit)).to.deep.include({ healthy: false, problems: [problem] }));
  }

  const warnings: [string, Edit][] = [
    ["a disk of node w-1 is 80% full", diskAt(80)],
    ["claim clawmanager-user-7/home is 99% full", claimAt("clawmanager-user-7/home", 99)],
    ["instance u/desk-0 is stuck: why", stuck(false)],
    ["node w-1 has needed a security reboot for 2 days, and waits because why", needsReboot(30, "why")],
    ["no node can reboot: w-9, which is gone, holds the lock", reboots({ lock: { state: "orphaned", node: "w-9" } })],
    ["someone has paused the reboots", reboots({ lock: { state: "paused" } })],
    ["node w-1 does not check whether it needs a reboot", reboots({ silent: ["w-1"] })],
  ];
  for (const [warning, edit] of warnings) {
    it(`only warns: ${warning}`, () =>
      expect(reportAfter(edit)).to.deep.include({ healthy: true, warnings: [warning] }));
  }

  it("takes no node of a failed up for a stranger", () => {
    expect(reportAfter(inState("w-2", false), registers("w-2", false)).problems).to.deep.equal([
      "node w-2 has not joined: it has registered, but is not Ready",
    ]);
    expect(reportAfter(inState("w-2", true), registers("w-2", true)).problems).to.deep.equal([
      "node w-2 is being added or removed by a run that has not ended",
    ]);
  });

  it("keeps the fields of --json that have been released", () => {
    const report = reportAfter(volume("attached", "healthy"));
    const { cluster, certificates } = report;
    expect(report).to.include.keys("healthy", "problems", "url", "cluster", "certificates");
    expect(cluster).to.include.keys("nodes", "versions", "etcd", "workloads", "volumes");
    expect(cluster?.nodes[0]).to.include.keys("name", "role", "planned", "registered", "ready", "cordoned", "version");
    expect(cluster?.versions.k3s).to.include.keys("wanted", "running");
    expect(cluster?.etcd).to.include.keys("members", "healthy", "quorum", "readyz");
    expect(certificates[0]).to.include.keys("name", "state", "notAfter", "daysLeft");
  });

  it("tells a lost quorum from a degraded one", () => {
    const [one, two] = [node("cp-1", { ready: false }), node("cp-2", { ready: false })];
    expect(reportAfter(one).cluster?.etcd).to.include({ members: 3, healthy: 2, quorum: true });
    expect(reportAfter(one, two).problems).to.include("etcd has no quorum: 1 of 3 members are healthy");
  });
});

describe("status: add-ons", () => {
  const workloads = [{ kind: "DaemonSet", name: "meter", imageKeys: [] }];
  const addOns = [{ key: "meter", namespace: "metering", images: {}, workloads }];
  const switchedOn: Edit = (observed) => (observed.addOns = addOns);
  const running =
    (ready: number): Edit =>
    ({ cluster }) =>
      cluster.workloads.push({
        namespace: "metering",
        kind: "DaemonSet",
        name: "meter",
        ready,
        wanted: 4,
        images: [],
        nodes: [],
        volumes: [],
      });

  it("judges the workloads of one that it has never heard of", () => {
    expect(namespacesToObserve({ addOns })).to.deep.equal([...NAMESPACES, "kube-system", "metering"]);
    expect(reportAfter(switchedOn, running(4)).problems).to.deep.equal([]);
    expect(reportAfter(switchedOn, running(3)).problems).to.deep.equal([
      "DaemonSet metering/meter has 3 of 4 replicas ready",
    ]);
    expect(reportAfter(switchedOn).problems).to.deep.equal(["DaemonSet metering/meter is missing"]);
  });

  it("looks where an older release put them, but not at the cert-manager of a cluster that the user brought", () => {
    expect(namespacesToObserve({})).to.include.members(["clawfleet-csi", "clawfleet-reboots", "cert-manager"]);
    expect(namespacesToObserve({ ownCluster: { longhorn: true } })).to.deep.equal(NAMESPACES);
  });
});

describe("status: printing", () => {
  const textAfter = (...edits: Edit[]) => toText(reportAfter(...edits), now);

  it("begins with the verdict, lines up its tables, and folds the system's workloads", () => {
    const lines = textAfter(node("w-1", { cordoned: true }), diskAt(75), pending).split("\n");
    expect(lines[0]).to.equal("Healthy. ClawManager is at https://claw.test");
    expect(lines).to.include.members([
      "w-1   Ready, cordoned  ██░░░░░░  25%  ████░░░░  50%  ██████░░  75%",
      "k3s v1.36.5+k3s1. Longhorn v1.12.0. Healthy members of etcd: 3 of 3.",
      "clawmanager-system/main  2/2    w-1",
      "Also ready: 1 system workload.",
      "lets-encrypt-tls  requested, not issued yet  -",
    ]);
    expect(lines.join()).to.not.include("longhorn-system");
  });

  it("follows each problem with what to do, ahead of the warnings and the tables", () => {
    expect(textAfter(claimAt("clawmanager-system/mysql-data", 95), diskAt(85)).split("\n").slice(0, 6)).to.deep.equal([
      "Unhealthy, with 1 problem and 1 warning. ClawManager is at https://claw.test",
      "",
      "Problem: claim clawmanager-system/mysql-data is 95% full",
      "         → Raise storage.volumes.mysql. See docs/troubleshooting.md#a-disk-or-claim-is-full.",
      "",
      "Warning: a disk of node w-1 is 85% full",
    ]);
  });

  it("stays within 100 columns, and short, whatever is wrong", () => {
    const long = "long-".repeat(12);
    const text = textAfter(
      registers(long, false),
      diskAt(95),
      claimAt(`${long}/${long}`, 99),
      stuck(true, `${long} `.repeat(3) + long.repeat(3), 40),
    );
    expect(text.split("\n").filter(({ length }) => length > 100)).to.deep.equal([]);
    expect(text).to.include("35 more, which --json lists").and.include("Users' Pro instances: 2 running, 40 stuck.");
  });

  it("says when a backup that is not due yet will be", () => {
    const found = { folder: "f", created: now.toISOString(), encrypted: false, dumps: [], snapshots: [], volumes: [] };
    const backups = judgeBackups({ schedule: "0 */6 * * *", covers: { volumes: true, etcd: false } }, found, [], now);
    expect(toText(judge(observedAfter(), now, backups), now)).to.match(
      /^the database +none yet +first due at 2027-01-01 06:00 UTC$/m,
    );
  });

  it("claims nothing about a cluster that it cannot reach, but still shows the stack's certificates", () => {
    expect(textAfter(unreachable)).to.include("kubeconfig").and.not.to.include("NODE");
  });

  it("sends the reader only to sections that the docs have", () => {
    const read = (file: string) => readFileSync(path.join(__dirname, "../..", file), "utf8");
    const source = ["findings", "judge"].map((name) => read(`cli/status/${name}.ts`)).join();
    const named = [...source.matchAll(/see\("(.*?)"\)/g)].map(([, section]) => section);
    const headings = read("docs/troubleshooting.md").match(/(?<=^## ).*/gm) ?? [];
    expect(named).to.not.deep.equal([]);
    expect(headings.map((heading) => heading.toLowerCase().replace("'", "").replaceAll(" ", "-"))).to.include.members(
      named,
    );
  });
});

describe("status: waiting", () => {
  /** On a clock that only pauses move. */
  async function wait(seconds: number, healthyFrom: number) {
    let ms = 0;
    const clock = { now: () => ms, sleep: (pause: number) => Promise.resolve(void (ms += pause)) };
    const look = () => Promise.resolve({ healthy: ms >= healthyFrom * 1000, problems: ["a volume is degraded"] });
    const said: string[] = [];
    const { healthy } = await untilHealthy(look, seconds, (line) => said.push(line), clock);
    return { healthy, after: ms / 1000, said };
  }
  const said = ["Waiting: a volume is degraded"];

  it("ends at the first healthy look, and says once what it waits for", async () => {
    expect(await wait(600, 0)).to.deep.equal({ healthy: true, after: 0, said: [] });
    expect(await wait(600, 58)).to.deep.equal({ healthy: true, after: 60, said });
  });

  it("looks a last time when the time is up, and only once with none", async () => {
    expect(await wait(7, 7)).to.deep.equal({ healthy: true, after: 7, said });
    expect(await wait(600, Infinity)).to.deep.equal({ healthy: false, after: 600, said });
    expect(await wait(0, Infinity)).to.deep.equal({ healthy: false, after: 0, said: [] });
  });

  it("takes whole seconds only", () => {
    expect(["600", "600s", "0"].map(parseSeconds)).to.deep.equal([600, 600, 0]);
    for (const text of ["10m", "-1", "1.5", "", "--json"]) expect(() => parseSeconds(text)).to.throw("such as 600");
  });
});

describe("status: reading outputs", () => {
  const outputs = {
    kubeconfig: "k",
    nodes: [],
    release: { ...release, images: { shell: "sh:1" } },
    url: "https://claw.test",
    webCa: "c",
  };

  it("keeps only what it needs", () => {
    expect(parseOutputs(statusOutputs, JSON.stringify({ ...outputs, adminPassword: "hunter2" }))).to.deep.equal(
      outputs,
    );
  });

  it("tells an empty stack from an unfinished one", () => {
    expect(() => parseOutputs(statusOutputs, "{}\n")).to.throw("Nothing is deployed");
    expect(() => parseOutputs(statusOutputs, JSON.stringify({ ...outputs, nodes: undefined }))).to.throw("(nodes)");
  });

  it("quotes nothing of a reply that it cannot parse", () => {
    expect(() => parseOutputs(statusOutputs, "hunter2")).to.throw(/^`pulumi stack output --json` printed no JSON\.$/);
  });
});
