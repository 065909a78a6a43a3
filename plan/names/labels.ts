/** Labels on Hetzner objects and Kubernetes nodes. Released stacks are found by them, so they never change. */
export const LABELS = {
  cluster: "clawfleet/cluster",
  pool: "clawfleet/pool",
  role: "clawfleet/role",
  /** Marks the servers behind the API balancer. */
  api: "clawfleet/api",
  /** Marks the servers behind the web balancer. */
  web: "clawfleet/web",
  /** Marks a server from the moment that its node begins to wait for its turn to be removed. */
  removal: "clawfleet/removal",
  /** Marks a server that is being taken out of service, so that no extra balancer selects it. */
  leaving: "clawfleet/leaving",
  /** Marks servers without a public address. */
  private: "clawfleet/private",
  /** Marks the Hetzner Volumes that are Longhorn's disks, and their servers. */
  volume: "clawfleet/volume",
  /** Marks a gateway that booted with the NAT rules. */
  nat: "clawfleet/nat",
  /** Holds the revision of the host files that a node's k3s runs with. */
  revision: "clawfleet/revision",
  /** Holds the group of an autoscaled node. */
  group: "clawfleet/group",
  /** Holds the fleet's name on an autoscaled server, in place of `cluster`, which marks the servers in Pulumi's state. */
  autoscaled: "clawfleet/autoscaled",
  storage: "node.longhorn.io/create-default-disk",
} as const;

export const PORTS = { api: 6443, http: 30080, https: 30443, health: 30081 } as const;
