/** Rules that span several keys. */
import { createPrivateKey, X509Certificate } from "node:crypto";
import { fromJson, isRecord } from "../values";
import { coverIpv4, overlap, prefixOf } from "../values/addresses";
import { HIDDEN, suggest, type Problem } from "../values/problems";
import { showCpu, showMib } from "../values/quantities";
import type { Config } from ".";
import { BALANCER_LIMITS, typeFor } from "./balancers";
import { MAX_SERVERS, planeSize, ZONES } from "./fleet";
import { FLEET_RULES } from "./fleet-rules";
import { allPools, countNodes, needsGateway, poolsFor, withoutOpenList } from "./pools";
import { LONGHORN_RELEASES, versionParts } from "./release";
import { rule, type Rule } from "./rule";
import { SUPPLIABLE_SECRETS } from "./secrets";

const POOLS = ["controlPlane", "nodePools"] as const;
const HETZNER_GATEWAY = "172.31.1.1/32";

/** Judged from the raw value, so that it is reported with slips beside it and hides no rule that needs the count. */
export function quorumProblems(controlPlane: unknown): Problem[] {
  const plane = fromJson(controlPlane);
  const count = planeSize.safeParse(isRecord(plane) && plane.count).data ?? 1;
  if (count % 2 === 1) return [];
  return [
    { key: "controlPlane.count", value: count, fix: `but etcd needs an odd number; use ${count - 1} or ${count + 1}` },
  ];
}

const rangesAreApart = rule(["network"], function* ({ network }) {
  const { cidr, podCidr, serviceCidr } = network;
  const ranges = Object.entries({ cidr, podCidr, serviceCidr });
  for (const [i, [name, value]] of ranges.entries()) {
    const key = `network.${name}`;
    for (const [other, range] of ranges.slice(i + 1).filter((entry) => overlap(value, entry[1]))) {
      yield { key, value, fix: `which overlaps network.${other} (${range}); move or narrow one of them` };
    }
    if (overlap(value, HETZNER_GATEWAY)) {
      yield { key, value, fix: "which overlaps 172.31.1.1, every server's public gateway; choose another range" };
    }
  }
});

const oneZone = rule([...POOLS, "loadBalancers"], function* (config) {
  const [first = "fsn1"] = config.controlPlane.locations;
  const zone = ZONES[first];
  const inZone = Object.entries(ZONES).flatMap(([location, its]) => (its === zone ? [location] : []));
  const fix = `but a network spans one zone, and the control plane's ${first} is in ${zone}; use ${inZone.join(", ")}`;
  for (const { key, locations } of allPools(config)) {
    if (locations.some((name) => ZONES[name] !== zone)) yield { key: `${key}.locations`, value: locations, fix };
  }
  const { location } = config.loadBalancers;
  if (location && ZONES[location] !== zone) yield { key: "loadBalancers.location", value: location, fix };
});

const serversFitTheNetwork = rule([...POOLS, "network", "access"], function* (config) {
  const pools = allPools(config);
  const nodes = countNodes(pools);
  const servers = nodes + (needsGateway(withoutOpenList(config)) ? 1 : 0);
  if (servers > MAX_SERVERS) {
    const { key, count } = pools.reduce((a, b) => (b.count > a.count ? b : a));
    const fix = `which makes ${servers} servers, but a network holds ${MAX_SERVERS}; remove ${servers - MAX_SERVERS}`;
    yield { key: `${key}.count`, value: count, fix };
  }
  const { podCidr } = config.network;
  if (2 ** (24 - prefixOf(podCidr)) < nodes) {
    const fix = `but each of the ${nodes} nodes needs a /24 of it; use a /${24 - Math.ceil(Math.log2(nodes))} or wider`;
    yield { key: "network.podCidr", value: podCidr, fix };
  }
});

/** What is wrong, if anything, with giving the web balancer this many targets. */
export function webTargetProblems(config: Pick<Config, "loadBalancers">, targets: number, when = ""): Problem[] {
  const { type } = config.loadBalancers.web;
  const limit = BALANCER_LIMITS[type].targets;
  if (targets <= limit) return [];
  const larger = typeFor("targets", targets) ?? "fewer nodes";
  const fix = `which takes ${limit} targets, but ${targets} nodes serve the web${when}; use ${larger}`;
  return [{ key: "loadBalancers.web.type", value: type, fix }];
}

