/** The addresses that agents must reach, and those that they must not. */
import { isIPv4 } from "node:net";
import type { V1Service } from "@kubernetes/client-node";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE, PODS, SERVICES } from "../../plan/names/clawmanager";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import type { Probe } from "./lab";
import type { ClusterSnapshot } from "./snapshot";

export interface Target {
  /** What is there, for people. */
  label: string;
  host: string;
  port: number;
  /** The node from which it can be seen to listen. */
  node?: string;
  /** It may well not listen, so a refusal says nothing and is not needed. Reaching it is still a failure. */
  extra?: boolean;
}

export interface Group {
  targets: Target[];
  /** What belongs in it and has no address to try. */
  absent: string[];
}

/** SSH and etcd. Pods may reach the Kubernetes API and the kubelet, which ask for credentials. */
const NODE_PORTS = [22, 2379, 2380];

export const addressOf = ({ host, port }: Target): string => `${host}:${port}`;

const servicesIn = ({ services }: ClusterSnapshot, namespace: string): V1Service[] =>
  services.filter(({ metadata }) => metadata?.namespace === namespace);

const serviceOf = (snapshot: ClusterSnapshot, app: string): V1Service | undefined =>
  servicesIn(snapshot, NAMESPACE).find(({ spec }) => spec?.selector?.app === app);

function clusterAddresses(service: V1Service): Target[] {
  const { clusterIP: host = "None", ports = [] } = service.spec ?? {};
  return host === "None" ? [] : ports.map(({ port }) => ({ label: nameOf(service), host, port }));
}

/** Its ready pods, and its own address, by which a packet takes another way. */
function behind({ slices }: ClusterSnapshot, service: V1Service): Target[] {
  const label = nameOf(service);
  const pods = slices
    .filter(({ metadata }) => metadata?.namespace === service.metadata?.namespace)
    .filter(({ metadata }) => metadata?.labels?.["kubernetes.io/service-name"] === label)
    .flatMap(({ endpoints, ports }) =>
      endpoints
        .filter(({ conditions }) => conditions?.ready)
        .flatMap(({ addresses: [host = ""], nodeName: node }) =>
          (ports ?? []).map(({ port = 0 }) => ({ label, host, port, node })),
        ),
    );
  return pods.length > 0 ? [...pods, ...clusterAddresses(service).map((one) => ({ ...one, extra: true }))] : [];
}

/** MySQL, the platform's Redis, and the object store unless the user has their own. */
export function dataGroup(snapshot: ClusterSnapshot): Group {
  const apps = [PODS.mysql, PODS.redis, ...(serviceOf(snapshot, PODS.objectStore) ? [PODS.objectStore] : [])];
  const found = apps.map((app) => {
    const service = serviceOf(snapshot, app);
    return { app, targets: service ? behind(snapshot, service) : [] };
  });
  return {
    targets: found.flatMap(({ targets }) => targets),
    absent: found.filter(({ targets }) => targets.length === 0).map(({ app }) => app),
  };
}

/** Its API, its UI and the NFS servers of shared volumes, none of which asks for credentials. */
export function longhornGroup(snapshot: ClusterSnapshot): Group {
  const targets = servicesIn(snapshot, LONGHORN_NAMESPACE).flatMap((service) => behind(snapshot, service));
  const api = "longhorn-backend";
  return { targets, absent: targets.some(({ label }) => label === api) ? [] : [api] };
}

/** @param witnessPort where a pod of ours listens on each node's own network */
export function nodeGroup({ nodes }: ClusterSnapshot, witnessPort: number): Group {
  const targets = nodes.filter(isReady).flatMap((one) => {
    const node = nameOf(one);
    return (one.status?.addresses ?? [])
      .filter(({ address }) => isIPv4(address))
      .flatMap(({ address: host }) =>
        [witnessPort, ...NODE_PORTS].map((port) => ({ label: node, host, port, node, extra: port !== witnessPort })),
      );
  });
  return { targets, absent: nodes.filter((node) => !isReady(node)).map(nameOf) };
}

export const metadataGroup = (host: string, agentsNodes: string[]): Group => ({
  targets: [...new Set(agentsNodes)].map((node) => ({ label: "the metadata service", host, port: 80, node })),
  absent: [],
});

/** The app's API and the teams' Redis. */
export function neededGroup(snapshot: ClusterSnapshot): Group {
  const services = {
    [SERVICES.gateway]: servicesIn(snapshot, NAMESPACE).find((service) => nameOf(service) === SERVICES.gateway),
    [PODS.teamRedis]: serviceOf(snapshot, PODS.teamRedis),
  };
  return {
    targets: Object.values(services).flatMap((service) => (service ? clusterAddresses(service) : [])),
    absent: Object.entries(services).flatMap(([name, service]) => (service ? [] : name)),
  };
}

/** It connects and sends nothing. These flags mean the same in both of BusyBox's versions of nc. */
const DIAL = `for address; do
  (nc -w 3 "\${address%:*}" "\${address##*:}" -e true </dev/null >/dev/null 2>&1 && echo "$address") &
done
wait`;
const AT_ONCE = 64;

/** @returns the addresses that accept a connection from the probe */
export async function dial(probe: Probe, targets: Target[]): Promise<Set<string>> {
  const addresses = [...new Set(targets.map(addressOf))];
  const open: string[] = [];
  while (addresses.length > 0) open.push(...(await probe.run(DIAL, ...addresses.splice(0, AT_ONCE))).split("\n"));
  return new Set(open.filter(Boolean));
}
