import type { V1Node } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Report } from "../../../cli/status/report";
import { isReady, nameOf } from "../../../plan/kubernetes/objects";
import { AUTOSCALER } from "../../../plan/names/autoscaler";
import { expectNoLeaks } from "./expectations";
import { APP, eventually, UP, useStack, type Stack } from "./harness";
import { expectRunning, namespaceOf, readableNamespaces, teamMember } from "./tenants";

const NEWER = "v1.36.6+k3s1";
const TIER = { "example.com/tier": "burst" };
const TAINT = { key: "example.com/burst", value: "true", effect: "PreferNoSchedule" };
const USER = namespaceOf(1);

const settings = (autoscale: object) => ({
  "controlPlane.serverType": "cpx42",
  reboots: { enabled: false },
  autoscaler: { idleSeconds: 10 },
  nodePools: { burst: { serverType: "cpx22", locations: ["hel1"], labels: TIER, taints: [TAINT], autoscale } },
});

const bought = (stack: Stack) => stack.servers().filter(({ labels }) => "hcloud/node-group" in labels);

describe("an autoscaled pool, beside a stack with a pool of the same name", () => {
  let other: Stack;
  let inventory: string[];
  let theirs: string[];
  const stack = useStack(
    "dev",
    async (ours) => {
      other = await ours.another("other", settings({ min: 1, max: 1 }));
      await other.up();
      await eventually(() => expect(bought(other), "it keeps its minimum").to.have.length(1));
      inventory = ours.hetzner.inventory();
    },
    { smallLonghorn: true },
  );

  const isBought = (node: V1Node) => nameOf(node).includes("-burst-");
  const nodes = async () => (await stack().nodes()).filter(isBought);
  const running = async () =>
    (await stack().pods(USER)).filter(
      ({ status, metadata }) => status?.phase === "Running" && !metadata?.deletionTimestamp,
    );
  const uids = async () => (await running()).map(({ metadata }) => metadata?.uid);
  const stop = (...names: string[]) => stack().kubectl("delete", "deployments", "-n", USER, ...names);

  /** By default each fills a node. None has a volume, with which Longhorn would hold its node anyway. */
  function start(names: string[], cpu = "1200m") {
    const items = names.map((name) => teamMember(1, name, cpu));
    for (const { spec } of items) Object.assign(spec.template.spec, { nodeSelector: TIER });
    return stack().kubectl("apply", "-f", stack().file("desktops.json", { apiVersion: "v1", kind: "List", items }));
  }

  /** Hetzner, Kubernetes and Longhorn agree on this many autoscaled nodes. */
  const expectNodes = (count: number) =>
    eventually(async () => {
      const names = bought(stack()).map(({ name }) => name);
      expect(names).to.have.length(count);
      expect((await nodes()).map(nameOf)).to.have.members(names);
      const records = await stack().list<V1Node>("nodes.longhorn.io", "longhorn-system");
      expect(records.filter(isBought).map(nameOf)).to.have.members(names);
    });

  afterEach(() => expect(stack().cluster.incidents).to.deep.equal([]));

  it("comes up with no node, and its cost is a range", async () => {
    await stack().up(settings({ max: 3, fallbackType: "ccx13" }));
    await stack().expectFleet({ control: 1 });
    const { least = NaN, total } = (await stack().outputs()).monthlyCost;
    expect(least).to.be.within(1, total - 100);
    theirs = other.servers().map((server) => JSON.stringify(server));
  });

  it("buys nodes for waiting desktops, and they are like all others", async () => {
    const before = stack().hetzner.requests.length;
    await start(["a", "b"]);
    await eventually(async () => expect(await running()).to.have.length(2));
    await expectNodes(2);
    expect(stack().hetzner.requests.length - before, "requests to Hetzner").to.be.below(2 * 18);
    for (const server of bought(stack())) {
      const { metadata, spec, status } = (await nodes()).find((one) => nameOf(one) === server.name) ?? {};
      expect([server.server_type.name, spec?.providerID]).to.deep.equal(["cpx22", `hcloud://${server.id}`]);
      expect(metadata?.labels).to.include({
        ...TIER,
        "clawfleet/pool": "burst",
        "topology.kubernetes.io/zone": "hel1",
      });
      expect(spec?.taints).to.deep.include(TAINT);
      expect(status?.allocatable?.cpu).to.match(/^1\d00m$/);
      expect(stack().hetzner.rulesFor(server), "its firewall").to.not.equal(undefined);
    }
    expect(stack().cluster.healthyTargets("clawfleet-dev-web", 443)).to.deep.equal([stack().server("control-1").name]);
  });

  it("takes the second type while the first is sold out, up to the pool's maximum", async () => {
    stack().hetzner.setStock("cpx22", "hel1", false);
    await start(["c", "d"]);
    // Both run while the fleet grows.
    const [steps] = await Promise.all([stack().preview(), expectNoLeaks(stack())]);
    expect(steps).to.deep.equal([]);
    await eventually(async () => expect(await running()).to.have.length(3));
    await expectNodes(3);
    expect(bought(stack()).map(({ server_type }) => server_type.name)).to.deep.equal(["cpx22", "cpx22", "ccx13"]);
    expect(await readableNamespaces(stack(), [APP, AUTOSCALER.namespace])).to.deep.equal([APP]);
  });

  it("upgrades k3s and changes labels and taints on those nodes, through an up that is killed among them", async () => {
    const before = await uids();
    const isUpgraded = ({ name }: { name: string }) =>
      stack().cluster.hostFile(name, "/etc/clawfleet/node.env")?.includes(NEWER);
    const kill = new AbortController();
    const watch = setInterval(() => bought(stack()).some(isUpgraded) && kill.abort(), 10);
    const taint = { ...TAINT, key: "example.com/other" };
    const pool = { "nodePools.burst.labels": { ...TIER, added: "later" }, "nodePools.burst.taints": [taint] };
    stack().edit({ "release.k3s": NEWER, ...pool });
    const { code, text } = await stack().attempt(UP, { signal: kill.signal });
    clearInterval(watch);
    expect(code, text.slice(-3000)).to.equal(137);
    expect(bought(stack()).filter(isUpgraded)).to.have.length.below(3);

    await stack().pulumi(["cancel", "--yes"]);
    const repaired = await stack().npm("repair");
    expect(repaired.code, repaired.stdout + repaired.stderr).to.equal(0);
    await stack().up();
    expect((await stack().nodes()).map(({ status }) => status?.nodeInfo?.kubeletVersion)).to.eql(Array(4).fill(NEWER));
    for (const { metadata, spec } of await nodes()) {
      expect(metadata?.labels).to.include({ added: "later" });
      expect(spec?.taints).to.deep.include(taint).and.not.deep.include(TAINT);
    }
    expect(await uids()).to.have.members(before);
  });

  it("gives back the empty nodes, but never that of a desktop which would fit elsewhere", async () => {
    const control = stack().server("control-1").name;
    await start(["small"], "50m");
    await expectRunning(stack(), 1, "small");
    const [small] = (await running()).filter((pod) => nameOf(pod).startsWith("small-"));
    await stack().kubectl("label", "node", control, "example.com/tier=burst");
    await stop("a", "b", "c", "d");

    // Their Nodes outlive their servers for a moment, and that is no problem.
    await eventually(() => expect(bought(stack())).to.have.length(1));
    const { problems, cluster } = JSON.parse((await stack().npm("status", "--json")).stdout) as Report;
    expect([problems, cluster?.autoscaled]).to.deep.equal([[], [{ pool: "burst", min: 0, max: 3, nodes: 1 }]]);
    await expectNodes(1);
    expect(await uids()).to.deep.equal([small?.metadata?.uid]);
    await stack().kubectl("label", "node", control, "example.com/tier-");
  });

  it("returns to no node, and the next that it buys has the new k3s", async () => {
    await stop("small");
    await expectNodes(0);
    stack().hetzner.setStock("cpx22", "hel1", true);
    await start(["e"]);
    await expectRunning(stack(), 1, "e");
    expect((await nodes()).map((one) => [isReady(one), one.status?.nodeInfo?.kubeletVersion])).to.eql([[true, NEWER]]);
  });

  it("drains and deletes the nodes of a group that config no longer has", async () => {
    const [old] = bought(stack());
    await stack().up({ "nodePools.burst.generation": 2 });
    expect(bought(stack())).to.not.include(old);
    await eventually(async () => expect(await running()).to.have.length(1));
    await expectNodes(1);
  });

  it("leaves nothing at Hetzner after a destroy with the API down, and has never touched the other stack", async () => {
    stack().cluster.takeApiDown();
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal(inventory);
    expect(other.servers().map((server) => JSON.stringify(server))).to.deep.equal(theirs);
  });

  it("has that stack give back its node when autoscaling is turned off", async () => {
    await other.up({ nodePools: undefined });
    await other.expectFleet({ control: 1 });
  });
});