const targetsFitTheBalancer = rule([...POOLS, "loadBalancers", "workloads"], (config) =>
  webTargetProblems(config, countNodes(poolsFor(allPools(config), config.workloads.edge.pool))),
);

const replicasHaveNodes = rule([...POOLS, "storage"], function* (config) {
  const nodes = countNodes(allPools(config).filter((pool) => pool.storage));
  const { replicas } = config.storage;
  if (nodes >= (replicas ?? 1)) return;
  const fix = `but each replica needs a storage node of its own, and there ${nodes === 1 ? "is" : "are"} ${nodes}`;
  const orLower = nodes > 0 ? `lower it to ${nodes}, or ` : "";
  yield { key: "storage.replicas", value: replicas ?? 1, fix: `${fix}; ${orLower}add nodes with storage: true` };
});

const workloadsHaveNodes = rule([...POOLS, "workloads"], function* (config) {
  const pools = allPools(config);
  // Longhorn's controllers, cluster DNS and users' instances run only on such nodes, whatever else is pinned.
  if (countNodes(poolsFor(pools, undefined)) === 0) {
    const fix = "and no untainted node is left for workloads; add a pool without taints, or open the control plane";
    yield { key: "controlPlane.schedulable", value: config.controlPlane.schedulable, fix };
  }
  const names = pools.filter(({ count }) => count > 0).map(({ name }) => name);
  for (const [name, { pool }] of Object.entries(config.workloads)) {
    if (pool === undefined || names.includes(pool)) continue;
    yield { key: `workloads.${name}.pool`, value: pool, fix: `but no such pool has nodes; ${suggest(pool, names)}` };
  }
});

const actionsHaveNodes = rule([...POOLS, "nodes"], function* (config) {
  // Such a fleet is refused already, and its slots would be too many to list.
  if (countNodes(allPools(config)) > 2 * MAX_SERVERS) return;
  const slots = allPools(config).flatMap(({ name, count }) =>
    Array.from({ length: count }, (_, i) => `${name}-${i + 1}`),
  );
  for (const key of Object.keys(config.nodes).filter((name) => !slots.includes(name))) {
    const meant = slots.find((slot) => `-${key}-`.includes(`-${slot}-`));
    const fix = `but no node has that pool and slot; ${meant ? `did you mean ${meant}?` : `use one of ${slots.join(", ")}`}`;
    yield { key: `nodes.${key}`, value: HIDDEN, fix };
  }
});

const windowIsOpen = rule(["reboots"], function* ({ reboots: { start, end } }) {
  if (start === end) yield { key: "reboots.end", value: end, fix: "the same as reboots.start; leave an hour or more" };
});

const limitsCoverRequests = rule(["workloads"], function* ({ workloads }) {
  for (const [name, size] of Object.entries(workloads)) {
    for (const [resource, show] of [["cpu", showCpu] as const, ["memory", showMib] as const]) {
      const limit = size[`${resource}Limit`];
      if (limit === undefined || limit >= size[resource]) continue;
      const fix = `which is below the request of ${show(size[resource])}; raise it or lower workloads.${name}.${resource}`;
      yield { key: `workloads.${name}.${resource}Limit`, value: show(limit), fix };
    }
  }
});

const versionsGoTogether = rule(["release"], function* ({ release }) {
  const [oldest, newest] = LONGHORN_RELEASES[release.longhorn]?.minors ?? [0, Infinity];
  const [, minor = 0] = versionParts(release.k3s);
  if (minor >= oldest && minor <= newest) return;
  const fix = `but Longhorn ${release.longhorn} supports Kubernetes 1.${oldest} to 1.${newest}; use one of those`;
  yield { key: "release.k3s", value: release.k3s, fix };
});

