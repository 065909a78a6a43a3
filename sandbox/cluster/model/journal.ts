export interface Incident {
  kind:
    | "split-brain"
    | "refounded"
    | "quorum-lost"
    | "last-replica-deleted"
    | "deleted-undrained"
    | "two-nodes-down"
    | "version-skew"
    | "adopted-object"
    /** The simulation itself failed: a process exited, or the API server refused a simulated controller. */
    | "simulator-error";
  message: string;
}

export interface ClusterEvent {
  kind:
    | "cluster-founded"
    | "cluster-ended"
    | "member-added"
    | "member-removed"
    | "node-registered"
    | "node-ready"
    | "node-not-ready"
    | "node-cordoned"
    | "node-uncordoned"
    | "node-deleted"
    | "update-begun"
    | "host-updated"
    | "host-rolled-back"
    | "pod-evicted"
    | "replica-added"
    | "replica-removed"
    | "server-deleted"
    | "server-rebuilt";
  /** The node or server that it happened to. */
  name: string;
  /** The pod or volume, where there is one. */
  detail?: string;
}

/** What tests read: the events in their order, and the incidents, which are what must never happen. */
export class Journal {
  readonly events: ClusterEvent[] = [];
  readonly incidents: Incident[] = [];
  /** Nodes that may be down together, and how many of them. */
  readonly allowedDown: { nodes: RegExp; count: number }[] = [];

  event(kind: ClusterEvent["kind"], name: string, detail?: string): void {
    this.events.push({ kind, name, ...(detail && { detail }) });
  }

  incident(kind: Incident["kind"], message: string): void {
    if (this.incidents.some((known) => known.kind === kind && known.message === message)) return;
    this.incidents.push({ kind, message });
  }
}
