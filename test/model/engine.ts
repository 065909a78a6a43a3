/**
 * `pulumi up` over the model's world, in the program's order. As in Pulumi, a resource is touched only if its inputs
 * differ from the state's, a failed update keeps the old ones, and deletes come last and only if nothing has failed.
 * The look at the cluster, the guard, the gate, Member, Hosts, StorageReady and the final check are the real ones, behind their real provider.
 */
import { isDeepStrictEqual } from "node:util";
import { toToleration } from "../../plan/kubernetes/tolerations";
import type { Config } from "../../config/schema";
import { isOlder } from "../../config/schema/release";
import { readCluster } from "../../operations/live/read-cluster";
import { provider, type StepKind } from "../../operations/provider";
import { asHostNode, groupHost, hostRevision } from "../../plan/boot/host-files";
import { clusterSettings } from "../../plan/checks/invariants";
import { tagOf } from "../../plan/kubernetes/images";
import { EMPTY_CLUSTER, type LiveCluster } from "../../plan/live/cluster";
import { factsOf } from "../../plan/live/facts-of";
import { CLAIMS, NAMESPACE } from "../../plan/names/clawmanager";
import { LABELS } from "../../plan/names/labels";
import { getOf, type Trouble } from "./apis";
import { finish } from "./clock";
import { planeOf, type Planned } from "./edits";
import { exportsOf } from "./modules";
import type { World } from "./world";

const { drift } = exportsOf;

export type Fault =
  | { kind: "none" | "outage" | "outage that ends" | "no boot" | "no pull" | "app crashes" | "not kept out" }
  /** Counted in writes, in resources that change, and in nodes that are updated. */
  | { kind: "killed" | "API stops" | "resource fails" | "host refuses"; after: number };

type Inputs = Record<string, unknown>;
interface Saved {
  inputs: Inputs;
  outputs: Inputs;
  remove?: () => void;
}

/** As values pass through the engine, which drops what is undefined. */
function sent(given: object): Inputs {
  const inputs: Inputs = {};
  for (const [key, value] of Object.entries(given)) if (value !== undefined) inputs[key] = value;
  return inputs;
}

const CONFIGURED = { config: { get: (key: string) => (key === "hcloud:token" ? "0".repeat(64) : undefined) } };
const providers = new Map<StepKind, Required<ReturnType<typeof provider>>>();
function providerOf(kind: StepKind) {
  const known = providers.get(kind) ?? (provider(kind) as Required<ReturnType<typeof provider>>);
  if (!providers.has(kind)) void known.configure(CONFIGURED as Parameters<typeof known.configure>[0]);
  providers.set(kind, known);
  return known;
}

async function all(work: Promise<void>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}

let processes = 0;

export class Engine implements Trouble {
  process = 0;
  private readonly state = new Map<string, Saved>();
  private declared = new Set<string>();
  private fault: Fault = { kind: "none" };
  private left = 0;
  private runs = 0;
  /** The resources that the last run changed. */
  changed: string[] = [];

  constructor(private readonly world: World) {}

  private strikes = (kind: Fault["kind"]): boolean => this.fault.kind === kind && this.left-- === 0;
  beforeWrite = (): void => {
    if (this.strikes("API stops")) this.world.apiIsUp = false;
    this.strikes("killed");
  };
  cannotKeepOut = (): boolean => this.fault.kind === "not kept out";
  isKilled = (): boolean => this.fault.kind === "killed" && this.left < 0;
  refusesUpdate = (): boolean => this.strikes("host refuses");

  private begin(name: string): void {
    this.beforeWrite();
    if (this.isKilled()) throw new Error("killed");
    if (this.strikes("resource fails")) throw new Error(`${name} failed`);
    this.changed.push(name);
  }

  private async step(kind: StepKind, name: string, given: object): Promise<void> {
    this.declared.add(name);
    const [logic, old] = [providerOf(kind), this.state.get(name)];
    const { inputs = {}, failures = [] } = await logic.check(old?.inputs ?? {}, sent(given));
    if (failures[0]) throw new Error(failures[0].reason);
    const save = (outputs: Inputs = {}) => void this.state.set(name, { inputs, outputs });
    if (old && !(await logic.diff(kind, old.outputs, inputs)).changes) {
      save(old.outputs);
      return;
    }
    this.begin(name);
    const done = old ? logic.update(kind, old.outputs, inputs) : logic.create(inputs);
    const { outs } = await done.catch((error: unknown) => {
      if (error instanceof Error && "properties" in error) save(inputs);
      throw error;
    });
    save(outs);
  }

