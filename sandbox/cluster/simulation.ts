import { mkdirSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Hetzner, Server } from "../hetzner";
import { bucketsBehind } from "../s3/client";
import { messageOf } from "../system/log";
import { clusterAutoscaler } from "./autoscaler";
import { Balancers } from "./balancers";
import { bareControllers, bareHosts, type BareCluster, type BareOptions } from "./bare";
import { Cluster, type ClusterOptions } from "./cluster";
import { hetznerCsi } from "./csi";
import { Forwarding } from "./forwarding";
import { ConfigMap, Node, type PodObject } from "./kube/kinds";
import type { Objects } from "./kube/kube";
import { isReady, ownerOf } from "./kube/objects";
import { secretText, type Texts } from "./kube/secrets";
import { kubeconfig, replaceFile } from "./kubeconfig";
import type { JobResult } from "./kubelet/jobs";
import { Machine, type Surroundings } from "./machine";
import type { ClusterDelays, Host } from "./model/context";
import { Journal } from "./model/journal";
import type { RealNodes } from "./model/real-nodes";
import type { Founding } from "./model/setup";

export interface ClustersOptions {
  hetzner: Hetzner;
  /** Holds etcd, kube-apiserver, kube-controller-manager and kube-scheduler. */
  binDir: string;
  /** For the kubeconfig, and each cluster's data and logs. */
  dir: string;
  /** Where Longhorn and k3s find every bucket whose endpoint is not on loopback. */
  s3Endpoint?: string;
  delays?: ClusterDelays;
  /** Makes real nodes for a new cluster. */
  realNodes?: (onError: (error: unknown) => void) => RealNodes;
}

/** A string must equal the whole name. */
export type Pattern = string | RegExp;

/** Reads the Secrets and ConfigMaps of a pod's namespace. */
export type PodSources = Record<"secret" | "configMap", (name: string) => Texts | undefined>;

export interface JobHook {
  /** The Job's name, or a test of its pod. */
  matcher: Pattern | ((pod: PodObject) => boolean);
  run: (pod: PodObject, sources: PodSources) => Promise<JobResult>;
}

const bareTimeoutMs = 120_000;

const entriesOf = (clusters: Iterable<Cluster>) =>
  [...clusters].flatMap(({ name, running }) =>
    running ? { name, credentials: { ...running.admin, port: running.publicPort } } : [],
  );

const anyMatches = (patterns: Pattern[], name: string) =>
  patterns.some((pattern) => (typeof pattern === "string" ? pattern === name : name.search(pattern) >= 0));

/** Keeps machines, clusters and listeners in step with the Hetzner project. */
export class Simulation implements Surroundings {
  readonly journal = new Journal();
  readonly kubeconfigPath: string;
  /** By network id, oldest first. A bare cluster has a negative one. */
  readonly clusters = new Map<number, Cluster>();
  /** By server name. They outlive their servers. */
  readonly consoles = new Map<string, string[]>();
  readonly failingBoots: Pattern[] = [];
  readonly failingImages: Pattern[] = [];
  readonly failingUpdates: Pattern[] = [];
  readonly jobHooks: JobHook[] = [];
  readonly delays: ClusterDelays;
  readonly balancers: Balancers;
  readonly machines = new Map<number, Machine>();
  private readonly forwarding?: Forwarding;
  private readonly report = (error: unknown) => this.journal.incident("simulator-error", messageOf(error));
  private readonly networksThatHeldVolumes = new Set<number>();
  private readonly pending: Promise<unknown>[] = [];
  private founded = 0;
  private bare = 0;
  private stopped = false;

  constructor(private readonly options: ClustersOptions) {
    const { hetzner, dir } = options;
    this.delays = { ...options.delays };
    this.balancers = new Balancers(hetzner, this.machines, this.journal);
    if (options.realNodes) this.forwarding = new Forwarding(hetzner, this.balancers, this.report);
    this.kubeconfigPath = path.resolve(dir, "kubeconfig");
    mkdirSync(dir, { recursive: true });
    this.writeKubeconfig();
    hetzner.events.on("server.deleted", (server) => this.wipe(server, "deleted"));
    hetzner.events.on("server.rebuilt", (server) => this.wipe(server, "rebuilt"));
    for (const event of ["server.started", "server.stopped", "changed"] as const) {
      hetzner.events.on(event, () => this.refresh());
    }
    this.refresh();
  }

  refresh(): void {
    if (this.stopped) return;
    for (const server of this.options.hetzner.project.servers.values()) {
      const machine = this.machines.get(server.id) ?? new Machine(server, this.consoleOf(server), this);
      this.machines.set(server.id, machine);
      machine.server = server;
      machine.checkPower();
    }
    // One node's joining can open the way for another.
    for (let joined = true; joined;) {
      joined = [...this.machines.values()].filter((machine) => machine.advance()).length > 0;
    }
    for (const cluster of this.clusters.values()) cluster.refresh();
    this.balancers.refresh();
    this.forwarding?.refresh();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.balancers.stop();
    this.forwarding?.stop();
    for (const network of this.clusters.keys()) this.end(network);
    await Promise.all(this.pending);
  }

  get bootMs(): number | undefined {
    return this.delays.boot;
  }

  bootFails(server: Server): boolean {
    return anyMatches(this.failingBoots, server.name);
  }

