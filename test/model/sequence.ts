/** One life of a stack: edits, runs that fail, undos and outside interference, with the checks after each. */
import assert from "node:assert/strict";
import fc from "fast-check";
import { isOlder } from "../../config/schema/release";
import { asHostNode, hostRevision } from "../../plan/boot/host-files";
import { tagOf } from "../../plan/kubernetes/images";
import { LABELS } from "../../plan/names/labels";
import { adviceIn } from "./advice";
import { aFirstFile, anEditOf, planeOf, planFor, someKeys, type Planned, type StackFile } from "./edits";
import type { Fault } from "./engine";
import { newWorld } from "./setup";
import type { World } from "./world";

type Interference =
  "power off" | "power off and delete the Node" | "delete the Node" | "uncordon" | "power off a member";

export type Action =
  { edit: StackFile; fault: Fault } | { undo: Fault } | { byHand: Interference; which: number } | "heal and undo";

const anyFault: fc.Arbitrary<Fault> = fc.oneof(
  fc.record({
    kind: fc.constantFrom("none", "none", "outage", "outage that ends", "no boot", "no pull", "app crashes"),
  }),
  fc.record({ kind: fc.constant("killed"), after: fc.nat(20) }),
  fc.record({ kind: fc.constant("resource fails"), after: fc.nat(6) }),
  fc.record({ kind: fc.constant("host refuses"), after: fc.nat(2) }),
);
/** Those that strike while several nodes are at work. */
export const aLateFault: fc.Arbitrary<Fault> = fc.oneof(
  fc.record({ kind: fc.constantFrom("none", "none", "outage that ends", "no boot") }),
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("killed"), after: fc.integer({ min: 10, max: 90 }) }) },
  fc.record({ kind: fc.constant("host refuses"), after: fc.nat(5) }),
);
const byHand = fc.constantFrom(
  "power off",
  "power off and delete the Node",
  "delete the Node",
  "uncordon",
  "power off a member",
);
const anAction = (keys: string[], aFault: fc.Arbitrary<Fault>): fc.Arbitrary<Action> =>
  fc.oneof(
    { weight: 8, arbitrary: fc.record({ edit: anEditOf(keys), fault: aFault }) },
    { weight: 3, arbitrary: fc.record({ byHand, which: fc.nat(2) }) },
    { weight: 1, arbitrary: fc.record({ undo: aFault }) },
    { weight: 1, arbitrary: fc.constant("heal and undo" as const) },
  );
export const aSequence = (keys = someKeys, first = aFirstFile, aFault = anyFault) =>
  fc.tuple(
    first,
    keys.chain((chosen) => fc.array(anAction(chosen, aFault), { minLength: 2, maxLength: 4 })),
  );

export function interfere(world: World, what: Interference, which: number): void {
  // No program can mend a lost quorum, so only a member that etcd can spare is switched off.
  const candidates = [...world.servers.values()].filter((one) =>
    what === "power off a member" ? one.isPlane && world.etcd.hasQuorum(one) : !one.isPlane,
  );
  const server = candidates[which % candidates.length];
  if (!server) return;
  const node = world.nodes.get(server.name);
  if (what === "uncordon" && node) node.spec = Object.assign({}, node.spec, { unschedulable: false });
  if (what.startsWith("power off")) world.power(server, false);
  if (what.endsWith("the Node")) world.nodes.delete(server.name);
  world.settle();
}

/** Restarts each server that is down, but for those that a removal has switched off, which are the program's to start. */
function heal(world: World): void {
  for (const server of world.servers.values()) {
    if (world.isReady(server.name) || (LABELS.removal in server.labels && !server.on)) continue;
    world.power(server, false);
    world.power(server, true);
  }
  world.settle();
}

/** The keys whose edit has taken effect and cannot be taken back. Only for those may an undo be refused. */
function pastReturn(world: World, { config, fleet }: Planned): string[] {
  const { release, objectStorage } = config;
  const store = world.app?.endpoint.startsWith("minio") ? undefined : world.app?.bucket;
  const done = {
    "storage.volumes.mysql": (world.volumes.get("mysql-data")?.gib ?? 0) > config.storage.volumes.mysql,
    "release.k3s": fleet.nodes.some(({ name }) => isOlder(release.k3s, world.servers.get(name)?.k3s ?? "")),
    "release.longhorn": isOlder(release.longhorn, world.longhorn),
    "release.images.app": isOlder(tagOf(release.images.app), tagOf(world.migrated)),
    "release.images.mysql": isOlder(tagOf(release.images.mysql), tagOf(world.mysql.ran)),
    "nodePools.db.storage": fleet.nodes.some(({ name, storage }) => !storage && world.holds(name)),
    objectStorage: store !== undefined && store !== objectStorage?.bucket && (!!objectStorage || !world.builtInHasData),
    "objectStorage.discardBuiltIn": world.builtInHasData,
  };
  return Object.entries(done).flatMap(([key, isDone]) => (isDone ? key : []));
}

