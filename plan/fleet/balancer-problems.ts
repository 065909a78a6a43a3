/** Checks that Hetzner would accept the user's extra balancers, and that they open no protected port. */
import type { Config } from "../../config/schema";
import { BALANCER_LIMITS, typeFor, type ExtraBalancer, type Listener } from "../../config/schema/balancers";
import { allPools } from "../../config/schema/pools";
import { suggest, type Problem } from "../../config/values/problems";
import { LABELS, PORTS } from "../names/labels";
import type { FleetPlan } from ".";
import { EXTRA_ADDRESSES, hasHttpSettings, targetPortOf, termsOf, type ExtraBalancerPlan } from "./balancers";
import { addressAt } from "./network";
import { objectKey, type LiveFleet } from "./project";

/** No firewall covers a balancer, so a listener for one of these would undo an allow-list. */
const GUARDED_PORTS: Partial<Record<number, string>> = {
  22: "SSH",
  2379: "etcd",
  2380: "etcd",
  5001: "the image mirror",
  [PORTS.api]: "the Kubernetes API",
  10_250: "the kubelet",
  [PORTS.http]: "the site",
  [PORTS.https]: "the site",
  [PORTS.health]: "the site",
};

type Labelled = { name: string; labels: Record<string, string> };

function isTarget({ pools, labels: selectors }: ExtraBalancer["targets"], { labels }: Labelled): boolean {
  const matches = (selector: string) => termsOf(selector).every(([key, value]) => labels[key] === value);
  return pools.includes(labels[LABELS.pool] ?? "") || selectors.some(matches);
}

function* protocolProblems(key: string, listener: Listener, live: LiveFleet): Iterable<Problem> {
  const { protocol, certificates, domains, redirectHttp, stickySessions, healthCheck } = listener;
  const unused = {
    certificates: protocol !== "https" && certificates.length > 0,
    domains: protocol !== "https" && domains.length > 0,
    redirectHttp: protocol !== "https" && redirectHttp,
    stickySessions: protocol === "tcp" && stickySessions,
  };
  for (const name of (Object.keys(unused) as (keyof typeof unused)[]).filter((one) => unused[one])) {
    const fix = `but a ${protocol} listener has no use for it; remove it, or change the protocol`;
    yield { key: `${key}.${name}`, value: listener[name], fix };
  }
  if (protocol === "https" && certificates.length + domains.length === 0) {
    yield { key: `${key}.protocol`, value: protocol, fix: "which needs a certificate; set certificates or domains" };
  }
  const known = live.certificates && Object.keys(live.certificates);
  for (const name of certificates.filter((one) => known && !known.includes(one))) {
    const advice = known?.length ? suggest(name, known) : "upload it in the console, or use domains";
    yield {
      key: `${key}.certificates`,
      value: name,
      fix: `but the Hetzner project has no such certificate; ${advice}`,
    };
  }
  if (healthCheck.protocol === "tcp" && hasHttpSettings(healthCheck)) {
    const fix = "which has no path, host or status codes; remove those, or use http";
    yield { key: `${key}.healthCheck.protocol`, value: "tcp", fix };
  }
  if ((healthCheck.timeoutSeconds ?? 0) > healthCheck.intervalSeconds) {
    const fix = `but a check must end before the next; use ${healthCheck.intervalSeconds} or less`;
    yield { key: `${key}.healthCheck.timeoutSeconds`, value: healthCheck.timeoutSeconds, fix };
  }
}

function* portProblems(key: string, listener: Listener, all: Listener[], reachesUs: boolean): Iterable<Problem> {
  const { port, protocol, redirectHttp } = listener;
  if (all.find((other) => other.port === port) !== listener) {
    yield { key: `${key}.port`, value: port, fix: "which another listener has; give each its own" };
  }
  if (protocol === "https" && redirectHttp && (port !== 443 || all.some((other) => other.port === 80))) {
    const fix = "but Hetzner redirects only from port 80 to 443; listen on 443, and leave 80 free";
    yield { key: `${key}.redirectHttp`, value: true, fix };
  }
  const guarded = GUARDED_PORTS[targetPortOf(listener)];
  if (guarded && reachesUs) {
    const fix = `which would open ${guarded} past clawfleet:access; use the node port of a Service of yours`;
    yield { key: `${key}.targetPort`, value: targetPortOf(listener), fix };
  }
}

