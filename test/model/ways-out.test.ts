import { expect } from "chai";
import { sshKey } from "../support/problems";
import { FIRST, planFor, type StackFile } from "./edits";
import type { Fault } from "./engine";
import { assertAsPlanned, interfere } from "./sequence";
import { newWorld, useModel } from "./setup";

describe("an operator who does as a failed `up` says", () => {
  useModel();

  async function deploy(first: StackFile = {}) {
    const { world, engine } = newWorld();
    let file = FIRST;
    const up = (edit: StackFile = {}, fault?: Fault) => engine.up(planFor((file = { ...file, ...edit })), fault);
    async function getsOut(edit: StackFile = {}): Promise<void> {
      expect([await up(edit), world.harm]).to.deep.equal([undefined, []]);
      assertAsPlanned(world, planFor(file));
    }
    await getsOut(first);
    return { world, up, getsOut };
  }
  const REPLACE = { "nodes.workers-1": { replace: 1 } };

  it("replaces the node that died in a host change, in the same edit as the undo", async () => {
    const { world, up, getsOut } = await deploy();
    await up({ "access.sshKeys": [sshKey(1)] }, { kind: "host refuses", after: 1 });
    interfere(world, "power off", 0);
    expect(await up({ "access.sshKeys": undefined })).to.include("bring it back, or replace or remove it first");
    await getsOut(REPLACE);
  });

  it("gives up the claims whose last replica is on a node that is gone", async () => {
    const { world, up, getsOut } = await deploy({ "storage.replicas": 1 });
    interfere(world, "power off and delete the Node", 0);
    expect(await up(REPLACE)).to.include("last replica of mysql-data, minio-data. Bring it back, or delete those");
    world.volumes.clear();
    await getsOut();
  });

  it("rolls a pool that is to stop holding data, which the guard could not see", async () => {
    const { up, getsOut } = await deploy({ "nodePools.db": {}, "storage.replicas": 2 });
    const failure = await up({ "nodePools.db": { storage: false } }, { kind: "outage that ends" });
    expect(failure).to.include("holds volume data. Raise its pool's generation as well");
    await getsOut({ "nodePools.db": { storage: false, generation: 2 } });
  });

  it("goes on waiting for a node that is slow to boot, or replaces one that never does", async () => {
    for (const isSlow of [true, false]) {
      const { world, up, getsOut } = await deploy();
      const failure = await up({ "nodePools.workers.count": 2 }, { kind: "no boot" });
      expect(failure).to.include("again to go on waiting").and.include("--path nodes.workers-2.replace 1`");
      const late = [...world.servers.values()].filter(({ name }) => !world.nodes.has(name));
      if (isSlow) for (const server of late) world.register(server);
      await getsOut(isSlow ? {} : { "nodes.workers-2": { replace: 1 } });
    }
  });

  it("runs it again, or grows the control plane, when etcd cannot spare a server that might join again", async () => {
    for (const grows of [false, true]) {
      const { up, getsOut } = await deploy();
      const failure = await up({ "controlPlane.generation": 2 }, { kind: "not kept out" });
      expect(failure).to.include("Run `pulumi up` again, or raise controlPlane.count to 3");
      if (grows) expect(await up({ "controlPlane.count": 3 }, { kind: "not kept out" })).to.equal(undefined);
      await getsOut();
    }
  });

  it("runs it again wherever the API has stopped in a shrink, or in the undo of one", async () => {
    // In writes: late enough for etcd to have lost a member, and too early for its server to be deleted.
    const untilOneHasLeft = 30;
    const failures: (string | undefined)[] = [];
    for (let after = 0; after < 25; after += 2) {
      const shrunk = await deploy({ "controlPlane.count": 3, "storage.replicas": 1 });
      failures.push(await shrunk.up({ "controlPlane.count": 1 }, { kind: "API stops", after }));
      await shrunk.getsOut();

      const undone = await deploy({ "controlPlane.count": 3, "storage.replicas": 1 });
      await undone.up({ "controlPlane.count": 1 }, { kind: "killed", after: untilOneHasLeft });
      expect([undone.world.etcd.members.size, undone.world.servers.size]).to.deep.equal([2, 4]);
      failures.push(await undone.up({ "controlPlane.count": 3 }, { kind: "API stops", after }));
      await undone.getsOut();
    }
    expect(failures.join("\n"))
      .to.match(/the Kubernetes API: .*Bring the cluster back, then run `pulumi up` again/)
      .and.match(/be marked as leaving: .*Run `pulumi up` again to go on/)
      .and.match(/the old Node of .*Run `pulumi up` again to go on/);
  });

  it("runs it again once the cluster answers", async () => {
    const { up, getsOut } = await deploy({ "nodePools.workers.count": 2 });
    const edit = { "nodePools.workers.count": 1, "storage.volumes.mysql": "30Gi" };
    expect(await up(edit, { kind: "outage that ends" })).to.match(
      /was not removed.*storage.volumes. Bring the cluster back/,
    );
    await getsOut();
  });
});
