// Carries the balancers' TCP services from their addresses on loopback to real nodes.
import { createServer, type Server, type Socket } from "node:net";
import type { Hetzner, LoadBalancer, Service } from "../hetzner";
import type { Balancers } from "./balancers";
import { proxyHeader } from "./proxy-protocol";
import { splice } from "./relay";
import { apiPort } from "./traffic";

type Route = readonly [LoadBalancer, Service];

export class Forwarding {
  private readonly servers = new Map<string, Server>();
  private services = new Map<string, Route>();
  private connections = 0;

  constructor(
    private readonly hetzner: Hetzner,
    private readonly balancers: Balancers,
    private readonly onError: (error: unknown) => void,
  ) {}

  refresh(): void {
    const balancers = [...this.hetzner.project.loadBalancers.values()].filter(({ public_net }) => public_net.enabled);
    this.serve(
      balancers.flatMap((balancer) =>
        balancer.services
          .filter(({ protocol, destination_port }) => protocol === "tcp" && destination_port !== apiPort)
          .map((service) => [`${balancer.public_net.ipv4.ip}:${service.listen_port}`, [balancer, service]] as const),
      ),
    );
  }

  stop(): void {
    this.serve([]);
  }

  private serve(services: (readonly [string, Route])[]): void {
    this.services = new Map(services);
    for (const [place, server] of this.servers) {
      if (!this.services.has(place) && this.servers.delete(place)) server.close();
    }
    for (const place of this.services.keys()) {
      if (this.servers.has(place)) continue;
      const [host, port] = place.split(":");
      const server = createServer({ noDelay: true }, (client) => {
        client.on("error", () => client.destroy());
        this.accept(place, client).catch(() => client.destroy());
      });
      this.servers.set(place, server.on("error", this.onError).listen(Number(port), host));
    }
  }

  private async accept(place: string, client: Socket): Promise<void> {
    const [balancer, service] = this.services.get(place) ?? [];
    const targets = balancer && service ? this.balancers.healthyTargets(balancer, service) : [];
    const { host, cluster } = targets[this.connections++ % targets.length] ?? {};
    const from = balancer?.private_net[0]?.ip;
    if (!service || !host || !from || !cluster?.realNodes) throw new Error("there is no healthy target");
    const upstream = await cluster.realNodes.dial(from, host.address, service.destination_port);
    const caller = { address: client.remoteAddress ?? "", port: client.remotePort ?? 0 };
    const called = { address: client.localAddress ?? "", port: service.listen_port };
    if (service.proxyprotocol) upstream.write(proxyHeader(caller, called));
    splice(client, upstream);
  }
}
