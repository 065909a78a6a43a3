import type { BareCluster, BareOptions } from "./bare";
import type { Cluster } from "./cluster";
import type { ClusterDelays } from "./model/context";
import type { ClusterEvent, Incident } from "./model/journal";
import { Simulation, type ClustersOptions, type JobHook, type Pattern } from "./simulation";

export type { BareCluster, BareOptions, ClusterDelays, ClusterEvent, ClustersOptions, Incident, Pattern };

/** The clusters of one Hetzner project. Where `network` (a name) is left out, the newest cluster is meant. */
export interface Clusters {
  /** An administrator's kubeconfig that bypasses the balancers: a context for each network, the newest current. */
  readonly kubeconfigPath: string;
  readonly incidents: Incident[];
  readonly events: ClusterEvent[];
  /** The address that gateways' firewalls see callers come from. While unset, any rule for the port lets them in. */
  operatorAddress: string | undefined;
  /** A server's boot log, which says why it has not registered. Empty if it never started. */
  console(serverName: string): string;
  /** A file on a server's disk, from its user data or a later update. The leading slash is optional. */
  hostFile(serverName: string, path: string): string | undefined;
  etcdMembers(network?: string): { name: string; live: boolean }[];
  /** The names of the servers that pass the health check of a balancer's service. */
  healthyTargets(balancerName: string, listenPort: number): string[];
  /** Closes every way to the API. Returns a function that brings it back. */
  takeApiDown(network?: string): () => void;
  /** Fails the first boot of matching servers, for good. Returns a function after which new servers boot again. */
  failBoots(serverName: Pattern): () => void;
  /** Crashes the containers with a matching image, running ones too. Returns a function that heals them. */
  failImage(image: Pattern): () => void;
  /** Keeps k3s from coming up after an update of matching nodes, which roll back. Returns a function that ends it. */
  failHostUpdates(nodeName: Pattern): () => void;
  /** Lets this many matching nodes be down together, with no incident. Returns a function that ends it. */
  allowDown(nodes: RegExp, count: number): () => void;
  /** Has cert-manager issue a Certificate anew. */
  renewCertificate(namespace: string, name: string, network?: string): void;
  /** An edit takes effect at once. */
  readonly delays: ClusterDelays;
  /** Replaces the text that stands for a bound claim's files. Throws if a pod could not open its device. */
  writeVolume(namespace: string, claim: string, text: string, network?: string): void;
  /** Empty until it is written. */
  readVolume(namespace: string, claim: string, network?: string): string;
  /** Calls `run` in place of each pod of the matching Jobs. Returns a function that ends it. */
  runJobs(matcher: JobHook["matcher"], run: JobHook["run"]): () => void;
  /** Starts a cluster with no Hetzner servers and no Helm controller. Its name serves as its `network`. */
  bootBareCluster(options?: BareOptions): Promise<BareCluster>;
  stop(): Promise<void>;
}

/** Boots the project's servers from their user data, now and whenever more are created. */
export function startClusters(options: ClustersOptions): Promise<Clusters> {
  const simulation = new Simulation(options);
  const { journal, balancers } = simulation;

  function clusterOn(network?: string): Cluster {
    const cluster = [...simulation.clusters.values()].findLast(({ name }) => (network ?? name) === name);
    if (!cluster) throw new Error(network ? `network ${network} has no cluster` : "there is no cluster");
    return cluster;
  }

  function contentsOn(network?: string) {
    const { name, running } = clusterOn(network);
    if (!running) throw new Error(`the cluster on ${name} has not started`);
    return running.contents;
  }

  function inject<T>(patterns: T[], pattern: T): () => void {
    patterns.push(pattern);
    simulation.refresh();
    return () => {
      if (patterns.includes(pattern)) patterns.splice(patterns.indexOf(pattern), 1);
      simulation.refresh();
    };
  }

  return Promise.resolve({
    kubeconfigPath: simulation.kubeconfigPath,
    incidents: journal.incidents,
    events: journal.events,
    get operatorAddress() {
      return balancers.operatorAddress;
    },
    set operatorAddress(address) {
      balancers.operatorAddress = address;
      simulation.refresh();
    },
    console: (serverName) => simulation.consoles.get(serverName)?.join("\n") ?? "",
    hostFile(serverName, path) {
      const machine = [...simulation.machines.values()].find(({ server }) => server.name === serverName);
      return machine?.files.get(path.replace(/^\/?/, "/"));
    },
    etcdMembers: (network) => [...clusterOn(network).etcd.members].map(({ name, live }) => ({ name, live })),
    healthyTargets(balancerName, listenPort) {
      const balancer = [...options.hetzner.project.loadBalancers.values()].find(({ name }) => name === balancerName);
      const service = balancer?.services.find(({ listen_port }) => listen_port === listenPort);
      if (!balancer || !service) throw new Error(`no load balancer ${balancerName} listens on port ${listenPort}`);
      return balancers.healthyTargets(balancer, service).map(({ server }) => server.name);
    },
    takeApiDown(network) {
      const cluster = clusterOn(network);
      const force = (down: boolean) => {
        cluster.apiForcedDown = down;
        simulation.refresh();
      };
      force(true);
      return () => force(false);
    },
    failBoots: (serverName) => inject(simulation.failingBoots, serverName),
    failImage: (image) => inject(simulation.failingImages, image),
    failHostUpdates: (nodeName) => inject(simulation.failingUpdates, nodeName),
    allowDown: (nodes, count) => inject(journal.allowedDown, { nodes, count }),
    renewCertificate(namespace, name, network) {
      clusterOn(network).running?.certManager.renew(namespace, name);
      simulation.refresh();
    },
    delays: simulation.delays,
    writeVolume: (namespace, claim, text, network) => contentsOn(network).write(namespace, claim, text),
    readVolume: (namespace, claim, network) => contentsOn(network).read(namespace, claim),
    runJobs: (matcher, run) => inject(simulation.jobHooks, { matcher, run }),
    bootBareCluster: (bare = {}) => simulation.bootBare(bare),
    stop: () => simulation.stop(),
  });
}