  dial(network: number, url: string): Cluster | string {
    const { protocol, hostname, port } = new URL(url);
    return protocol === "https:"
      ? this.balancers.dial(network, hostname, Number(port || 443))
      : "k3s speaks only HTTPS";
  }

  found(network: number, founder: Host, founding: Founding): ReturnType<Surroundings["found"]> {
    const { journal } = this;
    const name = this.options.hetzner.project.networks.get(network)?.name ?? String(network);
    if (this.clusters.has(network)) {
      journal.incident("split-brain", `${founder.name} initialised a second cluster on network ${name}`);
      return { started: Promise.reject(new Error("this network has a cluster; the sandbox runs no second one")) };
    }
    if (this.networksThatHeldVolumes.delete(network)) {
      journal.incident(
        "refounded",
        `${founder.name} initialised an empty cluster on ${name}, whose last one held volumes`,
      );
    }

    journal.event("cluster-founded", founder.name);
    const { hetzner } = this.options;
    return this.start(network, name, founder, founding, (context) => [
      ...hetznerCsi(context, hetzner),
      clusterAutoscaler(context, hetzner.endpoint, this.report),
    ]);
  }

  /** Starts a cluster that belongs to no Hetzner network, and waits until its nodes are ready. */
  async bootBare(options: BareOptions): Promise<BareCluster> {
    const number = ++this.bare;
    const { name = number === 1 ? "own" : `own${number}` } = options;
    const { hosts, founding } = bareHosts(name, options);
    const [founder, ...agents] = hosts;
    if (!founder) throw new Error("a cluster needs a node");
    const { cluster, started } = this.start(-number, name, founder, founding, (context) =>
      bareControllers(context, options),
    );
    await started;
    for (const host of agents) cluster.admit(host);
    cluster.refresh();

    const usable = (kube: Objects) =>
      hosts.map((host) => kube.get(Node, host.name)).every((node) => isReady(node) && !node?.spec?.taints?.length);
    const deadline = Date.now() + bareTimeoutMs;
    while (!cluster.running || !usable(cluster.running.kube)) {
      if (this.stopped || Date.now() > deadline) throw new Error(`the nodes of cluster ${name} did not get ready`);
      await sleep(100);
    }
    const text = kubeconfig(entriesOf([cluster]));
    const kubeconfigPath = path.resolve(this.options.dir, `kubeconfig-${number}`);
    replaceFile(kubeconfigPath, text);
    return { name, kubeconfig: text, kubeconfigPath };
  }

  private start(network: number, name: string, founder: Host, founding: Founding, extras?: ClusterOptions["extras"]) {
    const cluster = new Cluster({
      name,
      extras,
      realNodes: this.options.realNodes?.(this.report),
      journal: this.journal,
      binDir: path.resolve(this.options.binDir),
      dir: path.resolve(this.options.dir, `cluster-${++this.founded}`),
      delays: this.delays,
      openBucket: bucketsBehind(this.options.s3Endpoint),
      runJob: (pod, kube) => this.runJob(pod, kube),
      imageFails: (image) => anyMatches(this.failingImages, image),
      updateFails: ({ name }) => anyMatches(this.failingUpdates, name),
      onChange: () => this.refresh(),
    });
    this.clusters.set(network, cluster);
    const started = cluster.found(founder, founding);
    const settled = started.then(
      () => this.writeKubeconfig(),
      () => {
        if (this.clusters.get(network) === cluster) this.end(network);
      },
    );
    this.pending.push(settled.then(() => this.refresh()));
    return { cluster, started };
  }

  private runJob(pod: PodObject, objects: Objects): Promise<JobResult> | undefined {
    const { namespace } = pod.metadata;
    const hook = this.jobHooks.findLast(({ matcher }) =>
      typeof matcher === "function" ? matcher(pod) : anyMatches([matcher], ownerOf(pod)?.name ?? ""),
    );
    return hook?.run(pod, {
      secret: (name) => secretText(objects, name, namespace),
      configMap: (name) => objects.get(ConfigMap, name, namespace)?.data,
    });
  }

  private wipe(server: Server, how: "deleted" | "rebuilt"): void {
    if (this.stopped) return;
    const { host, cluster } = this.machines.get(server.id) ?? {};
    this.machines.delete(server.id);
    this.journal.event(`server-${how}`, server.name);
    if (host) cluster?.lose(host, how);
    for (const [network, { etcd, name }] of this.clusters) {
      if (etcd.hasData) continue;
      this.journal.event("cluster-ended", server.name, name);
      this.end(network);
    }
    if (how === "deleted") this.refresh();
  }

  private end(network: number): void {
    const cluster = this.clusters.get(network);
    if (!cluster) return;
    this.clusters.delete(network);
    if (cluster.running?.watcher.heldVolumes) this.networksThatHeldVolumes.add(network);
    for (const machine of this.machines.values()) if (machine.cluster === cluster) machine.orphan();
    this.pending.push(cluster.stop());
    this.writeKubeconfig();
  }

  private consoleOf({ name }: Server): string[] {
    const log = this.consoles.get(name) ?? [];
    this.consoles.set(name, log);
    return log;
  }

  private writeKubeconfig(): void {
    replaceFile(this.kubeconfigPath, kubeconfig(entriesOf(this.clusters.values())));
  }
}
