import { expect } from "chai";
import { parseOutputs } from "../../cli/shared/outputs";
import { statusOutputs } from "../../cli/status/gather";
import { judge } from "../../cli/status/judge";
import {
  NAMESPACES,
  namespacesToObserve,
  type Observation,
  type ObservedCluster,
  type ObservedNode,
} from "../../cli/status/observation";
import { toTables } from "../../cli/status/print";
import { parseSeconds, untilHealthy } from "../../cli/status/wait";

const now = new Date("2027-01-01T00:00:00Z");
const release = { k3s: "v1.36.5+k3s1", longhorn: "v1.12.0" };

type Reachable = Observation & { cluster: ObservedCluster };
type Edit = (observed: Reachable) => unknown;

function nodeNamed(name: string): ObservedNode {
  const role = name.startsWith("cp") ? { role: "server", voter: true } : { role: "agent" };
  return { name, ready: true, cordoned: false, version: release.k3s, ...role };
}

function reportAfter(...edits: Edit[]) {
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
  return judge(observed, now);
}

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

describe("status: judging", () => {
  it("finds nothing wrong with a cordon, a detached volume, a pending certificate or one with 14 days left", () => {
    const edits = [
      node("w-1", { cordoned: true }),
      volume("detached", "unknown"),
      pending,
      expiring("2027-01-15T00:00:00Z"),
    ];
    expect(reportAfter(...edits)).to.deep.include({ healthy: true, problems: [] });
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
  ];
  for (const [problem, edit] of cases) {
    it(`says: ${problem}`, () => expect(reportAfter(edit)).to.deep.include({ healthy: false, problems: [problem] }));
  }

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
    expect(namespacesToObserve({ addOns })).to.deep.equal([...NAMESPACES, "metering"]);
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
  it("lines up its tables, and ends with the verdict", () => {
    const text = toTables(reportAfter(node("w-1", { cordoned: true }), pending));
    expect(text.split("\n")).to.include.members([
      "NODE  ROLE    STATE            K3S",
      "w-1   agent   Ready, cordoned  v1.36.5+k3s1",
      "longhorn   v1.12.0       v1.12.0",
      "3/3 healthy   yes     ok",
      "clawmanager-system/main  2/2    data (attached, healthy)  w-1",
      "kubeconfig        2027-06-01                 151",
      "lets-encrypt-tls  requested, not issued yet  -",
    ]);
    expect(text).to.match(/\n\nHealthy\.$/);
  });

  it("shows a missing node and a detached volume, and gives each problem a line", () => {
    const text = toTables(reportAfter(({ cluster }) => cluster.nodes.pop(), volume("detached", "unknown")));
    expect(text).to.match(/^w-1 +agent +missing +-$/m);
    expect(text).to.include("data (detached, 3/3 replicas)");
    expect(text).to.match(/Unhealthy:\n- node w-1 is missing from the cluster$/);
  });

  it("claims nothing about a cluster that it cannot reach, but still shows the stack's certificates", () => {
    expect(toTables(reportAfter(unreachable)))
      .to.include("kubeconfig")
      .and.not.to.include("NODE");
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
