/** Hetzner and a cluster, as far as nodes and data go. It knows the truth that the model's checks compare with. */
import type { V1Job, V1Lease, V1Node, V1Taint, V1Toleration } from "@kubernetes/client-node";
import { showTaint, type Taint } from "../../config/values/scheduling";
import { LABELS } from "../../plan/names/labels";
import { Etcd } from "./etcd";
import { Outages } from "./outages";

export interface Server {
  id: string;
  name: string;
  on: boolean;
  isPlane: boolean;
  labels: Record<string, string>;
  /** Of its host's files. */
  revision: string;
  k3s: string;
  /** The taints in those files, with which its node registers. */
  taints: Taint[];
  /** The labels in those files, but for the revision. */
  nodeLabels: Record<string, string>;
  created?: number;
}

export interface Volume {
  metadata: { name: string; annotations?: Record<string, string> };
  spec: { numberOfReplicas: number };
  gib: number;
}

export interface Replica {
  metadata: { name: string };
  spec: { nodeID: string; volumeName: string; healthyAt: string };
}

export interface LonghornNode {
  metadata: { name: string };
  spec: { allowScheduling: boolean; evictionRequested: boolean };
  status: { diskStatus?: Record<string, object> };
}

export type Node = V1Node & { metadata: { name: string; labels: Record<string, string> } };

const READY = { conditions: [{ type: "Ready", status: "True" }] };

export class World {
  readonly servers = new Map<string, Server>();
  readonly nodes = new Map<string, Node>();
  readonly longhornNodes = new Map<string, LonghornNode>();
  /** By the names of their claims. */
  readonly volumes = new Map<string, Volume>();
  readonly replicas = new Map<string, Replica>();
  readonly jobs = new Map<string, V1Job>();
  readonly etcd = new Etcd(this);
  readonly outages = new Outages(this);
  /** Is called as a host's update begins, and says how many seconds it takes. */
  onUpdate?: (server: Server) => number;
  /** Is called whenever time passes. */
  meanwhile?: () => void;
  lease?: V1Lease;
  founded = false;
  apiIsUp = true;
  longhorn = "";
  tolerations: V1Toleration[] = [];
  /** What Longhorn's classes give a new volume. */
  classCount = 0;
  /** What MySQL's pod is to run, and the last image that has started on its data. */
  mysql = { image: "", ran: "" };
  bootstrap?: { app: string; mysql: string; succeeded: boolean };
  /** The last image of the app that has started on the database. */
  migrated = "";
  app?: { image: string; endpoint: string; bucket: string };
  /** Whether the app has used the built-in store that there is now. */
  builtInHasData = false;
  /** What must never happen. */
  readonly harm: string[] = [];
  serial = 0;

  private runsK3s = (server?: Server): boolean => (server?.isPlane ? this.etcd.runs(server) : (server?.on ?? false));

  isReady = (name: string): boolean => this.nodes.has(name) && this.runsK3s(this.servers.get(name));

  power(server: Server, on: boolean): void {
    if (server.on === on) return;
    if (server.isPlane && !on) this.etcd.stop(server);
    server.on = on;
    if (server.isPlane && on) this.etcd.boot(server);
    if (this.runsK3s(server)) this.register(server);
    else this.report(server);
  }

  /** A kubelet does so only as it starts. */
  register(server: Server): void {
    if (!this.nodes.has(server.name)) {
      const labels = { ...server.nodeLabels, ...(server.isPlane && { "node-role.kubernetes.io/etcd": "true" }) };
      const providerID = LABELS.group in labels ? `hcloud://${server.id}` : undefined;
      const args = server.taints.flatMap((taint) => ["--node-taint", showTaint(taint)]);
      const metadata = { name: server.name, labels, annotations: { "k3s.io/node-args": JSON.stringify(args) } };
      this.nodes.set(server.name, { metadata, spec: { taints: server.taints, providerID } });
    }
    this.report(server);
  }

