import { readFileSync } from "node:fs";
import { expect } from "chai";
import { stringify } from "yaml";
import { Lease, Node } from "../../../sandbox/cluster/kube/kinds";
import { issue } from "../../../sandbox/cluster/model/pki";
import { eventually, Fixture } from "./support";
import { cloudConfig, joinAddress, newTrust, type Trust } from "./user-data";

describe("the sandbox's cluster: booting, joining and leaving", () => {
  let fixture: Fixture;
  const nodeNames = async () => (await fixture.list(Node)).map(({ metadata }) => metadata.name);
  const members = () => fixture.clusters.etcdMembers().map(({ name }) => name);
  const balancerIp = () => fixture.hetzner.project.loadBalancers.get(fixture.balancer)?.public_net.ipv4.ip ?? "";

  const annotationsOf = async (name: string) => (await fixture.get(Node, name)).metadata.annotations;

  async function removeMember(name: string): Promise<void> {
    await fixture.patch(Node, name, { metadata: { annotations: { "etcd.k3s.cattle.io/remove": "true" } } });
    await eventually(async () =>
      expect((await annotationsOf(name))?.["etcd.k3s.cattle.io/removed-node-name"]).to.include(name),
    );
  }

  /** What kubectl says to a kubeconfig computed from these CAs. */
  async function readyz(address: string, { serverCa, clientCa }: Trust = fixture.trust, serverName = "api.test") {
    const admin = await issue(clientCa, { subject: "CN=admin, O=system:masters", usage: "clientAuth" });
    const cluster = {
      server: `https://${address}:6443`,
      "tls-server-name": serverName,
      "certificate-authority-data": btoa(serverCa.cert),
    };
    const config = stringify({
      clusters: [{ name: "x", cluster }],
      users: [{ name: "x", user: { "client-certificate-data": btoa(admin.cert), "client-key-data": btoa(admin.key) } }],
      contexts: [{ name: "x", context: { cluster: "x", user: "x" } }],
      "current-context": "x",
    });
    // A GET would be retried for ten seconds on a closed connection.
    const review = ["auth", "can-i", "get", "/readyz", "--request-timeout=5s"];
    const { stdout, stderr } = await fixture.kubectl(review, config);
    return (stdout || stderr).trim();
  }

  before(async () => {
    fixture = await Fixture.start();
    await fixture.addNode("worker", {
      role: "agent",
      config: {
        "node-label": ["pool=workers"],
        "node-taint": ["dedicated=agents:NoSchedule"],
        "kubelet-arg": ["system-reserved=cpu=250m,memory=512Mi", "eviction-hard=memory.available<512Mi"],
      },
    });
    await fixture.addNode("cp-2", { role: "server" });
    await fixture.addNode("cp-1", { role: "founder" });
    await fixture.addNode("cp-3", { role: "server" });
    await fixture.nodesAreReady("cp-1", "cp-2", "cp-3", "worker");
  });

  after(() => fixture.stop());

  afterEach(() => expect(fixture.clusters.incidents.splice(0)).to.deep.equal([]));

  it("registers nodes as their user data and server type say, whatever their order", async () => {
    expect(members()).to.have.members(["cp-1", "cp-2", "cp-3"]);
    const { metadata, spec, status } = await eventually(async () => {
      const node = await fixture.get(Node, "worker");
      expect(node.spec?.podCIDR).to.match(/^10\.42\./);
      return node;
    });
    expect(metadata.labels).to.include({ pool: "workers", "kubernetes.io/arch": "amd64" });
    expect(spec?.taints).to.deep.include({ key: "dedicated", value: "agents", effect: "NoSchedule" });
    expect(status?.allocatable).to.include({ cpu: "1750m", memory: "3Gi" });
    expect(status?.nodeInfo?.kubeletVersion).to.equal("v1.34.9+k3s1");
    expect(status?.addresses).to.deep.include({
      type: "InternalIP",
      address: fixture.server("worker").private_net[0]?.ip,
    });
    expect((await fixture.get(Lease, "worker", "kube-node-lease")).spec?.holderIdentity).to.equal("worker");
  });

  it("accepts a kubeconfig only if it comes from the founder's CAs and names", async () => {
    const stranger = await newTrust();
    expect(await readyz(balancerIp())).to.equal("yes");
    expect(await readyz(balancerIp(), { ...fixture.trust, serverCa: stranger.serverCa })).to.include(
      "unknown authority",
    );
    expect(await readyz(balancerIp(), { ...fixture.trust, clientCa: stranger.clientCa })).to.include("logged in");
    expect(await readyz(balancerIp(), fixture.trust, "other.test")).to.include("not other.test");
  });

  it("never registers a node that k3s would turn away, and says why", async () => {
    const spareLaterBoots = fixture.clusters.failBoots(/^doomed/);
    const cases = {
      "wrong-token": [{ config: { token: `${fixture.trust.prefix}node:guess` } }, "password is wrong"],
      "wrong-address": [{ joinUrl: "https://10.0.0.11:6443" }, "no load balancer on this network"],
      "wrong-label": [{ config: { "node-label": ["node-role.kubernetes.io/worker=true"] } }, "may not set the label"],
      doomed: [{}, "a fault was injected"],
    } as const;
    for (const [name, [options]] of Object.entries(cases)) await fixture.addNode(name, { role: "agent", ...options });
    spareLaterBoots();
    await fixture.addNode("sound", { role: "agent" });
    await fixture.nodesAreReady("sound");

    expect(await nodeNames()).to.have.members(["cp-1", "cp-2", "cp-3", "worker", "sound"]);
    for (const [name, [, reason]] of Object.entries(cases)) {
      expect(fixture.clusters.console(name)).to.include(reason);
      await fixture.deleteServer(name);
    }
  });

  it("lets callers through a gateway only as its firewall says", async () => {
    const userData = cloudConfig({ "/etc/clawfleet/gateway.env": `API_ADDRESS='${joinAddress}'\n` });
    await fixture.addServer("gateway", userData, "gateway");
    const { id, public_net } = fixture.server("gateway");
    const rules = [{ direction: "in", protocol: "tcp", port: "6443", source_ips: ["192.0.2.0/24"] }];
    const firewall = await fixture.make("firewall", { name: "gateway", rules });
    const apply_to = [{ type: "server", server: { id } }];
    await fixture.call("POST", `/firewalls/${firewall}/actions/apply_to_resources`, { apply_to });

    fixture.clusters.operatorAddress = "192.0.2.7";
    expect(await readyz(public_net.ipv4?.ip ?? "")).to.equal("yes");
    fixture.clusters.operatorAddress = "198.51.100.7";
    expect(await readyz(public_net.ipv4?.ip ?? "")).to.include("was refused");
  });

  it("takes the API down on request", async () => {
    const bringBack = fixture.clusters.takeApiDown();
    expect(await nodeNames().catch(() => "down")).to.equal("down");
    expect(await readyz(balancerIp())).to.include("was refused");
    bringBack();
    expect(await nodeNames()).to.include("cp-1");
  });

  it("has no API without a quorum, and has it again when the quorum returns", async () => {
    await fixture.serverAction("cp-2", "poweroff");
    await eventually(() => expect(fixture.clusters.events).to.deep.include({ kind: "node-not-ready", name: "cp-2" }));
    expect(fixture.clusters.healthyTargets("api", 6443)).to.have.members(["cp-1", "cp-3"]);
    await fixture.serverAction("cp-3", "poweroff");
    expect(await nodeNames().catch(() => "down")).to.equal("down");
    expect(fixture.incidentKinds()).to.deep.equal(["two-nodes-down"]);

    for (const name of ["cp-2", "cp-3"]) await fixture.serverAction(name, "poweron");
    await fixture.nodesAreReady("cp-2", "cp-3");
  });

  it("lets a rebuilt founder join, once its old member is gone", async () => {
    await fixture.serverAction("cp-1", "rebuild", { image: "ubuntu-24.04" });
    expect(fixture.clusters.console("cp-1")).to.include("cp-1 is still an etcd member");
    await fixture.remove(Node, "cp-1");
    await fixture.nodesAreReady("cp-1");
    expect(members()).to.deep.equal(["cp-2", "cp-3", "cp-1"]);
  });

  it("records a split brain when a founder cannot see the cluster, unless its time has passed", async () => {
    const joinUrl = "https://10.0.0.11:6443";
    await fixture.addNode("late", { role: "founder", joinUrl, foundUntil: 1 });
    expect(fixture.incidentKinds()).to.deep.equal([]);
    await fixture.addNode("blind", { role: "founder", joinUrl });
    expect(fixture.incidentKinds()).to.deep.equal(["split-brain"]);
  });

  it("lets a removed member that keeps running join again", async () => {
    await removeMember("cp-3");
    await eventually(async () => expect(await annotationsOf("cp-3")).not.to.have.property("etcd.k3s.cattle.io/remove"));
    expect(members()).to.include("cp-3");

    await fixture.remove(Node, "cp-3");
    await eventually(() => expect(members()).not.to.include("cp-3"));
    await fixture.nodesAreReady("cp-3");
    expect(members()).to.include("cp-3");
  });

  it("has nothing against a member that leaves before its server does", async () => {
    const drained = await fixture.kubectl(["drain", "cp-3"]);
    expect(drained.code, drained.stderr).to.equal(0);
    await removeMember("cp-3");
    await fixture.serverAction("cp-3", "poweroff");
    expect(members()).to.deep.equal(["cp-2", "cp-1"]);

    await fixture.remove(Node, "cp-3");
    await eventually(() =>
      expect(fixture.clusters.events.findLast(({ name }) => name === "cp-3")?.kind).to.equal("node-deleted"),
    );
    await fixture.deleteServer("cp-3");
    const story = fixture.clusters.events.filter(({ name, kind }) => name === "cp-3" && !/evicted|ready/.test(kind));
    const kinds = ["node-cordoned", "member-removed", "node-deleted", "server-deleted"];
    expect(story.slice(-4).map(({ kind }) => kind)).to.deep.equal(kinds);
  });

  it("records a server that is deleted under its member, and ends with the last one", async () => {
    await fixture.deleteServer("cp-2");
    expect(fixture.incidentKinds()).to.deep.equal(["deleted-undrained", "quorum-lost"]);
    await fixture.deleteServer("cp-1");
    expect(fixture.incidentKinds()).to.include("deleted-undrained");
    expect(readFileSync(fixture.clusters.kubeconfigPath, "utf8")).to.include("current-context: no-cluster-yet");
  });
});