  /** A provider's resource. If `apply` throws, the object is written but not ready, and the next run tries it again. */
  private object(name: string, inputs: Inputs, apply: () => void, remove?: () => void): void {
    this.declared.add(name);
    if (isDeepStrictEqual(this.state.get(name)?.inputs, inputs)) return;
    this.begin(name);
    if (!name.startsWith("server ") && !this.world.apiIsUp) throw new Error("the cluster is unreachable");
    this.state.set(name, { inputs: { unready: true }, outputs: {}, remove });
    apply();
    this.state.set(name, { inputs, outputs: {}, remove });
    this.world.settle();
  }

  private async nodes({ fleet, host, config }: Planned, seen: LiveCluster | undefined): Promise<void> {
    const { world } = this;
    const stranded = [...world.servers.values()].filter(({ labels }) => LABELS.removal in labels);
    for (const node of fleet.nodes) {
      const { name, taints, role } = node;
      const create = () => {
        const revision = hostRevision(host, asHostNode(node));
        const server = { id: String(++world.serial), name, on: false, isPlane: role === "server", labels: {} };
        const whole = { ...server, revision, k3s: host.k3s, taints, nodeLabels: { [LABELS.pool]: node.pool } };
        world.servers.set(name, whole);
        if (this.fault.kind === "no boot") whole.on = true;
        else world.power(whole, true);
      };
      this.object(`server ${name}`, {}, create, () => world.servers.delete(name));
    }
    const members = fleet.nodes.map(({ name, role, labels, taints, actions }) => {
      const settings = { labels, taints, ...actions };
      return this.step("Member", `member ${name}`, {
        ...{ fleet: fleet.name, kubeconfig: "", exists: true, ...settings, ...config.timeouts },
        server: { id: world.servers.get(name)?.id, name },
        controlPlane: role === "server" ? planeOf({ fleet }) : [],
        strandedAt: stranded.some((one) => one.name === name) ? Date.now() : undefined,
        driftAt: drift.driftAt(seen, (one) => drift.memberDiffers(one, name, settings)),
      });
    });
    await all(members);
    world.founded = true;
    const nodes = fleet.nodes.map(asHostNode);
    const revisions = nodes.map((node) => hostRevision(host, node));
    const groups = fleet.groups.map(groupHost).map((group) => ({ ...group, revision: hostRevision(host, group) }));
    const maxUnavailable = Object.keys(fleet.maxUnavailable).length > 0 ? fleet.maxUnavailable : undefined;
    const planned = { nodes, revisions, groups, maxUnavailable };
    const driftAt = drift.driftAt(seen, (one) => drift.hostsDiffer(one, planned));
    const inputs = { ...planned, kubeconfig: "", host, image: "sh", seconds: 20, driftAt };
    await this.step("Hosts", "hosts", inputs);
    if (groups.length > 0) await this.step("LateHosts", "late hosts", inputs);
  }

  private async storage({ config, storage, fleet, invariants }: Planned, seen: LiveCluster | undefined): Promise<void> {
    const { world } = this;
    const { replicas } = storage;
    const version = config.release.longhorn;
    const staying = fleet.nodes.map(({ name }) => name);
    const tolerations = drift.withLeavingTaints(seen, storage.tolerates, staying).map(toToleration);
    this.object("longhorn", { version, tolerations, replicas }, () => {
      if (isOlder(version, world.longhorn)) world.harm.push("Longhorn went back");
      const running = [...world.nodes.keys()].filter((name) => world.runsLonghorn(name) && world.holds(name));
      Object.assign(world, { longhorn: version, tolerations, classCount: replicas });
      for (const name of running) if (!world.runsLonghorn(name)) world.harm.push(`Longhorn left the data on ${name}`);
    });
    await this.step("StorageReady", "storage", {
      ...{ kubeconfig: "", version, replicas, tolerations, staying, seconds: 20 },
      counts: drift.classCounts(seen, ["longhorn"]),
      driftAt: drift.driftAt(seen, (one) => drift.countDiffers(one, ["longhorn"], replicas)),
    });
    for (const key of ["mysql", "objectStore"] as const) {
      const [name, gib] = [CLAIMS[key], invariants.volumesGib[key]];
      if (gib === undefined) continue;
      const apply = () => {
        const volume = world.volumes.get(name) ?? { metadata: { name }, spec: { numberOfReplicas: replicas }, gib };
        if (gib < volume.gib) world.harm.push(`${name} was to shrink`);
        if (!world.volumes.has(name) && !world.addReplica(name)) throw new Error(`${name} has no place`);
        world.volumes.set(name, { ...volume, gib });
      };
      this.object(`claim ${name}`, { gib }, apply, () => {
        world.volumes.delete(name);
        for (const { metadata } of world.replicasOf(name)) world.replicas.delete(metadata.name);
      });
    }
  }

