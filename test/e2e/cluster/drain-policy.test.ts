import { expect } from "chai";
import { DisruptionBudget, Node, Pod } from "../../../sandbox/cluster/kube/kinds";
import { namespace, Replica, Setting, Volume } from "../../../sandbox/cluster/kube/longhorn";
import { isReady } from "../../../sandbox/cluster/kube/objects";
import { instanceManagerName } from "../../../sandbox/cluster/longhorn/drain-policy";
import { writeStandInManifest } from "../../../sandbox/cluster/longhorn/manifest";
import { eventually, Fixture } from "./support";

describe("the sandbox's Longhorn, when the node of a last replica is drained", () => {
  let fixture: Fixture;
  let holder = "";
  const replicaNodes = async () => (await fixture.list(Replica, namespace)).map(({ spec }) => spec.nodeID);
  const usePolicy = (value: string) => fixture.patch(Setting, "node-drain-policy", { value }, namespace);
  const cordon = (name: string, unschedulable: boolean) => fixture.patch(Node, name, { spec: { unschedulable } });
  const budgets = async () => (await fixture.list(DisruptionBudget, namespace)).map(({ metadata }) => metadata.name);

  const drain = (name: string, seconds: number) =>
    fixture.kubectl(["drain", name, "--pod-selector=longhorn.io/component=instance-manager", `--timeout=${seconds}s`]);

  async function drainOnceAllowed(name: string): Promise<void> {
    await cordon(name, true);
    await eventually(async () => expect(await budgets()).not.to.include(instanceManagerName(name)));
    const drained = await drain(name, 60);
    expect(drained.code, drained.stderr).to.equal(0);
  }

  const isProtected = (name: string) =>
    eventually(async () => {
      expect(await budgets()).to.include(instanceManagerName(name));
      const pod = await fixture.get(Pod, instanceManagerName(name), namespace);
      expect(isReady(pod)).to.equal(true);
      return pod;
    });

  before(async () => {
    fixture = await Fixture.start();
    await fixture.addNode("a", { role: "founder" });
    await fixture.addNode("b", { role: "agent" });
    await fixture.nodesAreReady("a", "b");
    await fixture.kubectl(["create", "-f", writeStandInManifest(fixture.dir)]);
    for (const name of ["a", "b"]) await isProtected(name);
    await fixture.create(Volume, { metadata: { name: "v", namespace }, spec: { size: "1024", numberOfReplicas: 1 } });
  });

  beforeEach(() =>
    eventually(async () => {
      const nodes = await replicaNodes();
      expect(nodes).to.have.length(1);
      holder = nodes[0] ?? "";
    }),
  );

  afterEach(async () => {
    await cordon(holder, false);
    await isProtected(holder);
    expect(fixture.clusters.incidents.splice(0)).to.deep.equal([]);
  });

  after(() => fixture.stop());

  it("by default holds the drain with an instance manager, which asks for 12 % of the CPU", async () => {
    expect((await isProtected(holder)).spec?.containers[0]?.resources?.requests).to.deep.equal({ cpu: "240m" });
    const drained = await drain(holder, 2);
    expect(drained.code).to.equal(1);
    expect(drained.stderr).to.include("disruption budget");
  });

  it("lets it through under always-allow, and leaves the replica", async () => {
    await usePolicy("always-allow");
    await drainOnceAllowed(holder);
    expect(await replicaNodes()).to.deep.equal([holder]);
  });

  it("moves the replica first under block-for-eviction-if-contains-last-replica", async () => {
    const other = holder === "a" ? "b" : "a";
    await usePolicy("block-for-eviction-if-contains-last-replica");
    await drainOnceAllowed(holder);
    await eventually(async () => expect(await replicaNodes()).to.deep.equal([other]));
    const story = fixture.clusters.events.map(({ kind, name }) => `${kind} ${name}`);
    expect(story.indexOf(`replica-added ${other}`)).to.be.within(0, story.lastIndexOf(`pod-evicted ${holder}`));
  });
});
