/** The balancers that the user adds. */
import { createHash } from "node:crypto";
import type { Config } from "../../config/schema";
import type { BalancerType, ExtraBalancer, Listener } from "../../config/schema/balancers";
import { LABELS } from "../names/labels";
import { addressAt, type NetworkPlan } from "./network";

/**
 * The addresses for extra balancers, as offsets in the balancers' subnet, which is at least a /25. Deployed addresses
 * are derived from both numbers, so neither may change.
 */
export const EXTRA_ADDRESSES = { first: 32, count: 95 };

export interface HealthCheckPlan {
  protocol: "tcp" | "http";
  port: number;
  interval: number;
  timeout: number;
  retries: number;
  http?: { path: string; tls: boolean; statusCodes: string[]; domain?: string };
}

export interface ListenerPlan extends Omit<Listener, "targetPort" | "healthCheck" | "domains"> {
  targetPort: number;
  healthCheck: HealthCheckPlan;
  /** A key of its balancer's `managedCertificates`. */
  managedCertificate?: string;
}

export interface ExtraBalancerPlan extends Pick<ExtraBalancer, "algorithm" | "public"> {
  name: string;
  /** The part of its name at Hetzner that follows the fleet's name. */
  id: string;
  type: BalancerType;
  privateIp: string;
  listeners: ListenerPlan[];
  /** Each certificate's domains, keyed by the part of its name that follows the fleet's name. */
  managedCertificates: Record<string, string[]>;
  /** Each key stays the same for as long as its target is in config. */
  targets: Record<string, { labelSelector: string } | { ip: string }>;
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const shortHash = (text: string): string => digest(text).toString("hex", 0, 4);

export const targetPortOf = ({ targetPort, port, protocol }: Listener): number =>
  targetPort ?? (protocol === "https" ? 80 : port);

export const hasHttpSettings = ({ path, host, statusCodes }: Listener["healthCheck"]): boolean =>
  path !== undefined || host !== undefined || statusCodes.length > 0;

/** Every field is set, since the provider keeps the old value of one that is left out. */
function planHealthCheck(listener: Listener): HealthCheckPlan {
  const check = listener.healthCheck;
  const { port = targetPortOf(listener), intervalSeconds: interval, retries, path = "/", host } = check;
  const { protocol = listener.protocol === "tcp" && !hasHttpSettings(check) ? "tcp" : "http" } = check;
  const timing = { port, interval, retries, timeout: check.timeoutSeconds ?? Math.min(10, interval) };
  if (protocol === "tcp") return { protocol, ...timing };
  const statusCodes = check.statusCodes.length > 0 ? check.statusCodes : ["2??", "3??"];
  const http = { path, tls: protocol === "https", statusCodes, ...(host && { domain: host }) };
  return { protocol: "http", ...timing, http };
}

function planTargets(fleet: string, { pools, labels, addresses }: ExtraBalancer["targets"]) {
  // A node that is being removed gets the label `leaving` first, so that it stops getting traffic.
  const staying = (selector: string) => ({ labelSelector: `${selector},!${LABELS.leaving}` });
  const targets: ExtraBalancerPlan["targets"] = {};
  for (const pool of pools) targets[`pool-${pool}`] = staying(`${LABELS.cluster}=${fleet},${LABELS.pool}=${pool}`);
  for (const selector of labels) targets[`label-${shortHash(selector)}`] = staying(selector);
  for (const ip of addresses) targets[`address-${shortHash(ip)}`] = { ip };
  return targets;
}

function planBalancer(fleet: string, network: NetworkPlan, name: string, balancer: ExtraBalancer): ExtraBalancerPlan {
  const id = `lb-${name}`;
  const managedCertificates: Record<string, string[]> = {};
  const listeners = balancer.listeners.map((listener): ListenerPlan => {
    const { domains, ...rest } = listener;
    // A change of domains makes a new certificate, which is in use before the old one is deleted.
    const managedCertificate = domains.length > 0 ? `${id}-${shortHash(domains.join())}` : undefined;
    if (managedCertificate) managedCertificates[managedCertificate] = domains;
    return { ...rest, targetPort: targetPortOf(listener), healthCheck: planHealthCheck(listener), managedCertificate };
  });
  const offset = EXTRA_ADDRESSES.first + (digest(name).readUInt32BE() % EXTRA_ADDRESSES.count);
  return {
    ...balancer,
    name,
    id,
    privateIp: balancer.privateIp ?? addressAt(network.cidr, offset),
    listeners: listeners.sort((a, b) => a.port - b.port),
    managedCertificates,
    targets: planTargets(fleet, balancer.targets),
  };
}

export function planExtraBalancers(config: Config, network: NetworkPlan): ExtraBalancerPlan[] {
  return Object.entries(config.loadBalancers.extra)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, balancer]) => planBalancer(config.name, network, name, balancer));
}

/** The labels that a selector asks for. */
export const termsOf = (selector: string): [key: string, value: string][] =>
  selector.split(",").map((term) => term.split("=") as [string, string]);

/** The labels of a pool that some balancer selects by. They go on the pool's servers at Hetzner too. */
export function selectedLabels({ loadBalancers }: Pick<Config, "loadBalancers">, labels: Record<string, string>) {
  const selectors = Object.values(loadBalancers.extra).flatMap(({ targets }) => targets.labels);
  const keys = selectors.flatMap(termsOf).map(([key]) => key);
  return Object.fromEntries(Object.entries(labels).filter(([key]) => keys.includes(key)));
}
