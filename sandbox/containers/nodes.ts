// Keeps a real node running for each live server of one cluster.
import { createServer, type Server } from "node:http";
import type { Socket } from "node:net";
import path from "node:path";
import { each, type Controller } from "../cluster/kube/controllers";
import { EndpointSlice, Namespace, Node, Pod, type PodObject } from "../cluster/kube/kinds";
import type { Host } from "../cluster/model/context";
import type { RealCluster, RealNodes } from "../cluster/model/real-nodes";
import { splice } from "../cluster/relay";
import { apiPort } from "../cluster/traffic";
import { allowDns } from "./network/dns";
import { Outside } from "./network/outside";
import { RealNode, type NodeSettings } from "./node";
import { isSimulated } from "./node/simulated-pods";
import { Volumes } from "./node/volumes";

export interface NodesOptions extends Pick<NodeSettings, "tools" | "binDir" | "registry"> {
  dir: string;
  s3Endpoint: string;
  onError: (error: unknown) => void;
}

export class Nodes implements RealNodes {
  readonly tunnel: string;
  readonly outside: Promise<Outside>;
  readonly running = new Map<Host, RealNode>();
  private readonly failed = new WeakSet<Host>();
  private readonly tunnelServer: Server;
  private cluster?: RealCluster & { volumes: Volumes };
  private changes = Promise.resolve();
  private stopped = false;

  constructor(private readonly options: NodesOptions) {
    this.tunnel = `${options.dir}.sock`;
    this.outside = Outside.create(options.s3Endpoint);
    this.tunnelServer = createServer().listen(this.tunnel);
    this.tunnelServer.on("connect", ({ url = "" }, socket: Socket) => void this.tunnelTo(url, socket));
  }

  runs = (pod: PodObject): boolean => !isSimulated(pod);

  serve(cluster: RealCluster): Controller {
    const { context } = cluster;
    this.cluster = { ...cluster, volumes: new Volumes(path.join(this.options.dir, "volumes"), context) };
    let dnsAllowed = false;
    return async () => {
      this.refresh();
      if (!context.kube.get(Namespace, "default")) return;
      if (!dnsAllowed) await allowDns(context.kube);
      dnsAllowed = true;
      await this.publishApi(cluster);
    };
  }

  refresh(): void {
    this.changes = this.changes.then(() => this.reconcile()).catch(this.options.onError);
  }

  async saveFiles(volume: string): Promise<void> {
    await this.cluster?.volumes.save(volume);
  }

  async dial(from: string, address: string, port: number): Promise<Socket> {
    return (await this.outside).dial(from, address, port);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.tunnelServer.close();
    this.refresh();
    await this.changes;
    await (await this.outside).network.close();
  }

  private async reconcile(): Promise<void> {
    if (!this.cluster) return;
    const { context, ...cluster } = this.cluster;
    const wanted = this.stopped ? [] : [...context.hosts.values()].filter(({ live }) => live);
    for (const [host, node] of this.running) {
      if (!wanted.includes(host) && this.running.delete(host)) await node.stop();
    }
    for (const host of wanted) {
      const podRange = context.kube.get(Node, host.name)?.spec?.podCIDR;
      if (!podRange || this.running.has(host) || this.failed.has(host)) continue;
      const dir = path.join(this.options.dir, host.diskId.slice(0, 8));
      this.failed.add(host);
      await this.add(
        await RealNode.start({ ...this.options, ...cluster, dir, host, podRange, outside: await this.outside }),
      );
      this.failed.delete(host);
    }
    const simulated = context.kube.list(Pod).filter((pod) => isSimulated(pod) && pod.status?.phase === "Running");
    await each(this.running, ([{ name }, { podAddresses }]) =>
      podAddresses.show(simulated.filter(({ spec }) => spec?.nodeName === name && !spec.hostNetwork)),
    );
  }

  /** Plain routes stand in for flannel's tunnels. */
  private async add(node: RealNode): Promise<void> {
    const route = (from: RealNode, { settings }: RealNode) =>
      from.network.ip(`route replace ${settings.podRange} via ${settings.host.address}`);
    const peers = [...this.running.values()];
    this.running.set(node.settings.host, node);
    for (const peer of peers) await Promise.all([route(node, peer), route(peer, node)]);
  }

  /** Leads the Service `kubernetes` to the control-plane nodes, as their API servers would. */
  private async publishApi({ context: { kube, hosts } }: RealCluster): Promise<void> {
    const servers = [...hosts.values()].filter(({ live, setup }) => live && setup.role === "server");
    const endpoints = servers.map(({ address }) => ({ addresses: [address] }));
    const metadata = { name: "k3s", namespace: "default", labels: { "kubernetes.io/service-name": "kubernetes" } };
    const slice = kube.get(EndpointSlice, metadata.name, metadata.namespace);
    const ports = [{ name: "https", port: apiPort }];
    if (slice) await kube.patch(EndpointSlice, slice, { endpoints });
    else await kube.ensure(EndpointSlice, { metadata, addressType: "IPv4", ports, endpoints });
  }

  /** The API asks for these connections, for logs and exec. As with k3s's tunnel, they are made on the node itself. */
  private async tunnelTo(target: string, socket: Socket): Promise<void> {
    const [address = "", port] = target.split(":");
    const nodes = [...this.running.values()];
    const node = nodes.find(({ settings }) => settings.host.address === address) ?? nodes[0];
    socket.on("error", () => socket.destroy());
    const upstream = await node?.network.dial(address, Number(port)).catch(() => undefined);
    socket.write(`HTTP/1.1 ${upstream ? "200 OK" : "502 Bad Gateway"}\r\n\r\n`);
    if (upstream) splice(socket, upstream);
    else socket.end();
  }
}
