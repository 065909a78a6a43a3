import { randomUUID } from "node:crypto";
import type { Server } from "../hetzner";
import { messageOf } from "../system/log";
import type { Balancers } from "./balancers";
import type { Cluster } from "./cluster";
import { tombstone } from "./k3s/etcd";
import { stayOut } from "./k3s/host-commands";
import { joinProblem } from "./k3s/join";
import { registriesFile } from "./k3s/registries";
import { nodeOf } from "./kubelet/registration";
import { within } from "./model/addresses";
import type { Host } from "./model/context";
import { INSTANCE_ID, readSetup, type Founding, type NodeSetup } from "./model/setup";
import { parseEnv, writtenFiles } from "./model/user-data";

/** What a booting server can reach. */
export interface Surroundings {
  readonly balancers: Pick<Balancers, "natProblem">;
  bootFails(server: Server): boolean;
  /** From a server's first power-on until its k3s starts. None if left out. */
  bootMs?: number;
  /** Has every machine try its next step. */
  refresh(): void;
  /** The cluster that answers at a URL on a network, or why none does. */
  dial(network: number, url: string): Cluster | string;
  /** Initialises a cluster on a network. `started` rejects if k3s dies. */
  found(network: number, founder: Host, founding: Founding): { cluster?: Cluster; started: Promise<void> };
}

/** The pause that systemd makes before it starts k3s again. */
const rejoinMs = 5000;

/** "unaware" is a server whose etcd member was removed while it was off. */
type Phase = "new" | "booting" | "awaiting-address" | "founding" | "joining" | "joined" | "unaware" | "left" | "idle";

/** One server, from its first boot until its disk is wiped: the boot script and k3s's start-up. */
export class Machine {
  /** On a gateway, the address that it forwards the API's port to. */
  forwardsTo?: string;
  /** On a gateway, the range whose traffic it passes on to the internet. */
  translates?: string;
  host?: Host;
  cluster?: Cluster;
  /** Its files, by absolute path. */
  files = new Map<string, string>();
  private phase: Phase = "new";
  private setup?: NodeSetup;
  private network = 0;
  private volumeId?: number;
  private rejoin?: NodeJS.Timeout;

  constructor(
    public server: Server,
    private readonly log: string[],
    private readonly surroundings: Surroundings,
  ) {}

  /** Brings the host's liveness up to date with its server. */
  checkPower(): void {
    if (!this.host) return;
    const attached = this.server.private_net.some(
      ({ ip, network }) => network === this.network && ip === this.host?.address,
    );
    this.host.live = attached && this.server.status === "running";
    this.host.attachedGib = this.server.disks?.find(({ id }) => id === this.volumeId)?.size;
    if (this.phase === "joined") this.checkMembership();
    if (this.phase === "unaware" && this.host.live) this.learnOfRemoval();
    if (this.server.status !== "running") this.files.delete(stayOut);
    // A kubelet whose Node was deleted registers again only when it restarts.
    if (!this.host.live) this.restart();
  }

  /** Takes every step of the boot that is possible now, and returns whether the node has just joined. */
  advance(): boolean {
    if (this.server.status !== "running") return false;
    try {
      if (this.phase === "new") this.boot();
      if (this.phase === "awaiting-address") this.start();
      return this.phase === "joining" && this.join();
    } catch (error) {
      this.fail(error);
      return false;
    }
  }

  /** Its cluster has no server left, so k3s tries the join address again. */
  orphan(): void {
    this.cluster = undefined;
    if (this.phase === "joined") this.phase = "joining";
  }

  private boot(): void {
    this.say("booting");
    if (this.surroundings.bootFails(this.server)) throw new Error("a fault was injected");
    const files = (this.files = new Map(writtenFiles(this.server.user_data)));
    files.set(INSTANCE_ID, String(this.server.id));
    this.forwardsTo = parseEnv(files.get("/etc/clawfleet/gateway.env") ?? "").API_ADDRESS;
    const masquerades = files.get("/etc/clawfleet/gateway.nft")?.includes("ip saddr $NODES masquerade");
    if (masquerades)
      this.translates = /^define NODES = (.+)$/m.exec(files.get("/etc/clawfleet/addresses.nft") ?? "")?.[1];
    this.setup = readSetup(files, this.server.name);
    for (const [path, text] of this.setup ? registriesFile(files, this.setup) : []) files.set(path, text);
    this.phase = this.setup ? "awaiting-address" : "idle";
    // Private nodes that came before it may have been waiting for it.
    if (this.translates) setImmediate(() => this.surroundings.refresh());
    if (!this.setup) this.say(this.forwardsTo ? `forwarding to ${this.forwardsTo}` : "the user data sets up no node");
    else this.takeTime(this.surroundings.bootMs);
  }

  private takeTime(ms: number | undefined): void {
    if (!ms) return;
    this.phase = "booting";
    setTimeout(() => {
      this.phase = "awaiting-address";
      this.surroundings.refresh();
    }, ms).unref();
  }

