import { Node, Pod, type Kind, type NodeObject, type PodObject, type Stored } from "./kube/kinds";
import type { Kube } from "./kube/kube";
import { namespace, Replica, Volume, type ReplicaObject } from "./kube/longhorn";
import { holds, isAutoscaled, isDoomed, isFinished, isReady, ownerOf } from "./kube/objects";
import { isHealthy } from "./longhorn/placement";
import { k3sRuns, type Host } from "./model/context";
import type { Journal } from "./model/journal";

type Observed = Pick<Kube, "list" | "get" | "observe" | "observeOwn">;

const tiedToNode = ["DaemonSet", "InstanceManager"];

/** Records events and incidents in the journal. It sees only a cluster's objects and servers, never the program. */
export class Watcher {
  /** Whether any volume has ever existed here. */
  heldVolumes = false;
  /** Cordoned nodes from which pods have been evicted. */
  private readonly draining = new Set<string>();
  /** The pods that were still running on a host when its Node was deleted, or it was powered off under a cordon. */
  private readonly abandoned = new Map<string, string[]>();
  private readonly lostDisks = new Set<string>();
  private readonly deleted = new Set<string>();
  private readonly poweredOff = new Set<string>();
  private down: string[] = [];

  constructor(
    private readonly kube: Observed,
    private readonly hosts: ReadonlyMap<string, Pick<Host, "live" | "restarting">>,
    private readonly journal: Journal,
  ) {
    kube.observe(Node, (before, after) => this.nodeChanged(before, after));
    kube.observe(Pod, (before, after) => this.podChanged(before, after));
    kube.observe(Replica, (before, after) => this.replicaChanged(before, after));
    kube.observe(Volume, () => (this.heldVolumes = true));
    kube.observeOwn((kind, object) => this.checkManagers(kind, object));
  }

  /**
   * A node is down while its k3s is, or once it is being drained, until its Node is deleted. One that the autoscaler is
   * removing was not needed, and one whose server it has deleted is only a record.
   */
  private countDownNodes(): void {
    const down = this.kube
      .list(Node)
      .filter((node) => !isDoomed(node) && !(isAutoscaled(node) && this.deleted.has(node.metadata.name)))
      .map((node) => node.metadata.name)
      .filter((name) => !k3sRuns(this.hosts.get(name) ?? { live: true }) || this.draining.has(name));
    const isAllowed = this.journal.allowedDown.some(
      ({ nodes, count }) => down.length <= count && down.every((name) => nodes.test(name)),
    );
    if (down.length > 1 && !isAllowed && down.some((name) => !this.down.includes(name))) {
      this.journal.incident("two-nodes-down", `${down.join(" and ")} are down at the same time`);
    }
    this.down = down;
  }

  /** Call when a host's power may have changed. Under a cordon, a power-off is part of a removal and no accident. */
  checkPower(): void {
    for (const [name, { live }] of this.hosts) {
      if (live) {
        if (this.poweredOff.delete(name)) this.abandoned.delete(name);
      } else if (!this.poweredOff.has(name)) {
        this.poweredOff.add(name);
        if (this.kube.get(Node, name)?.spec?.unschedulable) this.abandoned.set(name, this.workloadsOn(name));
      }
    }
    this.countDownNodes();
  }

  /** Call when a host's server is deleted or rebuilt. */
  diskLost({ name, diskId }: Pick<Host, "name" | "diskId">, how: "deleted" | "rebuilt"): void {
    const pods = this.abandoned.get(name) ?? [];
    const node = this.kube.get(Node, name);
    // The autoscaler deletes a server that still runs, once it has tainted and emptied its node.
    const inService = (this.hosts.get(name)?.live !== false && !isDoomed(node)) || this.workloadsOn(name).length > 0;
    if (how === "deleted") this.deleted.add(name);
    if (how === "deleted" && node && inService) {
      this.journal.incident("deleted-undrained", `server ${name} was deleted while its Node still existed`);
    } else if (how === "deleted" && pods.length > 0) {
      this.journal.incident("deleted-undrained", `server ${name} was deleted while it still ran ${pods.join(", ")}`);
    }
    this.abandoned.delete(name);
    this.lostDisks.add(diskId);
    for (const replica of this.kube.list(Replica)) {
      if (replica.spec.diskID === diskId) this.checkLastCopy(replica, `server ${name} was ${how}`);
    }
  }

