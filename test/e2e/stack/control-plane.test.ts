import { expect } from "chai";
import { unpacked } from "../../../sandbox/cluster/model/user-data";
import { eventually, UP, useStack } from "./harness";

describe("the control plane", () => {
  const stack = useStack("dev", (first) => first.up({ "release.k3s": "v1.34.9+k3s1", reboots: { enabled: false } }), {
    smallLonghorn: true,
  });
  const founded = () => stack().cluster.events.filter(({ kind }) => kind === "cluster-founded");

  async function untilDown(slot: string): Promise<void> {
    const { name } = stack().server(slot);
    await stack().byHand("POST", `/servers/${stack().server(slot).id}/actions/poweroff`);
    await stack().kubectl("wait", `node/${name}`, "--for=condition=Ready=Unknown", "--timeout=120s");
  }

  const dnsReplicas = () =>
    stack().kubectl("get", "deployment/coredns", "-n", "kube-system", "-o=jsonpath={.spec.replicas}");

  afterEach(() => expect(founded()).to.have.length(1));

  it("refuses to skip a minor of k3s, and takes the next one", async () => {
    expect(await stack().upFails({ "release.k3s": "v1.36.5+k3s1" })).to.include("upgrade to a v1.35 release first");
    await stack().up({ "release.k3s": "v1.35.8+k3s1" });
    expect((await stack().nodes())[0]?.status?.nodeInfo?.kubeletVersion).to.equal("v1.35.8+k3s1");
  });

  it("grows from 1 to 3 to 5, with the volumes' replicas following config", async () => {
    await stack().up({ "controlPlane.count": 3, "storage.replicas": 2 });
    await stack().expectFleet({ control: 3 });
    expect(await dnsReplicas()).to.equal("2");
    await eventually(async () => expect(await stack().list("replicas.longhorn.io")).to.have.length(5 * 2));
    await stack().up({ "controlPlane.count": 5 });
    await stack().expectFleet({ control: 5 });
    const later = stack()
      .servers()
      .filter(({ name }) => name !== stack().server("control-1").name);
    for (const { user_data } of later) expect(unpacked(user_data)).to.not.match(/cluster-init|-ca\.key/);
  });

  it("refuses a shrink while a node that is to stay is down, which status reports", async () => {
    await untilDown("control-2");
    const { name, id } = stack().server("control-2");
    expect(await stack().upFails({ "controlPlane.count": 3 })).to.include(`Node ${name} is down`);
    expect(stack().servers()).to.have.length(5);
    expect((await stack().nodes()).filter(({ spec }) => spec?.unschedulable)).to.deep.equal([]);
    const status = await stack().npm("status");
    expect([status.code, status.stdout.includes(name)]).to.deep.equal([1, true]);
    await stack().byHand("POST", `/servers/${id}/actions/poweron`);
    await stack().kubectl("wait", `node/${name}`, "--for=condition=Ready", "--timeout=120s");
  });

  it("refuses that shrink during an outage of the API, and does not take it for a teardown", async () => {
    const restore = stack().cluster.takeApiDown();
    expect(await stack().upFails())
      .to.include("was not removed, and its server is kept")
      .and.include("Bring the cluster back");
    expect(
      stack()
        .servers()
        .map(({ status }) => status),
    ).to.deep.equal(Array(5).fill("running"));
    restore();
  });

  it("shrinks from 5 to 3", async () => {
    await stack().up();
    await stack().expectFleet({ control: 3 });
  });

  it("recovers from its first server being deleted in the console, by the command that up names", async () => {
    const { id, name } = stack().server("control-1");
    await stack().byHand("DELETE", `/servers/${id}`);
    const text = await stack().refused(UP);
    expect(text).to.include(`no longer at Hetzner: Server ${name}. Run \`npm run repair\``);
    // The deletion was the test's own doing.
    expect(
      stack()
        .cluster.incidents.splice(0)
        .map(({ kind }) => kind),
    ).to.deep.equal(["deleted-undrained"]);
    expect((await stack().npm("repair")).stdout)
      .to.include("forget Server")
      .and.include("The state is whole");
    await stack().up();
    expect(stack().server("control-1").id).to.not.equal(id);
    expect(unpacked(stack().server("control-1").user_data)).to.not.match(/cluster-init|-ca\.key/);
    await stack().expectFleet({ control: 3 });
  });

  it("replaces a dead member, which etcd must lose before it takes the new one", async () => {
    await untilDown("control-3");
    await stack().up({ "nodes.control-3.replace": true });
    await stack().expectFleet({ control: 3 });
  });

  it("rolls to another type and location, all new nodes joining before an old one leaves", async () => {
    const start = stack().cluster.events.length;
    const balancers = [...stack().hetzner.project.loadBalancers.keys()];
    await stack().up({ "controlPlane.serverType": "cpx42", "controlPlane.locations": ["nbg1"], nodes: undefined });
    const changes = stack()
      .cluster.events.slice(start)
      .filter(({ kind }) => kind.startsWith("member-"));
    expect(changes.map(({ kind }) => kind.slice(7))).to.deep.equal([
      "added",
      "added",
      "added",
      "removed",
      "removed",
      "removed",
    ]);
    expect(
      stack()
        .servers()
        .map((server) => `${server.server_type.name} ${server.location.name}`),
    ).to.deep.equal(Array(3).fill("cpx42 nbg1"));
    expect([...stack().hetzner.project.loadBalancers.keys()]).to.deep.equal(balancers);
    await stack().expectFleet({ control: 3 });
  });

  const removals = () => stack().cluster.events.filter(({ kind }) => kind === "member-removed").length;

  it("switches off first a node that runs no pod for it, unless etcd needs that one, which is put back", async () => {
    const allow = stack().cluster.runJobs(/^clawfleet-stay-out/, () => Promise.resolve({ succeeded: false }));
    const text = await stack().upFails({ "controlPlane.count": 1, "storage.replicas": 1 });
    allow();
    expect(text).to.include("was not removed, and its server is kept").and.include("could join etcd again");
    expect(
      stack()
        .cluster.etcdMembers()
        .map(({ live }) => live),
    ).to.deep.equal([true, true]);
    const nodes = await stack().nodes();
    expect(nodes.map(({ spec }) => Boolean(spec?.unschedulable ?? spec?.taints))).to.deep.equal([false, false]);
    expect(stack().cluster.incidents).to.deep.equal([]);
  });

  it("brings back members that etcd has lost, running or off, when a killed shrink is undone", async () => {
    const [before, kill] = [removals(), new AbortController()];
    const ids = stack()
      .servers()
      .map(({ id }) => id);
    const watch = setInterval(() => removals() > before && kill.abort(), 10);
    const { code } = await stack()
      .attempt(UP, { signal: kill.signal })
      .finally(() => clearInterval(watch));
    expect([code, stack().cluster.etcdMembers().length]).to.deep.equal([137, 1]);
    await stack().pulumi(["cancel", "--yes"]);
    expect(
      stack()
        .servers()
        .map(({ status }) => status),
    ).to.have.members(["running", "running", "off"]);

    await stack().up({ "controlPlane.count": 3, timeouts: { joinSeconds: 40 } });
    await stack().expectFleet({ control: 3 });
    expect(
      stack()
        .servers()
        .map(({ id }) => id),
    ).to.deep.equal(ids);
  });

  it("shrinks from 3 to 1", async () => {
    await stack().up({ "controlPlane.count": 1, timeouts: undefined });
    await stack().expectFleet({ control: 1 });
    expect(await dnsReplicas()).to.equal("1");
  });

  it("replaces its only server, which has to remove itself from etcd and must not join again", async () => {
    const start = stack().cluster.events.length;
    const old = stack().server("control-1").name;
    await stack().up({ "controlPlane.generation": 2 });
    const changes = stack()
      .cluster.events.slice(start)
      .filter(({ kind }) => kind.startsWith("member-"));
    expect(changes).to.deep.equal([
      { kind: "member-added", name: stack().server("control-1").name },
      { kind: "member-removed", name: old },
    ]);
    await stack().expectFleet({ control: 1 });
  });
});
