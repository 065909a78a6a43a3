import type { Hetzner, LoadBalancer, Service } from "../hetzner";
import { messageOf } from "../system/log";
import type { Cluster } from "./cluster";
import type { Machine } from "./machine";
import { within } from "./model/addresses";
import type { Journal } from "./model/journal";
import { Relay } from "./relay";
import { apiPort, k3sPasses, letsIn, nodeAnswers, passesThrough, reachableTargets } from "./traffic";

type Route = () => Cluster | string;

const portOf = (answer: Cluster | string | undefined) => (typeof answer === "string" ? undefined : answer?.apiPort);

/** Carries traffic through the project's load balancers and gateway servers. */
export class Balancers {
  operatorAddress?: string;
  private readonly relays = new Map<string, Relay>();
  private routes = new Map<string, Route>();

  constructor(
    private readonly hetzner: Hetzner,
    private readonly machines: ReadonlyMap<number, Machine>,
    private readonly journal: Journal,
  ) {}

  healthyTargets(balancer: LoadBalancer, service: Service): Machine[] {
    const check = service.health_check;
    return reachableTargets(this.hetzner, balancer, service)
      .flatMap((server) => this.machines.get(server.id) ?? [])
      .filter(({ host, cluster }) => {
        if (!host?.live || !cluster?.running) return false;
        if (check.port === apiPort) return cluster.isServedBy(host) && k3sPasses(check);
        return cluster.hosts.get(host.name) === host && nodeAnswers(cluster.running.kube, host.name, check.port);
      });
  }

  /** The cluster that answers at a private address, or why none does. */
  dial(network: number, address: string, port: number): Cluster | string {
    const balancer = [...this.hetzner.project.loadBalancers.values()].find(({ private_net }) =>
      private_net.some((nic) => nic.network === network && nic.ip === address),
    );
    return balancer ? this.through(balancer, port) : `no load balancer on this network has the address ${address}`;
  }

  /** Why a server with only this private address cannot reach the internet, if it cannot. */
  natProblem(network: number, address: string): string | undefined {
    const { routes = [] } = this.hetzner.project.networks.get(network) ?? {};
    const via = routes.find(({ destination }) => destination === "0.0.0.0/0")?.gateway;
    if (!via) return "the network has no default route";
    const gateway = [...this.machines.values()].find(({ server }) =>
      server.private_net.some((nic) => nic.network === network && nic.ip === via),
    );
    if (gateway?.server.status !== "running" || !gateway.server.public_net.ipv4)
      return `no public server runs at ${via}`;
    return within(address, gateway.translates ?? "") ? undefined : `${gateway.server.name} does no NAT for ${address}`;
  }

  /** Listens only where a cluster would answer. Clients give up at once on a refusal, and retry a reset for minutes. */
  refresh(): void {
    const all = [...this.balancerRoutes(), ...this.gatewayRoutes()];
    this.routes = new Map(all.filter(([, route]) => portOf(route()) !== undefined));
    for (const [address, relay] of this.relays) {
      if (this.routes.has(address)) {
        relay.review();
      } else {
        relay.close();
        this.relays.delete(address);
      }
    }
    for (const address of this.routes.keys()) if (!this.relays.has(address)) this.listen(address);
  }

  stop(): void {
    for (const relay of this.relays.values()) relay.close();
  }

  private through(balancer: LoadBalancer, port: number): Cluster | string {
    const { name, services, private_net } = balancer;
    const service = services.find(({ listen_port }) => listen_port === port);
    if (!service) return `load balancer ${name} has no service on port ${port}`;
    if (!passesThrough(service)) return `load balancer ${name} does not pass plain TCP on to port ${apiPort}`;
    if (private_net.length === 0) return `load balancer ${name} is on no network`;
    const target = this.healthyTargets(balancer, service).find(
      ({ host, cluster }) => host && cluster?.isServedBy(host),
    );
    return target?.cluster ?? `load balancer ${name} has no healthy control-plane server`;
  }

  private *balancerRoutes(): Iterable<[string, Route]> {
    for (const balancer of this.hetzner.project.loadBalancers.values()) {
      if (!balancer.public_net.enabled) continue;
      // Lower ports need privileges.
      for (const { listen_port: port } of balancer.services.filter(({ listen_port }) => listen_port >= 1024)) {
        yield [`${balancer.public_net.ipv4.ip}:${port}`, () => this.through(balancer, port)];
      }
    }
  }

  private *gatewayRoutes(): Iterable<[string, Route]> {
    for (const { server, forwardsTo } of this.machines.values()) {
      if (!forwardsTo || !server.public_net.ipv4 || server.status !== "running") continue;
      const route = () => {
        if (!letsIn(this.hetzner.rulesFor(server), apiPort, this.operatorAddress)) return "the firewall is closed";
        const answers = server.private_net.map(({ network }) => this.dial(network, forwardsTo, apiPort));
        return answers.find((answer) => typeof answer !== "string") ?? "nothing answers";
      };
      yield [`${server.public_net.ipv4.ip}:${apiPort}`, route];
    }
  }

  private listen(address: string): void {
    const relay = new Relay(() => portOf(this.routes.get(address)?.()));
    this.relays.set(address, relay);
    const [host = "", port] = address.split(":");
    relay.listen(host, Number(port)).catch((error: unknown) => {
      this.journal.incident("simulator-error", `cannot listen on ${address}: ${messageOf(error)}`);
    });
  }
}
