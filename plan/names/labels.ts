/** Labels on Hetzner objects and Kubernetes nodes. Released stacks are found by them, so they never change. */
export const LABELS = {
  cluster: "clawfleet/cluster",
  pool: "clawfleet/pool",
  role: "clawfleet/role",
  /** On the servers behind the API balancer. */
  api: "clawfleet/api",
  /** On the servers behind the web balancer. */
  web: "clawfleet/web",
  /** On a server from the moment that its node waits for its turn to leave. */
  removal: "clawfleet/removal",
  /** On a server that is being taken out, which no extra balancer selects. */
  leaving: "clawfleet/leaving",
  /** On servers without a public address. */
  private: "clawfleet/private",
  /** On the volumes that are Longhorn's disks, and on their servers. */
  volume: "clawfleet/volume",
  /** On a gateway that booted with the NAT rules. */
  nat: "clawfleet/nat",
  /** On a node: the revision of the host files that its k3s runs with. */
  revision: "clawfleet/revision",
  storage: "node.longhorn.io/create-default-disk",
} as const;

export const PORTS = { api: 6443, http: 30080, https: 30443, health: 30081 } as const;
