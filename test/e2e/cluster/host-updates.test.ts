import { expect } from "chai";
import { kind, Node, Pod, Secret } from "../../../sandbox/cluster/kube/kinds";
import { isFinished } from "../../../sandbox/cluster/kube/objects";
import { eventually, Fixture } from "./support";
import { nodeFiles, type NodeOptions } from "./user-data";

const Job = kind("batch/v1", "Job", "namespaced");
const namespace = "kube-system";
const configFile = "/etc/rancher/k3s/config.yaml";

describe("the sandbox's cluster: changing a live host", () => {
  let fixture: Fixture;
  let jobs = 0;
  const versionOf = async (name: string) => (await fixture.get(Node, name)).status?.nodeInfo?.kubeletVersion;

  /** Runs the update Job on a node, and resolves to how its container ended. */
  async function update(nodeName: string, options: Partial<NodeOptions> = {}, podEdits = {}) {
    const name = `update-${++jobs}`;
    const role = nodeName.startsWith("cp") ? "server" : "agent";
    const files = Object.entries({
      ...nodeFiles(nodeName, fixture.trust, { role, ...options }),
      "/usr/local/sbin/clawfleet-update.sh": "#!/bin/sh\n",
    });
    const stringData = Object.fromEntries(files.map(([, text], index) => [`file-${index}`, text]));
    const items = files.map(([path], index) => ({ key: `file-${index}`, path: path.slice(1) }));
    const volumes = [
      { name: "host", hostPath: { path: "/" } },
      { name: "files", secret: { secretName: name, items } },
    ];
    const volumeMounts = volumes.map((volume) => ({ name: volume.name, mountPath: `/${volume.name}` }));
    const containers = [{ name: "main", image: "shell:1", securityContext: { privileged: true }, volumeMounts }];
    const spec = { nodeName, hostPID: true, restartPolicy: "Never", volumes, containers, ...podEdits };
    await fixture.create(Secret, { metadata: { name, namespace }, stringData });
    await fixture.create(Job, { metadata: { name, namespace }, spec: { backoffLimit: 0, template: { spec } } });
    return eventually(async () => {
      const pod = (await fixture.list(Pod, namespace)).find(({ metadata }) => metadata.labels?.["job-name"] === name);
      expect(pod && isFinished(pod)).to.equal(true);
      return pod?.status?.containerStatuses?.[0]?.state?.terminated;
    });
  }

  before(async () => {
    fixture = await Fixture.start();
    await fixture.addNode("cp-1", { role: "founder" });
    await fixture.addNode("a", { role: "agent", config: { "node-label": ["old=1", "revision=1"] } });
    await fixture.addNode("b", { role: "agent" });
    await fixture.nodesAreReady("cp-1", "a", "b");
  });

  after(() => fixture.stop());

  afterEach(() => expect(fixture.clusters.incidents.splice(0)).to.deep.equal([]));

  it("installs the files, and the Node follows them except in taints and removed labels", async () => {
    const config = { "node-label": "revision=2", "node-taint": "x=y:NoSchedule", "kubelet-arg": "kube-reserved=cpu=1" };
    expect(await update("a", { version: "v1.34.12+k3s1", config })).to.include({ exitCode: 0 });
    await eventually(async () => {
      const { metadata, spec, status } = await fixture.get(Node, "a");
      expect(metadata.labels).to.include({ old: "1", revision: "2" });
      expect(spec?.taints).to.equal(undefined);
      expect(status?.allocatable?.cpu).to.equal("1");
    });
    expect(await versionOf("a")).to.equal("v1.34.12+k3s1");
    expect(fixture.clusters.hostFile("a", configFile)).to.include("revision=2");
    expect(fixture.clusters.events).to.deep.include({ kind: "host-updated", name: "a" });
    expect(fixture.clusters.events).not.to.deep.include({ kind: "node-not-ready", name: "a" });
  });

  const refusals: [string, Partial<NodeOptions>, string][] = [
    ["b", { config: { token: "guess" } }, "password is wrong"],
    ["b", { config: { "node-label": "node-role.kubernetes.io/worker=true" } }, "may not set the label"],
    ["b", { config: { "kubelet-arg": "resolv-conf=/etc/nowhere.conf" } }, "no new pod started"],
    ["b", { version: "v1.34.8+k3s2" }, "is older than"],
    ["cp-1", { config: { "cluster-cidr": "10.44.0.0/16" } }, "differ from the cluster's: cluster-cidr"],
  ];
  for (const [name, options, reason] of refusals) {
    it(`rolls back from ${JSON.stringify(options)}`, async () => {
      const before = fixture.clusters.hostFile(name, configFile);
      expect((await update(name, options))?.message).to.include(reason);
      expect(fixture.clusters.hostFile(name, configFile)).to.equal(before);
      expect(await versionOf(name)).to.equal("v1.34.9+k3s1");
    });
  }

  it("fails an update on request, until that is undone", async () => {
    const undo = fixture.clusters.failHostUpdates("b");
    expect(await update("b")).to.include({ exitCode: 1 });
    undo();
    expect(await update("b")).to.include({ exitCode: 0 });
  });

  it("lets no pod without privileges change a host", async () => {
    expect((await update("b", { config: { "node-label": "x=y" } }, { hostPID: false }))?.message).to.include("hostPID");
    expect(fixture.clusters.hostFile("b", configFile)).not.to.include("x=y");
  });

  it("counts a restart as a node that is down, and against the quorum of two servers", async () => {
    await fixture.serverAction("a", "poweroff");
    await update("b");
    expect(fixture.incidentKinds()).to.deep.equal(["two-nodes-down"]);
    await fixture.serverAction("a", "poweron");

    await fixture.addNode("cp-2", { role: "server" });
    await fixture.nodesAreReady("cp-2");
    await update("cp-2");
    expect(fixture.incidentKinds()).to.deep.equal(["quorum-lost"]);
  });

  it("accepts servers that upgrade in turn, and records an agent that goes first and a skipped minor", async () => {
    await fixture.addNode("cp-3", { role: "server" });
    await fixture.nodesAreReady("cp-3");
    const messages = () => fixture.clusters.incidents.splice(0).map(({ kind, message }) => `${kind}: ${message}`);
    for (const name of ["cp-1", "cp-2"]) await update(name, { version: "v1.35.8+k3s1" });
    expect(messages()).to.deep.equal([]);
    await update("a", { version: "v1.35.8+k3s1" });
    await update("cp-3", { version: "v1.36.5+k3s1" });
    expect(messages()).to.deep.equal([
      "version-skew: a runs v1.35.8+k3s1 while server cp-3 runs v1.34.9+k3s1",
      "version-skew: server cp-3 skipped a minor, from v1.34.9+k3s1 to v1.36.5+k3s1",
    ]);
  });
});
