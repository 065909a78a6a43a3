import { expect } from "chai";
import { checkStorage } from "../../../cli/verify/storage";
import { detailOf, node, resultsOf, World } from "./world";

const [SINGLE, SHARED] = ["storage longhorn", "shared storage longhorn-rwx"];
const ACROSS = `${SHARED} from two nodes`;

describe("verify, on storage", () => {
  let world: World;
  beforeEach(() => (world = new World()));
  const run = () => checkStorage(world.lab, world.snapshot);

  it("passes each class, and the shared one from two nodes", async () => {
    expect(resultsOf(await run())).to.deep.equal({ [SINGLE]: "passed", [SHARED]: "passed", [ACROSS]: "passed" });
  });

  it("fails a shared class of which each node has a copy of its own", async () => {
    world.diskOf = (pod) => pod;
    expect(resultsOf(await run())).to.deep.equal({ [SINGLE]: "passed", [SHARED]: "passed", [ACROSS]: "failed" });
  });

  it("fails a class whose volume does not mount, with the reason", async () => {
    world.refuses = (pod) => (pod.startsWith("volume-1") ? "mount.nfs: timed out" : undefined);
    const checks = await run();
    expect(resultsOf(checks)).to.deep.equal({ [SINGLE]: "passed", [SHARED]: "failed", [ACROSS]: "unchecked" });
    expect(detailOf(checks, SHARED)).to.include("mount.nfs");
  });

  it("fails a shared class that mounts on one node only", async () => {
    world.refuses = (pod) => (pod.endsWith("-b") ? "Multi-Attach error" : undefined);
    expect(resultsOf(await run())).to.include({ [SHARED]: "passed", [ACROSS]: "failed" });
  });

  const seconds = {
    "is cordoned": [node("two", "10.0.1.2", { unschedulable: true }), "unchecked"],
    "is not Ready": [node("two", "10.0.1.2", {}, "False"), "unchecked"],
    "is tainted": [node("two", "10.0.1.2", { taints: [{ key: "control", effect: "NoSchedule" }] }), "unchecked"],
    "is kept for agents": [node("two", "10.0.1.2", { taints: [{ key: "agents", effect: "NoSchedule" }] }), "passed"],
  } as const;
  for (const [state, [second, result]] of Object.entries(seconds)) {
    it(`calls the shared class ${result} from two nodes if the second ${state}`, async () => {
      world.snapshot.nodes[1] = second;
      expect(resultsOf(await run())).to.include({ [SHARED]: "passed", [ACROSS]: result });
    });
  }

  it("tries Hetzner Volumes where MySQL runs, and still the class of users' instances", async () => {
    Object.assign(world.snapshot.claims[0]?.spec ?? {}, { storageClassName: "hcloud-volumes" });
    world.snapshot.classes.push({ metadata: { name: "hcloud-volumes" }, provisioner: "csi.hetzner.cloud" });
    expect(resultsOf(await run())).to.include({ "storage hcloud-volumes": "passed", [SINGLE]: "passed" });
    const pod = world.wishes.find(({ claim }) => claim === `volume-${world.claimed.indexOf("hcloud-volumes")}`);
    expect(pod?.spec.nodeSelector).to.deep.equal({ pool: "data" });
  });

  it("makes no claim that would take a volume of the user's", async () => {
    world.snapshot.volumes.push({ metadata: { name: "theirs" }, spec: { storageClassName: "longhorn" } });
    Object.assign(world.snapshot.classes[1] ?? {}, { provisioner: "kubernetes.io/no-provisioner" });
    expect(Object.values(resultsOf(await run()))).to.deep.equal(["unchecked", "unchecked", "unchecked"]);
    expect(world.claimed).to.deep.equal([]);
  });

  it("fails a class or a shared claim that is gone", async () => {
    world.snapshot.classes = [];
    world.snapshot.claims = [];
    expect(resultsOf(await run())).to.deep.equal({ [SINGLE]: "failed", "shared storage": "failed" });
  });
});
