import { parseSelector } from "./labels";
import type { Firewall, FirewallRule, LoadBalancer, Project, Server, Target } from "./types";

const ids = (items: { id: number }[]) => items.map(({ id }) => id);
const reference = ({ id }: Server) => ({ type: "server" as const, server: { id } });

export const isPublic = ({ public_net }: Server) => public_net.ipv4 !== null || public_net.ipv6 !== null;

export const isIn = (member: Server | LoadBalancer, network: number | undefined) =>
  member.private_net.some((net) => net.network === network);

const covers = ({ applied_to }: Firewall, { id }: Server) => applied_to.some(({ server }) => server.id === id);

export function reaches(balancer: LoadBalancer, server: Server, privately: boolean): boolean {
  if (privately) return isIn(server, balancer.private_net[0]?.network);
  return balancer.public_net.enabled && server.public_net.ipv4 !== null;
}

/** The servers behind one target that the balancer can reach. */
export function resolveTarget(project: Project, balancer: LoadBalancer, target: Target): Server[] {
  if (target.type === "ip") return [];
  const matches =
    target.type === "server"
      ? (server: Server) => server.id === target.server.id
      : parseSelector(target.label_selector.selector);
  return [...project.servers.values()].filter(
    (server) => matches(server) && reaches(balancer, server, target.use_private_ip),
  );
}

/** Matches past the type's limit get no traffic. */
export function targetsOf(project: Project, balancer: LoadBalancer): Server[] {
  const servers = new Set(balancer.targets.flatMap((target) => resolveTarget(project, balancer, target)));
  return [...servers].slice(0, balancer.load_balancer_type.max_targets);
}

export function rulesFor(project: Project, server: Server): FirewallRule[] | undefined {
  const firewalls = [...project.firewalls.values()].filter((firewall) => covers(firewall, server));
  return firewalls.length > 0 ? firewalls.flatMap(({ rules }) => rules) : undefined;
}

/** Recomputes every field that only mirrors another object, and drops references to deleted servers. */
export function relink(project: Project): void {
  const servers = [...project.servers.values()];
  const balancers = [...project.loadBalancers.values()];
  const firewalls = [...project.firewalls.values()];
  const volumes = [...project.volumes.values()];

  for (const network of project.networks.values()) {
    network.servers = ids(servers.filter((server) => isIn(server, network.id)));
    network.load_balancers = ids(balancers.filter((balancer) => isIn(balancer, network.id)));
  }
  for (const group of project.placementGroups.values()) {
    group.servers = ids(servers.filter((server) => server.placement_group === group));
  }
  for (const volume of volumes) {
    if (volume.server !== null && !project.servers.has(volume.server)) volume.server = null;
    volume.assignee = volume.server === null ? null : { id: volume.server, type: "server" };
  }
  for (const firewall of firewalls) {
    firewall.applied_to = firewall.applied_to.filter(({ server }) => project.servers.has(server.id));
  }
  for (const balancer of balancers) {
    balancer.targets = balancer.targets.filter((to) => to.type !== "server" || project.servers.has(to.server.id));
    for (const target of balancer.targets) {
      if (target.type !== "label_selector") continue;
      const { use_private_ip } = target;
      target.targets = resolveTarget(project, balancer, target).map((to) => ({ ...reference(to), use_private_ip }));
    }
  }
  for (const certificate of project.certificates.values()) {
    certificate.used_by = balancers
      .filter(({ services }) => services.some(({ http }) => http?.certificates.includes(certificate.id)))
      .map(({ id }) => ({ id, type: "load_balancer" }));
  }
  const targeted = balancers.map((balancer) => ({ id: balancer.id, servers: targetsOf(project, balancer) }));
  for (const server of servers) {
    server.disks = volumes.filter((volume) => volume.server === server.id).map(({ id, size }) => ({ id, size }));
    server.volumes = ids(server.disks);
    server.load_balancers = ids(targeted.filter((balancer) => balancer.servers.includes(server)));
    server.public_net.firewalls = firewalls
      .filter((firewall) => covers(firewall, server))
      .map(({ id }) => ({ id, status: "applied" }));
  }
}
