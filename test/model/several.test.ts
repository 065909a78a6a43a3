import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { groupHost, hostRevision } from "../../plan/boot/host-files";
import { HELD, NO_SCALE_DOWN } from "../../plan/kubernetes/autoscaled";
import { LABELS } from "../../plan/names/labels";
import { sshKey } from "../support/problems";
import { replace } from "./clock";
import { FIRST, planFor, type StackFile } from "./edits";
import type { Fault } from "./engine";
import { exportsOf } from "./modules";
import { assertAsPlanned } from "./sequence";
import { newWorld, useModel } from "./setup";
import type { Server } from "./world";

const KEYS = { "access.sshKeys": [sshKey(1)] };

async function deploy(agents: object, first: StackFile = {}) {
  const { world, engine } = newWorld();
  let file: StackFile = { ...FIRST, ...first, "nodePools.agents": { storage: false, ...agents } };
  async function up(edit: StackFile = {}, fault?: Fault): Promise<string | undefined> {
    const failure = await engine.up(planFor((file = { ...file, ...edit })), fault);
    expect(world.harm).to.deep.equal([]);
    return failure;
  }
  expect(await up()).to.equal(undefined);
  const pool = () => [...world.servers.values()].filter(({ nodeLabels }) => nodeLabels[LABELS.pool] === "agents");
  return { world, engine, up, pool, planned: () => planFor(file) };
}

describe("a pool that may have several nodes out", () => {
  const afterwards = useModel();

  it("starts the next update as soon as any has ended", async () => {
    const { world, up, pool } = await deploy({ count: 7, maxUnavailable: "30%" });
    const begun = new Map<string, number>();
    world.onUpdate = ({ name }) => {
      begun.set(name, Date.now());
      return name.includes("agents-2") ? 400 : 30;
    };
    expect([await up(KEYS), world.outages.most]).to.deep.equal([undefined, 2]);
    const [, slow = 0, ...others] = pool().map(({ name }) => begun.get(name) ?? NaN);
    expect(Math.max(...others) - slow).to.be.within(4 * 30_000, 400_000);
  });

  it("touches no second node if the first fails, and begins none after a later one has", async () => {
    for (const [after, touched] of [
      [1, 1],
      [2, 4],
    ] as const) {
      const { world, up } = await deploy({ count: 7, maxUnavailable: 3 });
      const begun: string[] = [];
      world.onUpdate = ({ name }) => (begun.push(name) === after + 1 ? 10 : 60);
      expect(await up(KEYS, { kind: "host refuses", after })).to.include("no further node was begun");
      expect([begun.slice(1).length, world.jobs.size]).to.deep.equal([touched, 0]);
    }
  });

  it("is rolled and shrunk at the limit of the same edit, and removed at its last one", async () => {
    const { world, up, planned } = await deploy({ count: 8 });
    const most = async (agents?: object) => {
      expect(await up({ "nodePools.agents": agents && { storage: false, ...agents } })).to.equal(undefined);
      assertAsPlanned(world, planned());
      return world.outages.most;
    };
    expect(await most({ count: 8, generation: 2, maxUnavailable: "50%" })).to.equal(4);
    expect(await most({ count: 8, generation: 3 })).to.equal(1);
    expect(await most({ count: 2, generation: 3, maxUnavailable: "50%" })).to.equal(3);
    await most({ count: 5, generation: 3, maxUnavailable: 2 });
    expect(await most()).to.equal(2);
  });

  it("lets the nodes that held data leave one at a time", async () => {
    const { world, up } = await deploy({ count: 4, storage: true });
    const agents = { count: 4, storage: false, generation: 2, maxUnavailable: 4 };
    expect([await up({ "nodePools.agents": agents }), world.outages.most]).to.deep.equal([undefined, 1]);
  });

  it("drains a node again, alone, if the others have used up its disruption budget", async () => {
    const { up, pool } = await deploy({ count: 5, maxUnavailable: 4 });
    let [draining, refused] = [0, 0];
    afterwards(
      replace(exportsOf.drain, "drain", async () => {
        const isHeld = draining++ > 0;
        await sleep(1000);
        draining--;
        if (isHeld) throw new Error(`a disruption budget holds it (${++refused})`);
      }),
    );
    expect(await up({ "nodePools.agents": { count: 1, storage: false, maxUnavailable: 4 } })).to.equal(undefined);
    expect([pool().length, refused]).to.deep.equal([1, 2]);
  });
});