  private app({ release: { images }, confirm, objectStorage }: Config): void {
    const { world } = this;
    const start = (name: "app" | "mysql", ran: string) => {
      if (this.fault.kind === "no pull" && images[name] !== ran) throw new Error(`${name} cannot be pulled`);
      if (isOlder(tagOf(images[name]), tagOf(ran)) && confirm[`${name}From`] === undefined)
        world.harm.push(`${name} went back from ${ran}`);
      return images[name];
    };
    this.object("mysql", { image: images.mysql }, () => {
      world.mysql.image = images.mysql;
      world.mysql.ran = start("mysql", world.mysql.ran);
    });
    this.object("bootstrap", { app: images.app, mysql: images.mysql }, () => {
      world.bootstrap = { app: images.app, mysql: images.mysql, succeeded: false };
      world.migrated = start("app", world.migrated);
      world.bootstrap.succeeded = true;
    });
    const endpoint = objectStorage ? new URL(objectStorage.endpoint).host : `minio.${NAMESPACE}.svc.cluster.local:9000`;
    const app = { image: images.app, endpoint, bucket: objectStorage?.bucket ?? "clawmanager-skills" };
    this.object("app", app, () => {
      const from = world.app;
      const isUndo = !objectStorage && world.builtInHasData;
      if (from && from.bucket !== app.bucket && !from.endpoint.startsWith("minio") && !isUndo)
        if (confirm.objectStorageFrom !== `${from.endpoint}/${from.bucket}`) world.harm.push("the app lost its store");
      world.app = app;
      world.builtInHasData ||= !objectStorage;
      if (this.fault.kind === "app crashes") throw new Error("the app is not ready");
    });
  }

  private async deletes({ objectStorage }: Config): Promise<void> {
    const { world } = this;
    const gone = (kind: string) =>
      [...this.state].filter(([name]) => name.startsWith(kind) && !this.declared.has(name));
    for (const [name, { remove }] of gone("claim ")) {
      this.begin(name);
      if (!world.apiIsUp) throw new Error("the cluster is unreachable");
      if (world.builtInHasData && !objectStorage?.discardBuiltIn) world.harm.push(`${name} was deleted unasked`);
      remove?.();
      world.builtInHasData = false;
      this.state.delete(name);
    }
    // Pulumi starts deletes in no fixed order.
    const members = this.runs % 2 === 0 ? gone("member ") : gone("member ").reverse();
    const leavers = members.map(async ([name, { outputs }]) => {
      this.begin(name);
      await providerOf("Member").delete("Member", outputs);
      this.state.delete(name);
    });
    await all(leavers);
    for (const [name, { remove }] of gone("server ")) {
      this.begin(name);
      remove?.();
      this.state.delete(name);
      world.audit(`deleting ${name}`);
    }
  }

  private async run(planned: Planned): Promise<void> {
    const { world } = this;
    const { invariants, config } = planned;
    const { founded } = world;
    const ours = [...world.servers.values()].filter(({ labels }) => !(LABELS.autoscaled in labels));
    const servers = ours.map(({ name }) => name);
    const unplanned = ours
      .filter(({ name }) => !(name in invariants.nodes))
      .map(({ id, name, isPlane }) => ({
        id: Number(id),
        name,
        labels: { [LABELS.role]: isPlane ? "server" : "agent" },
      }));
    const look = () => readCluster(getOf(world), { nodes: true, longhorn: true }).catch(() => undefined);
    const seen = servers.length > 0 ? await look() : EMPTY_CLUSTER;
    await this.step("Guard", "guard", { invariants, live: factsOf(seen, servers) });
    if (this.fault.kind === "outage that ends") world.apiIsUp = true;
    await this.nodes(planned, seen);
    const blind = seen ? undefined : { founded, leaving: servers.filter((name) => !(name in invariants.nodes)) };
    await this.step("Gate", "gate", { settings: clusterSettings(invariants), blind });
    await this.storage(planned, seen);
    this.app(config);
    const common = { fleet: config.name, drainSeconds: config.timeouts.drainSeconds };
    const leavers = exportsOf.leavers
      .leaversWithoutMember(seen, unplanned, planeOf(planned))
      ?.map((one) => ({ ...one, ...common }));
    await this.step("Seal", "seal", { declared: {}, existing: [], leavers });
    await this.deletes(config);
  }

  /** @returns why it failed, if it did */
  async up(planned: Planned, fault: Fault = { kind: "none" }): Promise<string | undefined> {
    const { world } = this;
    this.fault = fault;
    this.left = "after" in fault ? fault.after : 0;
    this.declared = new Set();
    this.changed = [];
    this.process = ++processes;
    this.runs++;
    world.outages.beginRun(planned);
    world.apiIsUp = !fault.kind.startsWith("outage");
    try {
      await finish(this.run(planned), this.isKilled, () => {
        world.meanwhile?.();
        world.settle();
      });
      return undefined;
    } catch (error) {
      if (error instanceof RangeError || error instanceof TypeError || !(error instanceof Error)) throw error;
      return error.message;
    } finally {
      world.apiIsUp = true;
      world.settle();
    }
  }
}