  private nodeChanged(before: NodeObject | undefined, after: NodeObject | undefined): void {
    const name = (after ?? before)?.metadata.name ?? "";
    if (!after) {
      this.journal.event("node-deleted", name);
      if (this.hosts.get(name)?.live) this.abandoned.set(name, this.workloadsOn(name));
    } else {
      if (!before) this.journal.event("node-registered", name);
      if (isReady(before) !== isReady(after))
        this.journal.event(isReady(after) ? "node-ready" : "node-not-ready", name);
      if (before?.spec?.unschedulable !== after.spec?.unschedulable) {
        this.journal.event(after.spec?.unschedulable ? "node-cordoned" : "node-uncordoned", name);
      }
    }
    if (!after?.spec?.unschedulable) this.draining.delete(name);
    this.countDownNodes();
  }

  private workloadsOn(nodeName: string): string[] {
    return this.kube
      .list(Pod)
      .filter((pod) => pod.spec?.nodeName === nodeName && !tiedToNode.includes(ownerOf(pod)?.kind ?? ""))
      .filter((pod) => !isFinished(pod) && !pod.metadata.deletionTimestamp)
      .map(nameOf);
  }

  private podChanged(before: PodObject | undefined, after: PodObject | undefined): void {
    const evicted = (pod?: PodObject) => holds(pod?.status?.conditions, "DisruptionTarget");
    const nodeName = after?.spec?.nodeName;
    if (!after || !nodeName || evicted(before) || !evicted(after)) return;
    this.journal.event("pod-evicted", nodeName, nameOf(after));
    if (this.kube.get(Node, nodeName)?.spec?.unschedulable) this.draining.add(nodeName);
    this.countDownNodes();
  }

  private replicaChanged(before: ReplicaObject | undefined, after: ReplicaObject | undefined): void {
    if (after && !before) this.journal.event("replica-added", after.spec.nodeID, after.spec.volumeName);
    if (!before || after) return;
    this.journal.event("replica-removed", before.spec.nodeID, before.spec.volumeName);
    if (!this.lostDisks.has(before.spec.diskID))
      this.checkLastCopy(before, `its replica on ${before.spec.nodeID} was deleted`);
  }

  private checkLastCopy(lost: ReplicaObject, cause: string): void {
    const volume = this.kube.get(Volume, lost.spec.volumeName, namespace);
    if (!volume || volume.metadata.deletionTimestamp || !lost.spec.healthyAt) return;
    const others = this.kube
      .list(Replica)
      .filter(({ spec }) => spec.volumeName === lost.spec.volumeName && !this.lostDisks.has(spec.diskID));
    // A replica that failed no earlier than this one has the same data, and can be salvaged.
    const asNew = ({ spec }: ReplicaObject) =>
      spec.healthyAt !== "" && lost.spec.failedAt !== "" && spec.failedAt >= lost.spec.failedAt;
    if (others.some((other) => isHealthy(other) || asNew(other))) return;
    const claim = volume.status?.kubernetesStatus?.pvcName ?? volume.metadata.name;
    this.journal.incident("last-replica-deleted", `volume ${claim} lost its last healthy replica: ${cause}`);
  }

  private checkManagers({ kind }: Kind, object: Stored): void {
    if (!object.metadata.managedFields?.some(({ manager }) => manager?.startsWith("pulumi-kubernetes"))) return;
    this.journal.incident("adopted-object", `Pulumi took over ${kind} ${nameOf(object)}, which the cluster had made`);
  }
}

const nameOf = ({ metadata }: Stored) => [metadata.namespace, metadata.name].filter(Boolean).join("/");
