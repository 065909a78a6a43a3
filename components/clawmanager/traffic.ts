/**
 * Who may talk to whom. The rules are by pod and not by namespace, because untrusted agents share this one with MySQL.
 */
import type * as pulumi from "@pulumi/pulumi";
import { DUMPS_NAMESPACE, NAMESPACE, PODS, PORTS, UPGRADE_POOL } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import {
  allow,
  ANYWHERE_BUT_METADATA,
  closedBut,
  denyAll,
  inNamespace,
  INTERNET,
  pods,
  type Flow,
  type Peer,
} from "../kubernetes/network-policy";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";

/** Pods of ours by their name in `labelsOf`, or another peer. */
type Party = string | Peer;
type Route = [from: Party[], to: Party[], ports?: Flow["ports"]];

/** Upgrade pools get a network policy whatever config says, since such a pool outlives the setting that allowed it. */
const UPGRADED = "openclaw-upgrade-pools";
const labelsOf = (name: string): Record<string, string> => (name === UPGRADED ? UPGRADE_POOL : { app: name });

const namespaceOf = (name: string): string => (name === PODS.dump || name === PODS.load ? DUMPS_NAMESPACE : NAMESPACE);

/** The pods of "Pro" instances, in the users' namespaces. */
const INSTANCES: Peer = {
  namespaceSelector: { matchLabels: { "managed-by": "clawreef" } },
  podSelector: { matchLabels: { app: "clawreef" } },
};

function dumpRoutes({ port, protocol }: URL): Route[] {
  const both = [PODS.dump, PODS.load];
  return [
    [both, [PODS.mysql], [PORTS.mysql]],
    [both, [ANYWHERE_BUT_METADATA], [Number(port) || (protocol === "http:" ? 80 : 443)]],
    // A restore may read another server's bucket.
    [[PODS.load], [INTERNET]],
  ];
}

function routes(args: ClawManagerInFull): Route[] {
  const { apiServers, objectStorage, backups, privateServers = [] } = args;
  const { app, bootstrap, bucket } = PODS;
  const runtimes = [PODS.openclaw, UPGRADED, PODS.hermes];
  return [
    [[pods(EDGE.app, EDGE.namespace)], [app], [PORTS.https]],
    [[app, bootstrap, PODS.userCount], [PODS.mysql], [PORTS.mysql]],
    [[app, bootstrap], apiServers.cidrs.map((cidr) => ({ ipBlock: { cidr } })), apiServers.ports],
    [[app], [PODS.redis], [PORTS.redis]],
    objectStorage ? [[bucket], [INTERNET]] : [[app, bucket], [PODS.objectStore], [PORTS.s3]],
    [[app], [PODS.skillScanner], [PORTS.skillScanner]],
    [[app], runtimes, [PORTS.runtimeAgent, [PORTS.firstGateway, PORTS.lastGateway]]],
    [[app], [INSTANCES], [3000, 3001, 8082]],
    // The API and the agents' proxy share this port.
    [[...runtimes, INSTANCES], [app], [PORTS.api]],
    [[app, ...runtimes, INSTANCES], [PODS.teamRedis], [PORTS.redis]],
    [[app, ...runtimes, PODS.skillScanner], [INTERNET]],
    ...(args.instanceNetworkLock ? [] : [[[INSTANCES], [INTERNET]] satisfies Route]),
    ...privateServers.map(({ address, namespace = "", port }): Route => [
      [app],
      [address ? { ipBlock: { cidr: address } } : inNamespace(namespace)],
      [port],
    ]),
    ...(backups ? dumpRoutes(new URL(backups.bucket.endpoint)) : []),
  ];
}

/** What may come to a party and what may leave it, as a policy in the namespace `home` says it. */
function flowsOf(party: Party, all: Route[], home?: string): [incoming: Flow[], outgoing: Flow[]] {
  const peer = (one: Party): Peer =>
    typeof one === "string"
      ? { podSelector: { matchLabels: labelsOf(one) }, ...(namespaceOf(one) !== home && inNamespace(namespaceOf(one))) }
      : one;
  return [
    all.filter(([, to]) => to.includes(party)).map(([from, , ports]) => ({ peers: from.map(peer), ports })),
    all.filter(([from]) => from.includes(party)).map(([, to, ports]) => ({ peers: to.map(peer), ports })),
  ];
}

/** Closes the scope's namespace, and opens the routes of our pods in it. */
export function createNetworkPolicies(scope: Scope, args: ClawManagerInFull): pulumi.Resource[] {
  const all = routes(args);
  const ours = new Set(all.flatMap(([from, to]) => [...from, ...to]).filter((party) => typeof party === "string"));
  const here = [...ours].filter((app) => namespaceOf(app) === scope.namespace);
  return [
    denyAll(scope),
    ...here.map((app) => allow(scope, app, ...flowsOf(app, all, scope.namespace), labelsOf(app))),
  ];
}

/** The one policy of a user's namespace. Beyond the routes of instances, a user's own pods may reach each other. */
export function tenantPolicy(args: ClawManagerInFull) {
  const own: Flow = { peers: [{ podSelector: {} }] };
  const [incoming, outgoing] = flowsOf(INSTANCES, routes(args));
  return closedBut([own, ...incoming], [own, ...outgoing]);
}