  deleteNode(name: string): void {
    const node = this.nodes.get(name);
    this.nodes.delete(name);
    if (node) this.etcd.onNodeDeleted(node);
  }

  report(server: Server): void {
    const { name, revision, k3s } = server;
    const node = this.nodes.get(name);
    if (!node) return;
    const status = { conditions: [{ type: "Ready", status: this.runsK3s(server) ? "True" : "Unknown" }] };
    this.nodes.set(name, {
      ...node,
      metadata: { ...node.metadata, labels: { ...node.metadata.labels, [LABELS.revision]: revision } },
      status: { ...status, nodeInfo: { kubeletVersion: k3s } } as V1Node["status"],
    });
  }

  replicasOf = (volume: string): Replica[] =>
    [...this.replicas.values()].filter(({ spec }) => spec.volumeName === volume);

  holds = (node: string): boolean => [...this.replicas.values()].some(({ spec }) => spec.nodeID === node);

  /** A DaemonSet that loses a toleration is rolled, and its new pod has no place on a tainted node. */
  runsLonghorn(name: string): boolean {
    const isTolerated = ({ key, effect }: V1Taint) =>
      effect === "PreferNoSchedule" || this.tolerations.some((one) => one.key === key);
    return this.longhorn !== "" && this.isReady(name) && (this.nodes.get(name)?.spec?.taints ?? []).every(isTolerated);
  }

  addReplica(volumeName: string): boolean {
    const taken = this.replicasOf(volumeName).map(({ spec }) => spec.nodeID);
    // The newest first, so that data does not all settle on the control plane.
    const place = [...this.longhornNodes.values()].findLast(
      ({ metadata: { name }, spec, status }) =>
        status.diskStatus && spec.allowScheduling && this.runsLonghorn(name) && !taken.includes(name),
    );
    if (!place) return false;
    const name = `${volumeName}-r${++this.serial}`;
    this.replicas.set(name, {
      metadata: { name },
      spec: { nodeID: place.metadata.name, volumeName, healthyAt: "2027-01-01" },
    });
    return true;
  }

  /** What k3s and Longhorn do by themselves. Longhorn finds disks, rebuilds from a replica that it can reach, and evicts. */
  settle(): void {
    if (!this.apiIsUp) return;
    this.etcd.settle();
    for (const [name, node] of this.nodes) {
      if (!this.runsLonghorn(name)) continue;
      const spec = { allowScheduling: true, evictionRequested: false };
      const known = this.longhornNodes.get(name) ?? { metadata: { name }, spec, status: {} };
      if (LABELS.storage in node.metadata.labels) known.status.diskStatus = { disk: READY };
      this.longhornNodes.set(name, known);
    }
    for (const [name, { spec }] of this.volumes) {
      const reachable = this.replicasOf(name).filter((one) => this.runsLonghorn(one.spec.nodeID));
      if (reachable.length === 0) continue;
      const evicted = reachable.filter((one) => this.longhornNodes.get(one.spec.nodeID)?.spec.evictionRequested);
      let staying = this.replicasOf(name).filter((one) => this.isReady(one.spec.nodeID)).length - evicted.length;
      while (staying < spec.numberOfReplicas && this.addReplica(name)) staying++;
      if (staying >= spec.numberOfReplicas) for (const { metadata } of evicted) this.replicas.delete(metadata.name);
    }
  }

  /** Notes each volume that has no copy left, and each member of etcd that has no server. */
  audit(cause: string): void {
    for (const server of this.etcd.members.keys()) {
      if (this.servers.get(server.name) !== server) this.harm.push(`${cause} left a dead member in etcd`);
    }
    for (const name of this.volumes.keys()) {
      if (!this.replicasOf(name).some(({ spec }) => this.servers.has(spec.nodeID)))
        this.harm.push(`${cause} lost the last replica of ${name}`);
    }
  }
}