/** Pulumi adds before it removes, so the existing and the planned listeners must fit the balancer together. */
function* limitProblems(key: string, plan: ExtraBalancerPlan, servers: number, fleet: string, live: LiveFleet) {
  const prefix = objectKey("LoadBalancerService", `${fleet}-${plan.id} `);
  const present = live.objects.filter((one) => one.startsWith(prefix)).map((one) => parseInt(one.slice(prefix.length)));
  const counts = {
    targets: servers + Object.values(plan.targets).filter((target) => "ip" in target).length,
    listeners: new Set([...present, ...plan.listeners.map(({ port }) => port)]).size,
    certificates:
      new Set(plan.listeners.flatMap(({ certificates }) => certificates)).size +
      Object.keys(plan.managedCertificates).length,
  };
  for (const what of Object.keys(counts) as (keyof typeof counts)[]) {
    const [count, limit] = [counts[what], BALANCER_LIMITS[plan.type][what]];
    if (count <= limit) continue;
    const passing = what === "listeners" && count > plan.listeners.length ? " until the old ones are gone" : "";
    const advice = typeFor(what, count) ?? `fewer ${what}`;
    const fix = `which takes ${limit} ${what}, but it would have ${count}${passing}; use ${advice}`;
    yield { key: `${key}.type`, value: plan.type, fix };
  }
}

function addressFix({ network, balancers }: FleetPlan, plan: ExtraBalancerPlan, live: LiveFleet, name: string) {
  const { first, count } = EXTRA_ADDRESSES;
  const allowed = Array.from({ length: count }, (_, i) => addressAt(network.cidr, first + i));
  const range = `${allowed[0] ?? ""} to ${allowed.at(-1) ?? ""}`;
  if (!allowed.includes(plan.privateIp)) return `but must be from ${range}`;
  const [present] = Object.entries(live.balancerAddresses ?? {}).find(([, owner]) => owner === name) ?? [];
  if (present && present !== plan.privateIp) {
    return `but the balancer would lose its targets on the way; set it to ${present}, or add one under another name`;
  }
  const holder = live.balancerAddresses?.[plan.privateIp];
  // If two balancers want one address, the one that already has it keeps it.
  const rival = holder ? holder !== name && holder : balancers.extra.find((b) => b.privateIp === plan.privateIp)?.name;
  return rival && rival !== plan.name ? `which balancer ${rival} has; set it to another from ${range}` : undefined;
}

export function* balancerProblems(config: Config, fleet: FleetPlan, live: LiveFleet): Iterable<Problem> {
  const planned = [...fleet.nodes, ...(fleet.gateway ? [fleet.gateway] : [])].map(({ name, serverLabels }) => ({
    name,
    labels: { [LABELS.cluster]: fleet.name, ...serverLabels },
  }));
  const rolling = planned.some(({ name }) => !live.servers.some((server) => server.name === name));
  const leaving = rolling ? live.servers.filter(({ name }) => !planned.some((server) => server.name === name)) : [];
  const pools = allPools(config).map(({ name }) => name);

  for (const plan of fleet.balancers.extra) {
    const key = `loadBalancers.extra.${plan.name}`;
    const balancer = config.loadBalancers.extra[plan.name];
    if (!balancer) continue;
    const { listeners, targets } = balancer;
    const servers = [...planned, ...leaving].filter((server) => isTarget(targets, server)).length;
    if (listeners.length === 0) {
      yield { key: `${key}.listeners`, value: undefined, fix: "but it needs one, such as { port: 1883 }" };
    }
    for (const [i, listener] of listeners.entries()) {
      yield* protocolProblems(`${key}.listeners[${i}]`, listener, live);
      yield* portProblems(`${key}.listeners[${i}]`, listener, listeners, servers + targets.pools.length > 0);
    }
    if (Object.keys(plan.targets).length === 0) {
      yield { key: `${key}.targets`, value: undefined, fix: "but it needs some; set pools, labels or addresses" };
    }
    for (const pool of targets.pools.filter((name) => !pools.includes(name))) {
      yield { key: `${key}.targets.pools`, value: pool, fix: `but there is no such pool; ${suggest(pool, pools)}` };
    }
    for (const pool of targets.pools.filter((name) => fleet.groups.some((group) => group.pool === name))) {
      const fix =
        "but that pool is autoscaled, and its servers are deleted without leaving a balancer first; name another";
      yield { key: `${key}.targets.pools`, value: pool, fix };
    }
    if (!plan.public && targets.addresses.length > 0) {
      const fix = "but a target by address is reached over the public interface; make the balancer public";
      yield { key: `${key}.targets.addresses`, value: targets.addresses, fix };
    }
    yield* limitProblems(key, plan, servers, fleet.name, live);
    const fix = addressFix(fleet, plan, live, `${fleet.name}-${plan.id}`);
    if (fix) yield { key: `${key}.privateIp`, value: plan.privateIp, fix };
  }
}
