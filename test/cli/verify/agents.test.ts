import { expect } from "chai";
import { checkAgents } from "../../../cli/verify/agents";
import { metadataAddress, type Stack } from "../../../cli/verify/stack";
import { ADDRESSES, detailOf, node, resultsOf, SETTINGS, World, type Sender } from "./world";

describe("verify, from agents' pods", () => {
  let world: World;
  beforeEach(() => (world = new World()));
  const run = (ownCluster?: Stack["ownCluster"]) => checkAgents(world.lab, world.snapshot, { ...SETTINGS, ownCluster });
  const notPassed = async (ownCluster?: Stack["ownCluster"]) =>
    resultsOf((await run(ownCluster)).filter(({ result }) => result !== "passed"));
  const alsoOpen = (sender: Sender, open: RegExp | string) =>
    (world.connects = (from, address) => World.asDesigned(from, address) || (from === sender && !!address.match(open)));
  const allFences = (result: string) =>
    Object.fromEntries(["data", "Longhorn", "nodes", "metadata"].map((name) => [`${name} closed`, result]));

  it("passes a stack that is as designed", async () => {
    const expected = { DNS: "passed", "agents reach ClawManager": "passed", ...allFences("passed") };
    expect(resultsOf(await run())).to.deep.equal(expected);
  });

  it("fails when there are no policies and no host rules", async () => {
    world.connects = () => true;
    expect(await notPassed()).to.deep.equal(allFences("failed"));
  });

  const holes: [Sender, RegExp | string, string, string][] = [
    ["lite", ADDRESSES.mysql, "data closed", "A Lite agent reaches mysql at 10.42.0.3:3306."],
    ["pro", "10.43.0.5:9000", "data closed", "A Pro agent reaches minio at 10.43.0.5:9000."],
    ["pro", ADDRESSES.longhorn, "Longhorn closed", "longhorn-backend"],
    ["pro", ADDRESSES.webhook, "Longhorn closed", "longhorn-admission-webhook"],
    ["lite", ADDRESSES.webhook, "Longhorn closed", "longhorn-admission-webhook"],
    ["pro", /^10.0.1.2:2\d{4}$/, "nodes closed", "two at 10.0.1.2"],
    ["pro", "10.0.1.1:2379", "nodes closed", "one at 10.0.1.1:2379"],
    ["pro", "192.0.2.80:80", "metadata closed", "the metadata service"],
  ];
  for (const [from, address, check, detail] of holes) {
    it(`fails "${check}" alone when ${from} reaches ${String(address)}`, async () => {
      alsoOpen(from, address);
      expect(await notPassed()).to.deep.equal({ [check]: "failed" });
      expect(detailOf(await run(), check)).to.include(detail);
    });
  }

  it("waits out a new pod's first seconds, in which the wrong things are open and shut", async () => {
    world.connects = (from, address, round) => World.asDesigned(from, address) !== (from !== "witness" && round < 3);
    expect(await notPassed()).to.deep.equal({});
  });

  it("finds a hole that opens only once the policies know the pod", async () => {
    world.connects = (from, address, round) =>
      World.asDesigned(from, address) || (address === ADDRESSES.mysql && round > 1);
    expect(await notPassed()).to.deep.equal({ "data closed": "failed" });
  });

  it("takes no refusal for proof from a probe that reaches nothing", async () => {
    world.connects = (from) => from === "witness";
    expect(await notPassed()).to.deep.equal({ "agents reach ClawManager": "failed", ...allFences("unchecked") });
  });

  it("takes no refusal for proof where nothing listens", async () => {
    const dead = [ADDRESSES.longhorn, "192.0.2.80:80", "10.0.1.1:22"];
    world.connects = (from, address) => World.asDesigned(from, address) && !dead.includes(address);
    world.stop("mysql");
    expect(await notPassed()).to.deep.equal({
      "data closed": "unchecked",
      "Longhorn closed": "unchecked",
      "metadata closed": "unchecked",
    });
  });

  it("leaves the nodes unchecked if one is down, or has no witness", async () => {
    world.refuses = (pod) => (pod === "node-1" ? "it is out of pods" : undefined);
    expect(detailOf(await run(), "nodes closed")).to.match(/proves nothing for two .* out of pods/);
    world.snapshot.nodes[1] = node("two", "10.0.1.2", {}, "Unknown");
    expect(await notPassed()).to.deep.equal({ "nodes closed": "unchecked" });
  });

  it("fails, and passes nothing, if an agent's pod does not start", async () => {
    world.refuses = (pod) => (pod === "pro" ? "the image cannot be pulled" : undefined);
    const expected = { DNS: "unchecked", "agents reach ClawManager": "failed", ...allFences("unchecked") };
    expect(resultsOf(await run())).to.deep.equal(expected);
  });

  it("fails DNS on any answer but the Service's address", async () => {
    world.resolves = "Server: 10.43.0.10\nAddress: 10.43.0.10:53\n** server can't find it: SERVFAIL";
    expect(await notPassed()).to.deep.equal({ DNS: "failed" });
  });

  it("keeps off the nodes and the metadata service of the user's own cluster", async () => {
    expect(await notPassed({ longhorn: true })).to.have.keys("nodes closed", "metadata closed");
    expect(await notPassed({ longhorn: false })).to.include({ "Longhorn closed": "unchecked" });
    expect(world.wishes.filter(({ spec }) => spec.hostNetwork)).to.deep.equal([]);
    expect([...world.dialled].filter((address) => !/^10\.4[23]\./.test(address))).to.deep.equal([]);
  });

  it("places agents' pods as the runtime's, with only the label that policies select", async () => {
    await run();
    const lite = world.wishes.find(({ name }) => name === "lite");
    expect(lite?.labels).to.deep.equal({ app: "openclaw-runtime" });
    expect(lite?.spec.tolerations).to.deep.equal([{ key: "agents", operator: "Exists" }]);
  });

  it("never falls back from a metadata address that is set", () => {
    expect(metadataAddress({ CLAWFLEET_METADATA_ADDRESS: " 192.0.2.80\n" })).to.equal("192.0.2.80");
    for (const CLAWFLEET_METADATA_ADDRESS of ["", "192.0.2.80:80", "metadata"])
      expect(() => metadataAddress({ CLAWFLEET_METADATA_ADDRESS })).to.throw("must be an IPv4 address");
  });
});
