import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import type { Server } from "node:http";
import { connect, type Socket } from "node:net";
import path from "node:path";
import { text } from "node:stream/consumers";
import { issue, type KeyPair } from "../../cluster/model/pki";
import { splice } from "../../cluster/relay";
import { apiPort } from "../../cluster/traffic";
import { SandboxError } from "../../system/log";
import { succeed } from "../../system/process";
import { newFamily } from "../../system/watchdog";
import { Network } from "../network";
import type { Outside } from "../network/outside";
import type { NodeTools } from "../tools";
import { serveCsi } from "./csi";
import { LOCAL_PORTS, nodeFiles, type NodeFacts } from "./files";
import { kubeletApi } from "./kubelet-api";
import { PodAddresses } from "./pod-addresses";
import type { Volumes } from "./volumes";

export interface NodeSettings extends Omit<NodeFacts, "clientCa" | "serving"> {
  /** Its disk, which outlives a power cut. */
  dir: string;
  tools: NodeTools;
  /** Holds kubelet and kube-proxy. */
  binDir: string;
  clientAuthority: KeyPair;
  serverAuthority: KeyPair;
  apiPort: () => number | undefined;
  outside: Outside;
  volumes: Volumes;
  registry: Server;
}

/** Where a real server has sshd and etcd. A closed port would say nothing about the host rules. */
const LISTENERS = { agent: [22], server: [22, 2379, 2380] };

/** One server from power-on to power-off: kubelet, containerd, kube-proxy and the policy controller, in namespaces. */
export class RealNode {
  private readonly cleanups: (() => unknown)[] = [];
  private pid = "";

  private constructor(
    readonly settings: NodeSettings,
    readonly network: Network,
    readonly podAddresses: PodAddresses,
  ) {}

  static async start(settings: NodeSettings): Promise<RealNode> {
    const network = await Network.create();
    const node = new RealNode(settings, network, await PodAddresses.create(network, settings.podRange));
    try {
      await node.connect();
      await node.boot();
      return node;
    } catch (error) {
      await node.stop();
      throw error;
    }
  }

  /** Runs a script as root on the node, and returns what it printed. */
  shell(script: string, ...args: string[]): Promise<string> {
    const inside = ["--target", this.pid, "--mount", "--pid", "--net"];
    const environment = ["/usr/bin/env", "-i", "PATH=/run/bin:/opt/programs:/usr/sbin:/usr/bin"];
    return succeed("nsenter", ...inside, ...environment, "bash", "-ec", script, "bash", ...args);
  }

  async stop(): Promise<void> {
    for (const cleanup of this.cleanups.splice(0).reverse()) await cleanup();
    await Promise.all([this.podAddresses.network.close(), this.network.close()]);
  }

  private async connect(): Promise<void> {
    const { host, admin, clientAuthority, outside, registry, apiPort: livePort } = this.settings;
    const { network } = this;
    const { role, nodesCidr } = host.setup;
    await outside.attach(network, host.address, nodesCidr);

    const toApi = (socket: Socket) => {
      const port = livePort();
      if (port === undefined) socket.destroy();
      else splice(socket, connect({ host: "127.0.0.1", port, noDelay: true }));
    };
    await network.listen(role === "server" ? "0.0.0.0" : "127.0.0.1", apiPort, toApi);
    for (const port of LISTENERS[role]) await network.listen("0.0.0.0", port, (socket) => socket.end());

    const subject = `CN=system:node:${host.name}, O=system:nodes`;
    const identity = await issue(clientAuthority, { subject, usage: "clientAuth" });
    const proxy = kubeletApi(host, { ...identity, ca: admin.ca }, livePort);
    await network.listen("127.0.0.1", LOCAL_PORTS.kubeletApi, (socket) => proxy.emit("connection", socket));
    await network.listen("127.0.0.1", LOCAL_PORTS.registry, (socket) => registry.emit("connection", socket));
  }

  private async boot(): Promise<void> {
    const { dir, host, config, tools, binDir, volumes, clientAuthority, serverAuthority } = this.settings;
    // As k3s does, in ServingKubeletCert of pkg/server/handlers.
    const names = [host.name, "localhost", "127.0.0.1", host.address];
    const serving = await issue(serverAuthority, { subject: `CN=${host.name}`, usage: "serverAuth", names });
    for (const [name, content] of Object.entries(
      nodeFiles({ ...this.settings, clientCa: clientAuthority.cert, serving }),
    )) {
      const file = path.join(dir, "etc", name);
      mkdirSync(path.dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
    const mounter = volumes.mounterFor((script, ...args) => this.shell(script, ...args));
    const csi = await serveCsi(path.join(dir, "root"), host.name, mounter);
    this.cleanups.push(() => csi.forceShutdown());

    const family = newFamily();
    const variables = Object.entries({
      ...family.env,
      DISK: dir,
      PACKAGES: tools.packages,
      PROGRAMS: tools.programs,
      KUBERNETES: binDir,
      VOLUMES: volumes.dir,
      NODE_NAME: host.name,
      NODE_IP: host.address,
      PODS: config["cluster-cidr"].join(),
      SERVICES: config["service-cidr"].join(),
    }).map(([name, value]) => `${name}=${value}`);
    const cgroup = `clawfleet-${randomBytes(6).toString("hex")}`;
    const args = [path.join(__dirname, "isolate.sh"), cgroup, String(this.network.pid), ...variables];
    const env = { PATH: process.env.PATH };
    const child = spawn("bash", args, { env, cwd: "/", detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const [ended, complaints] = [once(child, "exit"), text(child.stderr)];
    this.cleanups.push(() => {
      family.kill();
      return ended;
    });
    // It prints the id of its first process once it is up.
    const [pid] = (await Promise.race([once(child.stdout, "data"), ended.then(() => [])])) as Buffer[];
    if (!pid) throw new SandboxError(`The node ${host.name} did not start: ${(await complaints).trim()}`);
    this.pid = pid.toString().trim();
  }
}