describe("autoscaled nodes", () => {
  useModel();

  async function autoscaled(count: number) {
    const stack = await deploy({ autoscale: { max: 9 }, maxUnavailable: 2 }, { "release.k3s": "v1.36.5+k3s1" });
    const { world, planned } = stack;
    const { fleet, host } = planned();
    const group = groupHost(fleet.groups[0] ?? expect.fail());
    /** A server with the first run's user data, which has yet to be powered on. */
    function order(): Server {
      const id = String(++world.serial);
      const server = {
        ...{ id, name: `${group.name}-${id}`, on: false, isPlane: false, taints: [], created: Date.now() },
        ...{ revision: hostRevision(host, group), k3s: host.k3s },
        labels: { [LABELS.autoscaled]: fleet.name, "hcloud/node-group": group.name },
        nodeLabels: { [LABELS.pool]: "agents", [LABELS.group]: group.name },
      };
      world.servers.set(server.name, server);
      return server;
    }
    function vanish(server: Server): void {
      world.power(server, false);
      world.servers.delete(server.name);
    }
    for (let i = 0; i < count; i++) world.power(order(), true);
    const isCurrent = ({ revision }: Server) => revision === hostRevision(planned().host, group);
    const annotations = ({ name }: Server) => world.nodes.get(name)?.metadata.annotations ?? {};
    return { ...stack, order, vanish, isCurrent, annotations };
  }

  it("are updated, and kept from scaling down only meanwhile, unless a person has said so", async () => {
    const { world, engine, up, pool, isCurrent, annotations } = await autoscaled(4);
    Object.assign(annotations(pool()[3] ?? expect.fail()), { [NO_SCALE_DOWN]: "true" });
    const held: unknown[] = [];
    world.onUpdate = (server) => {
      if (pool().includes(server)) held.push(annotations(server)[NO_SCALE_DOWN]);
      return 30;
    };
    expect([await up(KEYS), world.outages.most, held]).to.deep.equal([undefined, 2, Array(4).fill("true")]);
    expect(pool().map(isCurrent)).to.not.include(false);
    expect(pool().map((one) => NO_SCALE_DOWN in annotations(one))).to.deep.equal([false, false, false, true]);
    expect([await up(), engine.changed]).to.deep.equal([undefined, []]);
  });

  it("are let go by the next run wherever one is killed, and by its undo", async () => {
    let heldAfterKill = 0;
    for (let after = 8; after < 24; after += 2) {
      const { world, up, pool, isCurrent, annotations } = await autoscaled(3);
      await up(KEYS, { kind: "killed", after });
      const held = () => pool().filter((one) => HELD in annotations(one) || NO_SCALE_DOWN in annotations(one));
      heldAfterKill += held().length;
      expect(await up(after % 4 === 0 ? {} : { "access.sshKeys": undefined })).to.equal(undefined);
      expect([held(), pool().every(isCurrent), world.jobs.size]).to.deep.equal([[], true, 0]);
    }
    expect(heldAfterKill).to.be.above(1);
  });

  it("block no update, drain or removal while they boot or are gone, and are no drift", async () => {
    const { engine, up, pool, order, vanish } = await autoscaled(2);
    vanish(pool()[0] ?? expect.fail());
    order();
    for (const edit of [KEYS, { "nodes.workers-1": { drain: true } }, { "nodes.workers-1": { replace: 1 } }])
      expect(await up(edit)).to.equal(undefined);
    expect([await up(), engine.changed]).to.deep.equal([undefined, []]);
  });

  it("may vanish during their update, which then proves nothing", async () => {
    const { world, up, pool, vanish, isCurrent } = await autoscaled(4);
    const [first, second] = pool();
    const begun = new Map<Server, number>();
    world.onUpdate = (server) => {
      begun.set(server, Date.now());
      if (server === first) vanish(server);
      return server === first ? Infinity : 60;
    };
    expect(await up(KEYS)).to.equal(undefined);
    expect([pool().map(isCurrent), world.jobs.size]).to.deep.equal([[true, true, true], 0]);
    const [alone = 0, next = 0] = pool().map((one) => begun.get(one) ?? NaN);
    expect([pool()[0], next - alone >= 60_000]).to.deep.equal([second, true]);
  });

  it("are updated in the same run if they boot with old user data, or else in the next", async () => {
    const { world, up, order, isCurrent } = await autoscaled(0);
    const [prompt, slow] = [order(), order()];
    // The steps wait only once Hosts has ended.
    world.meanwhile = () => world.power(prompt, true);
    expect([await up(KEYS), isCurrent(prompt), isCurrent(slow)]).to.deep.equal([undefined, true, false]);
    world.power(slow, true);
    expect([await up(), isCurrent(slow)]).to.deep.equal([undefined, true]);
  });
});
