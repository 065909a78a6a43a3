import type { FirewallRule, HealthCheck, Hetzner, LoadBalancer, Server, Service } from "../hetzner";
import { EndpointSlice, Pod, Service as KubeService } from "./kube/kinds";
import type { Objects } from "./kube/kube";
import { isReady } from "./kube/objects";
import { within } from "./model/addresses";

export const apiPort = 6443;

/** Whether a firewall lets TCP in from an address, or from anywhere at all if none is given. */
export function letsIn(rules: FirewallRule[] | undefined, port: number, source?: string): boolean {
  if (!rules) return true;
  return rules.some((rule) => {
    const [from = NaN, to = from] = rule.port === "any" ? [1, 65535] : (rule.port ?? "").split("-").map(Number);
    const known = source === undefined || rule.source_ips.some((range) => within(source, range));
    return rule.direction === "in" && rule.protocol === "tcp" && from <= port && port <= to && known;
  });
}

/** Whether a k3s server passes a health check. Without credentials it answers 401 to all but two paths. */
export function k3sPasses({ protocol, port, http }: HealthCheck): boolean {
  if (port !== apiPort) return false;
  if (protocol === "tcp") return true;
  if (!http?.tls) return false;
  const body = { "/ping": "pong", "/cacerts": "-----BEGIN CERTIFICATE-----" }[http.path];
  const status = body ? "200" : "401";
  const accepted = http.status_codes.length > 0 ? http.status_codes : ["2??", "3??"];
  const matches = (code: string) => new RegExp(`^${code.replaceAll("?", ".").replaceAll("*", ".*")}$`).test(status);
  return accepted.some(matches) && (body ?? "Unauthorized").includes(http.response);
}

/** Whether a node port, or a pod's host port, leads from this node to a ready pod. */
export function nodeAnswers(objects: Objects, nodeName: string, port: number): boolean {
  const service = objects
    .list(KubeService)
    .find(({ spec }) => spec?.healthCheckNodePort === port || spec?.ports?.some(({ nodePort }) => nodePort === port));
  if (!service) {
    return objects
      .list(Pod)
      .filter((pod) => pod.spec?.nodeName === nodeName && isReady(pod))
      .flatMap((pod) => pod.spec?.containers ?? [])
      .some(({ ports }) => ports?.some(({ hostPort }) => hostPort === port));
  }
  const { name, namespace } = service.metadata;
  const local = service.spec?.externalTrafficPolicy === "Local";
  const portName = service.spec?.ports?.find(({ nodePort }) => nodePort === port)?.name;
  return objects
    .list(EndpointSlice)
    .filter(({ metadata }) => metadata.namespace === namespace)
    .filter(({ metadata }) => metadata.labels?.["kubernetes.io/service-name"] === name)
    .filter((slice) => portName === undefined || slice.ports?.some((served) => served.name === portName))
    .flatMap((slice) => (slice.endpoints as typeof slice.endpoints | null) ?? [])
    .some((endpoint) => endpoint.conditions?.ready && (!local || endpoint.nodeName === nodeName));
}

/** The running servers that a balancer's health check gets through to. */
export function reachableTargets(hetzner: Hetzner, balancer: LoadBalancer, service: Service): Server[] {
  const overPrivate = (server: Server) =>
    balancer.targets
      .flatMap((target) => (target.type === "label_selector" ? target.targets : [target]))
      .some((target) => target.type === "server" && target.server.id === server.id && target.use_private_ip);
  return hetzner
    .targetsOf(balancer)
    .filter((server) => server.status === "running")
    .filter(
      (server) =>
        overPrivate(server) || letsIn(hetzner.rulesFor(server), service.health_check.port, balancer.public_net.ipv4.ip),
    );
}

/** Whether a service hands TLS connections to k3s's port untouched. */
export function passesThrough(service: Service): boolean {
  return service.protocol === "tcp" && service.destination_port === apiPort && !service.proxyprotocol;
}
