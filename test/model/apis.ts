/** The model's world, behind the two APIs as steps and the look at the cluster call them. */
import type { V1Job, V1Lease, V1Secret } from "@kubernetes/client-node";
import { isRecord } from "../../config/values";
import type { Kube } from "../../operations/kubernetes/client";
import type { Get } from "../../operations/live/get";
import { PODS } from "../../plan/names/clawmanager";
import { HOST_UPDATE } from "../../plan/names/cluster";
import { LABELS } from "../../plan/names/labels";
import { addressOf } from "./etcd";
import type { Node, World } from "./world";

/** What goes wrong in one run. */
export interface Trouble {
  /** Tells the process of this run from those of all others. */
  readonly process: number;
  /** Called before each write, which may be the moment at which the process is killed. */
  beforeWrite(): void;
  isKilled(): boolean;
  refusesUpdate(node: string): boolean;
  /** Whether the Job fails that keeps a server from joining etcd again. */
  cannotKeepOut(): boolean;
}

const status = (code: number) => Object.assign(new Error(`HTTP ${code}`), { code });
const NOT_FOUND = status(404);
const REFUSED = new Error("connection refused");
const never = new Promise<never>(() => undefined);

function found<T>(value: T | undefined): T {
  if (value === undefined) throw NOT_FOUND;
  return value;
}

/** As a JSON merge patch does. */
function merged<T>(target: T, patch: unknown): T {
  if (!isRecord(patch)) return patch as T;
  const result: Record<string, unknown> = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) Reflect.deleteProperty(result, key);
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result as T;
}

const items = <T>(all: Iterable<T>) => ({ items: [...all] });
const podOf = (name: string, image: string, more: object = {}) => ({ containers: [{ name, image, ...more }] });
const appOf = ({ metadata }: V1Job) => metadata?.labels?.app;
const jobsOf = ({ jobs }: World, app: string) => [...jobs.values()].filter((job) => appOf(job) === app);

