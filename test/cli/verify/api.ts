/** As much of Kubernetes and Longhorn as the making and removing of probes meets. Every class retains its volumes. */
import { randomUUID } from "node:crypto";
import type {
  V1Namespace,
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1Pod,
  V1Secret,
} from "@kubernetes/client-node";
import type { Cluster } from "../../../cli/verify/lab";
import type { Kube } from "../../../operations/kubernetes/client";
import { nameOf } from "../../../plan/kubernetes/objects";
import { SYSTEM, World } from "./world";

interface Call<Body = never> {
  name: string;
  namespace: string;
  labelSelector?: string;
  body: Body;
}
interface Thing {
  metadata?: { name?: string; namespace?: string; labels?: Record<string, string> };
}

export const refusal = (code: number, message: string): Error => Object.assign(new Error(message), { code });

function matching<T extends Thing>(all: T[], { name, namespace, labelSelector }: Partial<Call> = {}): T[] {
  const [key, value] = labelSelector?.split("=") ?? [];
  return all.filter(
    ({ metadata = {} }) =>
      (!name || metadata.name === name) &&
      (!namespace || metadata.namespace === namespace) &&
      (!key || (value ? metadata.labels?.[key] === value : key in (metadata.labels ?? {}))),
  );
}
const list = <T extends Thing>(all: T[], call?: Call) => ({ items: structuredClone(matching(all, call)) });
const without = <T extends Thing>(all: T[], call: Partial<Call>) => all.filter((one) => !matching([one], call)[0]);

function one<T extends Thing>(all: T[], { name, namespace }: Partial<Call>): T {
  const [found] = matching(all, { name, namespace });
  if (!found) throw refusal(404, "not found");
  return found;
}

const asynchronous = (calls: Record<string, (call: never) => unknown>) =>
  Object.fromEntries(
    Object.entries(calls).map(([name, call]) => [name, (given: never) => Promise.resolve(given).then(call)]),
  );

export class Api {
  readonly world = new World();
  namespaces: V1Namespace[] = [{ metadata: { name: SYSTEM } }];
  pods: V1Pod[] = [];
  claims: V1PersistentVolumeClaim[] = [];
  secrets: V1Secret[] = [];
  policies: (Thing & { spec?: object })[] = [];
  volumes: V1PersistentVolume[] = [];
  longhorn: string[] = [];
  /** Every pod that was ever made. */
  readonly made: V1Pod[] = [];
  admit: (pod: V1Pod) => void = () => undefined;
  onPause = (): void => undefined;

  /** What `verify` could have left. */
  leftovers(): string[] {
    const things = [...this.namespaces.slice(1), ...this.pods, ...this.claims, ...this.volumes];
    return [...things.map(nameOf), ...this.longhorn];
  }

  provision(namespace: string, claim: V1PersistentVolumeClaim = {}, prefix = "pvc"): void {
    const uid = randomUUID();
    const name = prefix === "pvc" ? `pvc-${uid}` : prefix;
    this.claims.push({ metadata: { name: nameOf(claim), namespace, uid }, spec: { volumeName: name } });
    const spec = { persistentVolumeReclaimPolicy: "Retain", claimRef: { namespace, uid } };
    this.volumes.push({ metadata: { name }, spec });
    this.longhorn.push(name);
  }

  private reclaim(): void {
    const doomed = this.volumes
      .filter(({ spec }) => spec?.persistentVolumeReclaimPolicy === "Delete")
      .filter(({ spec }) => !this.claims.some(({ metadata }) => metadata?.uid === spec?.claimRef?.uid))
      .map(nameOf);
    this.volumes = this.volumes.filter((volume) => !doomed.includes(nameOf(volume)));
    this.longhorn = this.longhorn.filter((name) => !doomed.includes(name));
  }

  private readonly core = {
    listNode: () => list(this.world.snapshot.nodes),
    listNamespacedService: (call: Call) => list(this.world.snapshot.services, call),
    listNamespace: (call: Call) => list(this.namespaces, call),
    readNamespace: (call: Call) => one(this.namespaces, call),
    createNamespace: ({ body }: Call<V1Namespace>) => {
      this.namespaces.push({ metadata: { name: nameOf(body), labels: body.metadata?.labels, uid: randomUUID() } });
      return this.namespaces.at(-1);
    },
    patchNamespace: () => undefined,
    deleteNamespace: ({ name }: Call) => {
      this.namespaces = without(this.namespaces, { name });
      this.claims = without(this.claims, { namespace: name });
      this.reclaim();
    },
    readNamespacedSecret: (call: Call) => one(this.secrets, call),
    createNamespacedSecret: ({ namespace, body }: Call<V1Secret>) =>
      this.secrets.push({ data: body.data, metadata: { name: nameOf(body), namespace } }),
    listNamespacedPod: (call: Call) => list(this.pods, call),
    readNamespacedPod: (call: Call) => one(this.pods, call),
    createNamespacedPod: ({ body }: Call<V1Pod>) => {
      this.admit(body);
      this.made.push(body);
      const status = { containerStatuses: [{ state: { running: {} } }] } as V1Pod["status"];
      this.pods.push({
        metadata: body.metadata,
        spec: { containers: [], nodeName: body.spec?.nodeName ?? "one" },
        status,
      });
      return this.pods.at(-1);
    },
    deleteCollectionNamespacedPod: (call: Call) => (this.pods = without(this.pods, call)),
    listNamespacedPersistentVolumeClaim: (call: Call) =>
      call.namespace === SYSTEM ? list(this.world.snapshot.claims) : list(this.claims, call),
    createNamespacedPersistentVolumeClaim: ({ namespace, body }: Call<V1PersistentVolumeClaim>) =>
      this.provision(namespace, body),
    listPersistentVolume: () => list(this.volumes),
    patchPersistentVolume: (call: Call<V1PersistentVolume>) => {
      Object.assign(one(this.volumes, { name: call.name }).spec ?? {}, call.body.spec);
      this.reclaim();
    },
  };

  readonly kube = {
    core: asynchronous(this.core),
    apps: asynchronous({ listNamespacedDeployment: () => list(this.world.snapshot.deployments) }),
    storage: asynchronous({ listStorageClass: () => list(this.world.snapshot.classes) }),
    discovery: asynchronous({ listNamespacedEndpointSlice: (call: Call) => list(this.world.snapshot.slices, call) }),
    custom: asynchronous({
      getNamespacedCustomObject: (call: Call) => one(this.policies, call),
      createNamespacedCustomObject: ({ namespace, body }: Call<Thing>) =>
        this.policies.push({ ...body, metadata: { ...body.metadata, namespace } }),
      listNamespacedCustomObject: () =>
        list(this.longhorn.map((name) => ({ metadata: { name }, spec: { numberOfReplicas: 1 } }))),
      deleteNamespacedCustomObject: ({ name }: Call) => (this.longhorn = this.longhorn.filter((it) => it !== name)),
    }),
  } as unknown as Kube;

  readonly cluster: Cluster = {
    kube: this.kube,
    exec: ({ pod }, [, , script = "", , ...args]) => Promise.resolve(this.world.answer(pod, script, args)),
    pause: async (_seconds, signal) => {
      await Promise.resolve().then(this.onPause);
      signal.throwIfAborted();
    },
  };
}
