import { mkdirSync } from "node:fs";
import path from "node:path";
import type { Hetzner, Server } from "../hetzner";
import { Balancers } from "./balancers";
import { Cluster } from "./cluster";
import { Journal } from "./journal";
import type { Founding } from "./k3s/setup";
import { kubeconfig, replaceFile } from "./kubeconfig";
import { Machine, type Surroundings } from "./machine";
import type { Host } from "./world";

export interface ClustersOptions {
  hetzner: Hetzner;
  /** Holds etcd, kube-apiserver, kube-controller-manager and kube-scheduler. */
  binDir: string;
  /** For the kubeconfig, and each cluster's data and logs. */
  dir: string;
}

/** A string must equal the whole name. */
export type Pattern = string | RegExp;

const anyMatches = (patterns: Pattern[], name: string) =>
  patterns.some((pattern) => (typeof pattern === "string" ? pattern === name : name.search(pattern) >= 0));

/** Keeps machines, clusters and listeners in step with the Hetzner project. */
export class Simulation implements Surroundings {
  readonly journal = new Journal();
  readonly kubeconfigPath: string;
  /** By network id, oldest first. */
  readonly clusters = new Map<number, Cluster>();
  /** By server name. They outlive their servers. */
  readonly consoles = new Map<string, string[]>();
  readonly failingBoots: Pattern[] = [];
  readonly failingImages: Pattern[] = [];
  readonly failingUpdates: Pattern[] = [];
  readonly balancers: Balancers;
  readonly machines = new Map<number, Machine>();
  private readonly networksThatHeldVolumes = new Set<number>();
  private readonly pending: Promise<unknown>[] = [];
  private founded = 0;
  private stopped = false;

  constructor(private readonly options: ClustersOptions) {
    const { hetzner, dir } = options;
    this.balancers = new Balancers(hetzner, this.machines, this.journal);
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
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.balancers.stop();
    for (const network of this.clusters.keys()) this.end(network);
    await Promise.all(this.pending);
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

    const cluster = new Cluster({
      name,
      journal,
      binDir: path.resolve(this.options.binDir),
      dir: path.resolve(this.options.dir, `cluster-${++this.founded}`),
      imageFails: (image) => anyMatches(this.failingImages, image),
      updateFails: ({ name }) => anyMatches(this.failingUpdates, name),
      onChange: () => this.refresh(),
    });
    this.clusters.set(network, cluster);
    journal.event("cluster-founded", founder.name);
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
    const entries = [...this.clusters.values()].flatMap(({ name, running }) =>
      running ? { name, credentials: { ...running.admin, port: running.publicPort } } : [],
    );
    replaceFile(this.kubeconfigPath, kubeconfig(entries));
  }
}