export function kubeOf(world: World, trouble: Trouble): Kube {
  const call =
    <Args, T>(writes: boolean, act: (args: Args) => T) =>
    (args: Args): Promise<T> => {
      try {
        if (writes) trouble.beforeWrite();
        if (trouble.isKilled()) return never;
        if (!world.apiIsUp) return Promise.reject(REFUSED);
        const result = act(args);
        if (writes) world.outages.check();
        return Promise.resolve(result);
      } catch (error) {
        return Promise.reject(error as Error);
      }
    };
  const read = <Args, T>(act: (args: Args) => T) => call(false, act);
  const write = <Args, T>(act: (args: Args) => T) => call(true, act);
  type Selecting = { labelSelector: string };
  type Named = { name: string; plural: "nodes" | "volumes" | "replicas"; body: unknown };
  const longhorn = (plural: Named["plural"]): Map<string, object> =>
    ({ nodes: world.longhornNodes, volumes: world.volumes, replicas: world.replicas })[plural];

  /** By the names of their Jobs. */
  const [bundles, endsAt] = [new Map<string, string>(), new Map<string, number>()];
  function runJob({ body }: { body: V1Job }): void {
    const server = found(world.servers.get(body.spec?.template.spec?.nodeName ?? ""));
    const isUpdate = appOf(body) === HOST_UPDATE;
    const keepsOut = appOf(body) === "clawfleet-stay-out";
    const fails = isUpdate ? trouble.refusesUpdate(server.name) : keepsOut && trouble.cannotKeepOut();
    const name = body.metadata?.name ?? "";
    const bundle = bundles.get(name) ?? "";
    if (isUpdate) endsAt.set(name, Date.now() + 1000 * (world.onUpdate?.(server) ?? 0));
    world.jobs.set(name, { ...body, status: { failed: Number(fails) } });
    if (keepsOut && !fails) world.etcd.keptOut.add(server);
    if (fails || !isUpdate) return;
    server.revision = /clawfleet\/revision=(\w+)/.exec(bundle)?.[1] ?? "";
    server.k3s = /^K3S_VERSION='?([^'\n]+)/m.exec(bundle)?.[1] ?? "";
    world.report(server);
  }
  function listPods({ labelSelector }: Selecting) {
    const job = world.jobs.get(labelSelector.replace("job-name=", ""));
    if (Date.now() < (endsAt.get(job?.metadata?.name ?? "") ?? 0)) return items([{ status: { phase: "Running" } }]);
    if (job) {
      const terminated = { message: appOf(job) === "clawfleet-etcd-members" ? world.etcd.list() : "" };
      const phase = job.status?.failed ? "Failed" : "Succeeded";
      return items([{ status: { phase, containerStatuses: [{ state: { terminated } }] } }]);
    }
    const ready = { conditions: [{ type: "Ready", status: "True" }] };
    return items([{ spec: podOf("longhorn", world.longhorn), status: ready }]);
  }
  function writeLease({ body }: { body: V1Lease }): void {
    if (body.metadata?.resourceVersion !== world.lease?.metadata?.resourceVersion) throw status(409);
    world.lease = { ...body, metadata: { resourceVersion: String(++world.serial) } };
  }
  function selected({ labelSelector }: Selecting): V1Job[] {
    const wanted = labelSelector.split(",").map((one) => one.split("="));
    return [...world.jobs.values()].filter(({ metadata }) =>
      wanted.every(([key = "", value]) => metadata?.labels?.[key] === value),
    );
  }
  const kube = {
    // The steps keep their turns by this address, and a new process knows nothing of a killed one's.
    config: { getCurrentCluster: () => ({ server: String(trouble.process) }) },
    readyz: read(() => undefined),
    core: {
      listNode: read(() => items(world.nodes.values())),
      readNode: read(({ name }: Named) => found(world.nodes.get(name))),
      patchNode: write(({ name, body }: Named) => world.nodes.set(name, merged(found(world.nodes.get(name)), body))),
      deleteNode: write(({ name }: Named) => {
        world.longhornNodes.delete(name);
        world.deleteNode(name);
      }),
      createNode: write(({ body }: { body: Node }) => world.nodes.set(body.metadata.name, body)),
      listPodForAllNamespaces: read(() => items([])),
      listNamespacedPod: read(listPods),
      createNamespacedSecret: write(({ body }: { body: V1Secret }) => {
        const files = Object.values(body.stringData ?? {});
        bundles.set(body.metadata?.name ?? "", files.filter((text) => text.length < 3000).join("\n"));
      }),
      deleteCollectionNamespacedSecret: read(() => undefined),
    },
    batch: {
      listNamespacedJob: read((query: Selecting) => items(selected(query))),
      createNamespacedJob: write(runJob),
      deleteCollectionNamespacedJob: write((query: Selecting) =>
        selected(query).map(({ metadata }) => world.jobs.delete(metadata?.name ?? "")),
      ),
    },
    leases: {
      readNamespacedLease: read(() => found(world.lease)),
      createNamespacedLease: read(writeLease),
      replaceNamespacedLease: read(writeLease),
    },
    apps: {
      listNamespacedDaemonSet: read(() => items([])),
      patchNamespacedDaemonSet: read(() => undefined),
      listNamespacedDeployment: read(() => items([])),
      readNamespacedDeployment: read(() => ({ status: { availableReplicas: 1 } })),
      readNamespacedDaemonSet: read(() => ({
        spec: { selector: {}, template: { spec: podOf("longhorn", world.longhorn) } },
        status: {},
      })),
    },
    storage: { readStorageClass: read(() => ({ parameters: { numberOfReplicas: String(world.classCount) } })) },
    custom: {
      listNamespacedCustomObject: read(({ plural }: Named) => items(longhorn(plural).values())),
      patchNamespacedCustomObject: write(({ plural, name, body }: Named) =>
        longhorn(plural).set(name, merged(found(longhorn(plural).get(name)), body)),
      ),
      deleteNamespacedCustomObject: write(({ plural, name }: Named) => {
        longhorn(plural).delete(name);
        world.audit(`deleting replica ${name}`);
      }),
    },
  };
  return kube as unknown as Kube;
}

const endOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1).split("?")[0] ?? "";

/** What the look at the cluster reads, by the ends of its paths. */
export function getOf(world: World): Get {
  const bootstrap = () =>
    world.bootstrap && {
      spec: {
        template: {
          spec: {
            initContainers: [{ name: "migrate", image: world.bootstrap.app }],
            ...podOf("admin-password", world.bootstrap.mysql),
          },
        },
      },
      status: { succeeded: Number(world.bootstrap.succeeded) },
    };
  const pod = (name: string, image: string, started: boolean) => ({
    spec: podOf(name, image),
    status: {
      containerStatuses: [{ name, state: started ? { running: {} } : { waiting: { reason: "ErrImagePull" } } }],
    },
  });
  const app = ({ image, endpoint, bucket }: NonNullable<World["app"]>) => {
    const env = Object.entries({ ENDPOINT: endpoint, BUCKET: bucket }).map(([key, value]) => ({
      name: `OBJECT_STORAGE_${key}`,
      value,
    }));
    return { metadata: { name: PODS.app }, spec: { template: { spec: podOf(PODS.app, image, { env }) } } };
  };
  const answers: Record<string, () => unknown> = {
    nodes: () => items(world.nodes.values()),
    jobs: () => items(jobsOf(world, HOST_UPDATE)),
    persistentvolumeclaims: () =>
      items(
        [...world.volumes].map(([name, { gib }]) => ({
          metadata: { name },
          spec: { resources: { requests: { storage: `${gib}Gi` } } },
        })),
      ),
    deployments: () => items(world.app ? [app(world.app)] : []),
    [PODS.bootstrap]: bootstrap,
    pods: () =>
      items([
        pod("mysql", world.mysql.image, world.mysql.image === world.mysql.ran),
        ...(world.bootstrap ? [pod("migrate", world.bootstrap.app, world.bootstrap.app === world.migrated)] : []),
      ]),
    storageclasses: () =>
      items([{ metadata: { name: "longhorn" }, parameters: { numberOfReplicas: String(world.classCount) } }]),
    "current-longhorn-version": () => ({ value: world.longhorn }),
    "longhorn-manager": () => ({ spec: { template: { spec: { tolerations: world.tolerations } } } }),
    volumes: () => items(world.volumes.values()),
    replicas: () => items(world.replicas.values()),
  };
  return (path) => (world.apiIsUp ? Promise.resolve(answers[endOf(path)]?.()) : Promise.reject(REFUSED));
}

/** In the place of `HetznerApi.call`. */
export function hetznerOf(world: World, trouble: Trouble) {
  function answer(method: string, path: string, body: unknown): unknown {
    const [, collection, id, , action] = path.replace(/\?.*/, "").split("/");
    if (collection === "placement_groups")
      return { placement_groups: world.founded ? [{ id: 1, name: "founded", labels: {} }] : [] };
    const server = [...world.servers.values()].find((one) => one.id === id);
    if (!id && path.includes("autoscaled")) {
      const all = [...world.servers.values()].filter(({ labels }) => LABELS.autoscaled in labels);
      return { servers: all };
    }
    if (!id) return { [collection ?? ""]: [] };
    if (!server) return undefined;
    if (method === "PUT") Object.assign(server, body);
    world.outages.check();
    if (action) world.power(server, action === "poweron");
    const { on, labels } = server;
    return {
      action: { id: 1, status: "success", error: null },
      server: { status: on ? "running" : "off", created: 0, labels, private_net: [{ ip: addressOf(server) }] },
    };
  }
  return function (this: { now: number }, method: string, path: string, body?: unknown): Promise<unknown> {
    this.now = Date.now() / 1000;
    if (method !== "GET") trouble.beforeWrite();
    return trouble.isKilled() ? never : Promise.resolve(answer(method, path, body));
  };
}
