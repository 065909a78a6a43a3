/** A small healthy stack as `verify` sees it, whose network and volumes a test can break. It opens no socket. */
import type { V1Node, V1PodSpec } from "@kubernetes/client-node";
import type { Check } from "../../../cli/verify/check";
import type { Lab } from "../../../cli/verify/lab";
import type { PodWish } from "../../../cli/verify/pods";
import type { ClusterSnapshot } from "../../../cli/verify/snapshot";

export const SYSTEM = "clawmanager-system";
export const SETTINGS = { metadataAddress: "192.0.2.80", shellImage: "mirror.test/busybox:1" };
export const ADDRESSES = {
  gateway: "10.43.0.1:9001",
  teamRedis: "10.43.0.2:6379",
  mysql: "10.42.0.3:3306",
  longhorn: "10.42.0.6:9500",
  webhook: "10.42.0.7:9502",
};

export type Sender = "lite" | "pro" | "witness";

export const resultsOf = (checks: Check[]) => Object.fromEntries(checks.map(({ name, result }) => [name, result]));
export const detailOf = (checks: Check[], name: string) => checks.find((check) => check.name === name)?.detail;

export const node = (name: string, address: string, spec: V1Node["spec"] = {}, ready = "True"): V1Node => ({
  metadata: { name },
  spec,
  status: { addresses: [{ type: "InternalIP", address }], conditions: [{ type: "Ready", status: ready }] },
});

function healthySurvey(): ClusterSnapshot {
  const served: [namespace: string, name: string, app: string, port: number][] = [
    [SYSTEM, "clawmanager-gateway", "clawmanager-app", 9001],
    [SYSTEM, "clawmanager-team-redis", "clawmanager-team-redis", 6379],
    [SYSTEM, "mysql", "mysql", 3306],
    [SYSTEM, "clawmanager-redis", "clawmanager-redis", 6379],
    [SYSTEM, "minio", "minio", 9000],
    ["longhorn-system", "longhorn-backend", "longhorn-manager", 9500],
    ["longhorn-system", "longhorn-admission-webhook", "longhorn-manager", 9502],
  ];
  const deployment = (name: string, spec: Partial<V1PodSpec>) => ({
    metadata: { name },
    spec: { selector: {}, template: { spec: { containers: [], ...spec } } },
  });
  const claim = (name: string, storageClassName: string, mode: string) => ({
    metadata: { name },
    spec: { storageClassName, accessModes: [mode] },
  });
  const env = [{ name: "K8S_INSTANCE_STORAGE_CLASS", value: "longhorn" }];
  return {
    nodes: [node("one", "10.0.1.1"), node("two", "10.0.1.2")],
    services: served.map(([namespace, name, app, port], index) => ({
      metadata: { namespace, name },
      spec: { selector: { app }, clusterIP: `10.43.0.${index + 1}`, ports: [{ port }] },
    })),
    slices: served.map(([namespace, name, , port], index) => ({
      metadata: { namespace, name, labels: { "kubernetes.io/service-name": name } },
      addressType: "IPv4",
      endpoints: [{ addresses: [`10.42.0.${index + 1}`], nodeName: "one", conditions: { ready: true } }],
      ports: [{ port }],
    })),
    deployments: [
      deployment("clawmanager-app", { containers: [{ name: "app", env }] }),
      deployment("openclaw-runtime", { tolerations: [{ key: "agents", operator: "Exists" }] }),
      deployment("mysql", {
        nodeSelector: { pool: "data" },
        volumes: [{ name: "data", persistentVolumeClaim: { claimName: "mysql-data" } }],
      }),
    ],
    claims: [
      claim("mysql-data", "longhorn", "ReadWriteOnce"),
      claim("clawmanager-workspaces", "longhorn-rwx", "ReadWriteMany"),
    ],
    classes: ["longhorn", "longhorn-rwx"].map((name) => ({ metadata: { name }, provisioner: "driver.longhorn.io" })),
    volumes: [],
  };
}

export class World {
  readonly snapshot = healthySurvey();
  readonly wishes: PodWish[] = [];
  readonly claimed: string[] = [];
  readonly dialled = new Set<string>();
  private readonly files = new Map<string, string>();
  private readonly rounds = new Map<string, number>();

  /** @param round counts from 1, for each pod */
  connects: (from: Sender, address: string, round: number) => boolean = (from, address) =>
    World.asDesigned(from, address);
  resolves = "Server: 10.43.0.10\nName: clawmanager-gateway\nAddress: 10.43.0.1\n";
  /** Pods that give the same name see the same files. */
  diskOf = (pod: string): string => pod.replace(/-[ab]$/, "");
  /** Why a pod does not start. */
  refuses: (pod: string) => string | undefined = () => undefined;

  static asDesigned(from: Sender, address: string): boolean {
    return from === "witness" || [ADDRESSES.gateway, ADDRESSES.teamRedis].includes(address);
  }

  stop(service: string): void {
    const slice = this.snapshot.slices.find(({ metadata }) => metadata?.name === service);
    for (const endpoint of slice?.endpoints ?? []) endpoint.conditions = { ready: false };
  }

  /** What a script would print. */
  answer(pod: string, script: string, args: string[]): string {
    const [file = "", text = ""] = args;
    if (script.includes("nslookup")) return this.resolves;
    if (script.startsWith("cat")) return this.files.get(`${this.diskOf(pod)}/${file}`) ?? "";
    if (script.includes("dd of=")) {
      this.files.set(`${this.diskOf(pod)}/${file}`, text);
      return "";
    }
    const round = (this.rounds.get(pod) ?? 0) + 1;
    this.rounds.set(pod, round);
    for (const address of args) this.dialled.add(address);
    const from = (["lite", "pro"] as const).find((kind) => pod.endsWith(kind)) ?? "witness";
    return args.filter((address) => this.connects(from, address, round)).join("\n");
  }

  readonly lab: Lab = {
    start: (wish) => {
      this.wishes.push(wish);
      const refusal = this.refuses(wish.name);
      if (refusal) return Promise.reject(new Error(refusal));
      const run = (script: string, ...args: string[]) => Promise.resolve(this.answer(wish.name, script, args));
      return Promise.resolve({ node: wish.spec.nodeName ?? (wish.name.endsWith("-b") ? "two" : "one"), run });
    },
    claim: (_name, className) => Promise.resolve(void this.claimed.push(className)),
    pause: () => Promise.resolve(),
  };
}
