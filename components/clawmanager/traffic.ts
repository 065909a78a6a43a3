/**
 * Who may talk to whom. The rules are by pod and not by namespace, because untrusted agents share this one with MySQL.
 */
import type * as pulumi from "@pulumi/pulumi";
import { PODS, PORTS, UPGRADE_POOL } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import {
  allow,
  ANYWHERE_BUT_METADATA,
  denyAll,
  INTERNET,
  pods,
  type Flow,
  type Peer,
} from "../kubernetes/network-policy";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";
import { redisPort } from "./redis";

/** Pods of this namespace by their name in `labelsOf`, or a peer outside it. */
type Party = string | Peer;
type Route = [from: Party[], to: Party[], ports?: Flow["ports"]];

/** Upgrade pools get a network policy whatever config says, since such a pool outlives the setting that allowed it. */
const UPGRADED = "openclaw-upgrade-pools";
const labelsOf = (name: string): Record<string, string> => (name === UPGRADED ? UPGRADE_POOL : { app: name });

/** The pods of "Pro" instances, in the namespaces that the app creates. */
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
  const { apiServers, objectStorage, backups } = args;
  const { app, bootstrap, bucket } = PODS;
  const runtimes = [PODS.openclaw, UPGRADED, PODS.hermes];
  return [
    [[pods(EDGE.app, EDGE.namespace)], [app], [PORTS.https]],
    [[app, bootstrap], [PODS.mysql], [PORTS.mysql]],
    [[app, bootstrap], apiServers.cidrs.map((cidr) => ({ ipBlock: { cidr } })), apiServers.ports],
    [[app], [PODS.redis], [PORTS.redis]],
    objectStorage ? [[bucket], [INTERNET]] : [[app, bucket], [PODS.objectStore], [PORTS.s3]],
    [[app], [PODS.skillScanner], [PORTS.skillScanner]],
    [[app], runtimes, [PORTS.runtimeAgent, [PORTS.firstGateway, PORTS.lastGateway]]],
    [[app], [INSTANCES], [3000, 3001, 8082]],
    // The API and the agents' proxy share this port.
    [[...runtimes, INSTANCES], [app], [PORTS.api]],
    [[app, ...runtimes, INSTANCES], [PODS.teamRedis], [redisPort(args, "teamRedis")]],
    [[app, ...runtimes, PODS.skillScanner], [INTERNET]],
    ...(backups ? dumpRoutes(new URL(backups.bucket.endpoint)) : []),
  ];
}

export function createNetworkPolicies(scope: Scope, args: ClawManagerInFull): pulumi.Resource[] {
  const all = routes(args);
  const flow = (parties: Party[], ports: Flow["ports"]): Flow => ({
    peers: parties.map((party) =>
      typeof party === "string" ? { podSelector: { matchLabels: labelsOf(party) } } : party,
    ),
    ports,
  });
  const ours = new Set(all.flatMap(([from, to]) => [...from, ...to]).filter((party) => typeof party === "string"));
  return [
    denyAll(scope),
    ...[...ours].map((app) => {
      const incoming = all.filter(([, to]) => to.includes(app)).map(([from, , ports]) => flow(from, ports));
      const outgoing = all.filter(([from]) => from.includes(app)).map(([, to, ports]) => flow(to, ports));
      return allow(scope, app, incoming, outgoing, labelsOf(app));
    }),
  ];
}
