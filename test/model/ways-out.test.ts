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

  it("runs it again once the cluster answers", async () => {
    const { up, getsOut } = await deploy({ "nodePools.workers.count": 2 });
    const edit = { "nodePools.workers.count": 1, "storage.volumes.mysql": "30Gi" };
    expect(await up(edit, { kind: "outage that ends" })).to.match(
      /was not removed.*storage.volumes. Bring the cluster back/,
    );
    await getsOut();
  });
});