export function assertAsPlanned(world: World, { fleet, host, storage, config }: Planned): void {
  const names = fleet.nodes.map(({ name }) => name).sort();
  assert.deepEqual([...world.servers.keys()].sort(), names, "the servers are not as planned");
  assert.deepEqual([...world.nodes.keys()].sort(), names, "the Nodes are not as planned");
  const members = [...world.etcd.members.keys()].map(({ name }) => name).sort();
  assert.deepEqual(members, planeOf({ fleet }).sort(), "etcd's members are not the control plane");
  for (const plan of fleet.nodes) {
    const { metadata, spec } = world.nodes.get(plan.name) ?? assert.fail(`${plan.name} has no Node`);
    const server = world.servers.get(plan.name);
    assert.equal(server?.revision, hostRevision(host, asHostNode(plan)), `${plan.name} keeps another edit's files`);
    assert.deepEqual(
      [server.on, LABELS.removal in server.labels, metadata.labels.tier, spec?.taints?.map(({ key }) => key) ?? []],
      [true, false, plan.labels.tier, plan.taints.map(({ key }) => key)],
      `${plan.name} is not in service as planned`,
    );
    assert.equal(spec?.unschedulable ?? false, plan.actions.cordon, `${plan.name} has another edit's cordon`);
    const { allowScheduling, evictionRequested } = world.longhornNodes.get(plan.name)?.spec ?? {};
    assert.ok(!plan.storage || (allowScheduling && !evictionRequested), `${plan.name} takes no replicas`);
    assert.ok(plan.storage || !world.holds(plan.name), `${plan.name} holds data`);
  }
  for (const [name, { spec }] of world.volumes)
    assert.equal(spec.numberOfReplicas, storage.replicas, `${name} keeps another edit's number of replicas`);
  assert.deepEqual([world.app?.image, world.mysql.ran], [config.release.images.app, config.release.images.mysql]);
}

/** How often each thing has happened, so that a test can tell that its sequences reach what they are meant to. */
export type Tally = Record<
  "failed" | "refused" | "undone" | "advised" | "left" | "leftEtcd" | "together" | "killedTogether",
  number
>;

export async function live([first, actions]: [StackFile, Action[]], tally?: Partial<Tally>): Promise<void> {
  const { world, engine } = newWorld();
  let [file, good] = [first, first];
  const count = (what: keyof Tally) => tally?.[what] !== undefined && tally[what]++;

  async function up(fault?: Fault): Promise<string | undefined> {
    const members = [...world.etcd.members.keys()];
    const failure = await engine.up(planFor(file), fault);
    if (members.some((server) => !world.etcd.members.has(server))) count("leftEtcd");
    if (world.outages.most > 1) count(failure === "killed" ? "killedTogether" : "together");
    assert.deepEqual(world.harm, [], world.harm.join("; "));
    if (failure === undefined) good = file;
    else count(failure.includes("nothing was changed") ? "refused" : "failed");
    if (engine.changed.some((name) => name.startsWith("server ") && !world.servers.has(name.slice(7)))) count("left");
    return failure;
  }

  async function undo(): Promise<void> {
    heal(world);
    if (file !== good) count("undone");
    file = good;
    const excused = pastReturn(world, planFor(file));
    let failure = await up();
    const refused = [...(failure ?? "").matchAll(/^ {2}- (\S+) is /gm)].map(([, key = ""]) => key);
    if (refused.length > 0 && refused.every((key) => excused.includes(key))) {
      count("advised");
      file = { ...file, ...adviceIn(failure ?? "", file) };
      failure = await up();
    }
    assert.equal(failure, undefined, `the undo failed: ${failure ?? ""}`);
    assertAsPlanned(world, planFor(file));
    // What the nodes that have left needed goes in the run after.
    if (world.tolerations.length > planFor(file).storage.tolerates.length) assert.equal(await up(), undefined);
    if (engine.changed.length === 0) return;
    assert.deepEqual([await up(), engine.changed], [undefined, []], "the stack does not come to rest");
  }

  assert.equal(await up(), undefined);
  for (const action of actions) {
    if (action === "heal and undo") await undo();
    else if ("byHand" in action) interfere(world, action.byHand, action.which);
    else {
      file = "edit" in action ? { ...file, ...action.edit } : good;
      await up("edit" in action ? action.fault : action.undo);
    }
  }
  await undo();
}
