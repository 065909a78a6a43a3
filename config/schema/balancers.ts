/** The balancers of the Kubernetes API and the website, and those that the user adds. */
import { z } from "zod";
import { defaulted, dictionary, flag, integer, list, matching, oneOf, section, word } from "../values";
import { address, ipv4 } from "../values/addresses";
import type { Problem } from "../values/problems";
import { selector } from "../values/scheduling";
import type { Config } from ".";
import { location } from "./fleet";
import { allPools, countNodes, POOL_KEYS, poolsFor } from "./pools";
import { rule, type Rule } from "./rule";

export const BALANCER_LIMITS = {
  lb11: { targets: 25, listeners: 5, certificates: 10 },
  lb21: { targets: 75, listeners: 15, certificates: 25 },
  lb31: { targets: 150, listeners: 30, certificates: 50 },
} as const;
export type BalancerType = keyof typeof BALANCER_LIMITS;

/** The cheapest type that takes this many targets, listeners or certificates. */
export function typeFor(what: keyof (typeof BALANCER_LIMITS)[BalancerType], count: number): BalancerType | undefined {
  return (Object.keys(BALANCER_LIMITS) as BalancerType[]).find((name) => BALANCER_LIMITS[name][what] >= count);
}

const type = oneOf("a balancer type", Object.keys(BALANCER_LIMITS) as BalancerType[])
  .default("lb11")
  .describe("Hetzner's balancer type, which sets the price and the limits.");

const port = integer(1, 65_535);
const protocol = oneOf("a protocol that Hetzner balances", ["tcp", "http", "https"]);
const hostName = /^(?=.{1,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const certifiable = /^(?=.{1,253}$)(\*\.)?([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{1,62}$/;

/** A list that is sorted and has no repeats, so that reordering config changes nothing. */
const setOf = (item: z.ZodType<string>, separator?: RegExp) =>
  list(item, separator)
    .transform((all) => [...new Set(all)].sort())
    .default([]);

const healthCheck = defaulted({
  protocol: protocol.optional().describe("By default tcp for a tcp listener without a path, and otherwise http."),
  port: port.optional().describe("The port to check; by default the listener's targetPort."),
  intervalSeconds: integer(3, 60).default(15).describe("The time between two checks."),
  timeoutSeconds: integer(1, 60).optional().describe("How long a check may take; by default 10, or the interval."),
  retries: integer(1, 5).default(3).describe("How many checks must fail before a target gets no traffic."),
  path: matching(/^\/[!-~]*$/, "but must be a path such as /healthz")
    .optional()
    .describe("The path to ask for; by default /."),
  host: word(hostName, "but must be a host name").optional().describe("The Host header to send."),
  statusCodes: setOf(matching(/^[1-5][\d?]{2}$/, "but must be a status code such as 200 or 2??")).describe(
    "The codes that count as healthy; by default 2?? and 3??.",
  ),
});

const listener = section({
  port: port.describe("The port that the balancer listens on, which identifies the listener."),
  protocol: protocol.default("tcp").describe("With https, TLS ends at the balancer and targets get plain HTTP."),
  targetPort: port.optional().describe("The port on the targets; by default port, or 80 for https."),
  proxyProtocol: flag.default(false).describe("Whether targets are told the client's address by PROXY protocol."),
  certificates: setOf(matching(/^.{1,128}$/, "but must be the name of a certificate"), /[,\n]/).describe(
    "For https: the names of certificates that the Hetzner project has.",
  ),
  domains: setOf(word(certifiable, "but must be a domain such as shop.example.com")).describe(
    "For https: domains on Hetzner DNS, for which Hetzner gets and renews a certificate.",
  ),
  redirectHttp: flag.default(false).describe("For https on port 443: whether port 80 redirects to it."),
  stickySessions: flag.default(false).describe("For http and https: whether a cookie keeps a client on one target."),
  healthCheck: healthCheck.describe("How the balancer tells which targets are up."),
});
export type Listener = z.output<typeof listener>;

const extraBalancer = section({
  type,
  algorithm: oneOf("a balancing algorithm", ["round_robin", "least_connections"])
    .default("round_robin")
    .describe("How a target is chosen for each connection."),
  public: flag.default(true).describe("Whether it is open to the whole internet, or only to the private network."),
  privateIp: ipv4.optional().describe("Its address in the network; by default one that follows from its name."),
  listeners: list(listener).default([]).describe("The ports that it serves."),
  targets: defaulted({
    pools: setOf(word(/^\S+$/, "but must name a pool")).describe("Pools whose nodes get traffic."),
    labels: setOf(selector, /\n/).describe("Selectors such as tier=gold, for pools and other servers in the network."),
    addresses: setOf(address).describe("Addresses of your dedicated Hetzner servers."),
  }).describe("Where it sends traffic."),
});
export type ExtraBalancer = z.output<typeof extraBalancer>;

function checkName(name: string): string | undefined {
  if (/^[a-z]([a-z0-9-]{0,18}[a-z0-9])?$/.test(name)) return undefined;
  return "but a balancer's name is up to 20 lower-case letters, digits and hyphens, a letter first";
}

export const loadBalancers = defaulted({
  location: location.optional().describe("Where the balancers and the gateway are; by default the first server's."),
  api: defaulted({ type }).describe("The balancer of the Kubernetes API."),
  web: defaulted({ type }).describe("The balancer of the site."),
  extra: dictionary("{ mqtt: { listeners: [{ port: 1883 }] } }, keyed by name", checkName, extraBalancer).describe(
    "Further balancers, keyed by name.",
  ),
}).describe("The load balancers.");

/** What is wrong, if anything, with giving the web balancer this many targets. */
export function webTargetProblems(config: Pick<Config, "loadBalancers">, targets: number, when = ""): Problem[] {
  const { type } = config.loadBalancers.web;
  const limit = BALANCER_LIMITS[type].targets;
  if (targets <= limit) return [];
  const larger = typeFor("targets", targets) ?? "fewer nodes";
  const fix = `which takes ${limit} targets, but ${targets} nodes serve the web${when}; use ${larger}`;
  return [{ key: "loadBalancers.web.type", value: type, fix }];
}

const targetsFitTheBalancer = rule([...POOL_KEYS, "loadBalancers", "workloads"], (config) =>
  webTargetProblems(config, countNodes(poolsFor(allPools(config), config.workloads.edge.pool))),
);

export const BALANCER_RULES: Rule[] = [targetsFitTheBalancer];