  private start(): void {
    const { setup, server, files } = this;
    if (!setup) return;
    const nic = server.private_net.find(({ ip }) => within(ip, setup.nodesCidr));
    if (!nic) {
      this.say(`waiting for a private address in ${setup.nodesCidr}`);
      return;
    }

    const obstacle = this.internetProblem(setup, nic) ?? this.volumeProblem(setup);
    if (obstacle) {
      this.say(obstacle);
      return;
    }

    const { name, founding } = setup;
    const [disk] = setup.volumeGib ? (server.disks ?? []) : [];
    this.volumeId = disk?.id;
    const type = server.server_type;
    const host = {
      name,
      setup,
      files,
      type,
      address: nic.ip,
      diskId: randomUUID(),
      attachedGib: disk?.size,
      live: true,
      wiped: false,
    };
    // Throws where the kubelet would refuse its flags.
    nodeOf(host);
    [this.host, this.network, this.phase] = [host, nic.network, "joining"];

    if (!founding) return;
    const reason = this.reasonToJoin(setup, founding);
    if (reason) this.say(`founding no cluster: ${reason}`);
    else this.found(host, founding);
  }

  private internetProblem(setup: NodeSetup, { network, ip }: Server["private_net"][number]): string | undefined {
    if (this.server.public_net.ipv4) return undefined;
    const problem = setup.goesOutPrivately
      ? this.surroundings.balancers.natProblem(network, ip)
      : "it has no public address, and sets no default route and name server";
    return problem && `cannot download k3s: ${problem}`;
  }

  private volumeProblem({ volumeGib }: NodeSetup): string | undefined {
    const disks = this.server.disks ?? [];
    const isThere = disks.length === 1 && disks.every(({ size }) => size >= (volumeGib ?? 0));
    return volumeGib && !isThere ? `waiting for one volume of ${volumeGib} GB` : undefined;
  }

  private reasonToJoin({ joinUrl }: NodeSetup, { untilMs, config }: Founding): string | undefined {
    if (Date.now() >= untilMs) return "the time for it has passed";
    if (typeof this.surroundings.dial(this.network, joinUrl) !== "string") return `${joinUrl} answers`;
    return config.server && "k3s ignores cluster-init when it has a server";
  }

  private found(host: Host, founding: Founding): void {
    if (host.setup.role !== "server" || !founding.config["cluster-init"]) throw new Error("start.yaml starts no etcd");
    this.say("initialising a new cluster");
    this.phase = "founding";
    const { cluster, started } = this.surroundings.found(this.network, host, founding);
    this.cluster = cluster;
    started.then(
      () => {
        this.phase = "joined";
        this.say("the control plane is up");
      },
      (error: unknown) => this.fail(error),
    );
  }

  private join(): boolean {
    const { host } = this;
    if (!host?.live) return false;
    const url = host.setup.config.server;
    if (!url) throw new Error("k3s has no server to join");
    const cluster = this.surroundings.dial(this.network, url);
    if (typeof cluster === "string") return this.retry(url, cluster);
    const target = cluster.joinTarget;
    if (!target) return this.retry(url, "the API is down");
    // Its own Node has the node password that is still on its disk.
    const nodeNames = target.nodeNames.filter((name) => cluster.hosts.get(name) !== host);
    const problem = joinProblem(host.setup, { ...target, nodeNames });
    if (problem) return this.retry(url, problem);

    // The simulated kubelet registers each Host object once, so a new registration needs a new one.
    this.host = { ...host };
    cluster.admit(this.host);
    [this.cluster, this.phase] = [cluster, "joined"];
    this.say(`joined through ${url}`);
    return true;
  }

  private retry(url: string, problem: string): false {
    this.say(`cannot join ${url}: ${problem}`);
    return false;
  }

  private checkMembership(): void {
    const { host, cluster } = this;
    if (!host) return;
    const deleted = cluster?.hosts.get(host.name) !== host;
    const expelled = host.setup.role === "server" && !cluster?.etcd.members.has(host);
    if (!deleted && !expelled) return;
    this.phase = "left";
    this.say(deleted ? "its Node was deleted" : "its etcd member was removed");
    if (!expelled) return;
    if (!host.live) {
      this.phase = "unaware";
      return;
    }
    this.files.set(tombstone, "");
    if (this.files.has(stayOut)) return;
    // k3s loses its leases and exits. At its next start it sets its old data aside and joins as a new member.
    this.rejoin = setTimeout(() => {
      this.restart();
      this.surroundings.refresh();
    }, rejoinMs).unref();
  }

  /** k3s writes the tombstone and asks for a restart, but does not exit (pkg/executor/embed/etcd/etcd.go). */
  private learnOfRemoval(): void {
    this.files.set(tombstone, "");
    this.phase = "left";
    this.say("it has been removed from the cluster; restart k3s to rejoin");
  }

  private restart(): void {
    clearTimeout(this.rejoin);
    if (this.phase === "left") this.phase = "joining";
  }

  private fail(error: unknown): void {
    this.phase = "idle";
    this.say(`boot failed: ${messageOf(error)}`);
  }

  private say(line: string): void {
    if (this.log.at(-1) !== line) this.log.push(line);
  }
}