const accessCanBeUsed = rule(["access"], function* ({ access }) {
  if (access.sshCidrs.length > 0 && access.sshKeys.length === 0) {
    yield { key: "access.sshCidrs", value: access.sshCidrs, fix: "but no key could log in; add one to access.sshKeys" };
  }
  if (access.apiCidrs.length > 0 && access.apiCidrs.every((range) => range.includes(":"))) {
    const fix = "but the API is reached over IPv4; add the IPv4 address that you run Pulumi from";
    yield { key: "access.apiCidrs", value: access.apiCidrs, fix };
  }
});

const proxiesCanBeTrusted = rule(["access"], function* ({ access: { trustedProxies, webCidrs } }) {
  const key = "access.trustedProxies";
  if (coverIpv4(trustedProxies) || trustedProxies.includes("::/0")) {
    const fix = "but then anyone could claim any address and escape the login limit; list only the proxy's ranges";
    yield { key, value: trustedProxies, fix };
  }
  const reaches = trustedProxies.some((proxy) => webCidrs.some((range) => overlap(range, proxy)));
  if (trustedProxies.length > 0 && webCidrs.length > 0 && !reaches) {
    const fix = "but access.webCidrs, which judges who connects, keeps them all out; add them there";
    yield { key, value: trustedProxies, fix };
  }
});

const secretsHaveOneSource = rule(["secrets", "secretGenerations", "objectStorage"], function* (config) {
  const { secrets, secretGenerations } = config;
  for (const name of SUPPLIABLE_SECRETS.filter((key) => secrets[key] !== undefined)) {
    if (secretGenerations[name] !== 1) {
      const fix = `but secrets.${name} supplies the value; change that instead, or remove it`;
      yield { key: `secretGenerations.${name}`, value: secretGenerations[name], fix };
    }
    if (config.objectStorage && name.startsWith("minio-")) {
      yield { key: `secrets.${name}`, value: "", fix: "but objectStorage replaces the built-in store; remove it" };
    }
  }
  if (secrets["minio-access-key"] && secrets["minio-access-key"] === secrets["minio-root-user"]) {
    const fix = "the same as minio-root-user, but the app gets an account of its own; choose another, or remove it";
    yield { key: "secrets.minio-access-key", value: "", fix };
  }
});

const certificateFitsTheDomain = rule(["domain", "tls"], function* ({ domain, tls }) {
  const { certificate, privateKey } = tls;
  if (!domain && (certificate ?? tls.email)) {
    yield { key: "domain", value: domain, fix: "but the tls settings need one; set it, or remove them" };
  }
  if (!certificate !== !privateKey) {
    const key = certificate ? "tls.privateKey" : "tls.certificate";
    yield { key, value: undefined, fix: "but a certificate and its key go together; set both or neither" };
  }
  if (!domain || !certificate || !privateKey) return;
  const leaf = new X509Certificate(certificate);
  if (!leaf.checkHost(domain)) {
    const fix = `which does not cover ${domain}; supply one that does, ahead of its chain`;
    yield { key: "tls.certificate", value: leaf.subjectAltName ?? leaf.subject, fix };
  }
  if (!leaf.checkPrivateKey(createPrivateKey(privateKey))) {
    yield { key: "tls.privateKey", value: "", fix: "but is not the key of tls.certificate; supply the matching one" };
  }
});

const zoneHoldsTheDomain = rule(["domain", "dns"], function* ({ domain, dns }) {
  if (!dns || `.${domain ?? ""}`.endsWith(`.${dns.zone}`)) return;
  yield { key: "domain", value: domain, fix: `but dns.zone is ${dns.zone}; use a name within it, or remove dns` };
});

export const RULES: Rule[] = [
  rangesAreApart,
  oneZone,
  serversFitTheNetwork,
  targetsFitTheBalancer,
  replicasHaveNodes,
  workloadsHaveNodes,
  actionsHaveNodes,
  windowIsOpen,
  limitsCoverRequests,
  versionsGoTogether,
  accessCanBeUsed,
  proxiesCanBeTrusted,
  secretsHaveOneSource,
  certificateFitsTheDomain,
  zoneHoldsTheDomain,
  ...FLEET_RULES,
];
