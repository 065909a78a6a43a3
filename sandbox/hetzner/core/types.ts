/** Hetzner's objects, in the shape that its API serves them. */

export type Labels = Record<string, string>;
export type Architecture = "x86" | "arm";

export interface Deprecation {
  announced: string;
  unavailable_after: string;
}

export interface Location {
  id: number;
  name: string;
  city: string;
  country: string;
  description: string;
  latitude: number;
  longitude: number;
  network_zone: string;
}

export interface Amount {
  net: string;
  gross: string;
}

export interface Price {
  location: string;
  price_hourly: Amount;
  price_monthly: Amount;
  included_traffic: number;
  price_per_tb_traffic: Amount;
}

export interface ServerType {
  id: number;
  name: string;
  description: string;
  architecture: Architecture;
  cores: number;
  memory: number;
  disk: number;
  cpu_type: string;
  category: string;
  storage_type: "local";
  deprecation: Deprecation | null;
  prices: Price[];
  locations: { id: number; name: string; available: boolean; recommended: boolean; deprecation: Deprecation | null }[];
}

export interface LoadBalancerType {
  id: number;
  name: string;
  description: string;
  max_connections: number;
  max_services: number;
  max_targets: number;
  max_assigned_certificates: number;
  deprecation: Deprecation | null;
  prices: Price[];
}

export interface Image {
  id: number;
  status: "available";
  type: "system";
  name: string;
  description: string;
  image_size: null;
  disk_size: number;
  created: string;
  created_from: null;
  bound_to: null;
  os_flavor: string;
  os_version: string;
  architecture: Architecture;
  rapid_deploy: boolean;
  protection: { delete: boolean };
  deleted: null;
  labels: Labels;
  deprecation: Deprecation | null;
}

export interface Action {
  id: number;
  command: string;
  status: "running" | "success" | "error";
  progress: number;
  started: string;
  finished: string | null;
  resources: { id: number; type: string }[];
  error: { code: string; message: string } | null;
}

/** What every object that a project owns has. */
export interface Owned {
  id: number;
  name: string;
  labels: Labels;
  created: string;
}

export interface Server extends Owned {
  status: "initializing" | "running" | "off";
  server_type: ServerType;
  location: Location;
  image: Image;
  public_net: {
    ipv4: { id: number; ip: string; blocked: boolean; dns_ptr: string } | null;
    ipv6: { id: number; ip: string; blocked: boolean; dns_ptr: [] } | null;
    floating_ips: number[];
    firewalls: { id: number; status: "applied" }[];
  };
  private_net: { network: number; ip: string; alias_ips: string[]; mac_address: string }[];
  placement_group: PlacementGroup | null;
  protection: { delete: boolean; rebuild: boolean };
  primary_disk_size: number;
  volumes: number[];
  load_balancers: number[];
  backup_window: string | null;
  iso: null;
  locked: boolean;
  rescue_enabled: boolean;
  included_traffic: number;
  ingoing_traffic: number;
  outgoing_traffic: number;
  /** What the server was created or last rebuilt with. Never served. */
  user_data: string;
  /** The public keys that it was created with. Never served. */
  authorized_keys: string[];
  /** Its volumes, as its kernel sees them. Never served. */
  disks?: Pick<Volume, "id" | "size">[];
}

export interface Subnet {
  type: "cloud" | "server" | "vswitch";
  ip_range: string;
  network_zone: string;
  gateway: string;
  vswitch_id: number | null;
}

export interface Network extends Owned {
  ip_range: string;
  subnets: Subnet[];
  routes: { destination: string; gateway: string }[];
  servers: number[];
  load_balancers: number[];
  protection: { delete: boolean };
  expose_routes_to_vswitch: boolean;
}

export interface FirewallRule {
  direction: "in" | "out";
  protocol: "tcp" | "udp" | "icmp" | "esp" | "gre";
  port: string | null;
  source_ips: string[];
  destination_ips: string[];
  description: string | null;
}

export interface FirewallTarget {
  type: "server";
  server: { id: number };
}

export interface Firewall extends Owned {
  rules: FirewallRule[];
  applied_to: FirewallTarget[];
}

export interface PlacementGroup extends Owned {
  type: "spread";
  servers: number[];
}

export interface SshKey extends Owned {
  public_key: string;
  fingerprint: string;
}

export interface PrimaryIp extends Owned {
  type: "ipv4" | "ipv6";
  ip: string;
  location: Location;
  assignee_id: number;
  assignee_type: "server";
  auto_delete: true;
  blocked: boolean;
  dns_ptr: [];
  protection: { delete: boolean };
}

export interface Volume extends Owned {
  size: number;
  location: Location;
  server: number | null;
  assignee: { id: number; type: "server" } | null;
  format: string | null;
  linux_device: string;
  status: "creating" | "available";
  protection: { delete: boolean };
}

export interface HealthCheck {
  protocol: "tcp" | "http";
  port: number;
  interval: number;
  timeout: number;
  retries: number;
  http?: { domain: string | null; path: string; response: string; status_codes: string[]; tls: boolean };
}

export interface Service {
  protocol: "tcp" | "http" | "https";
  listen_port: number;
  destination_port: number;
  proxyprotocol: boolean;
  health_check: HealthCheck;
  http?: {
    certificates: number[];
    cookie_lifetime: number;
    cookie_name: string;
    redirect_http: boolean;
    sticky_sessions: boolean;
    timeout_idle: number;
  };
}

export interface ServerTarget {
  type: "server";
  server: { id: number };
  use_private_ip: boolean;
}

export type Target =
  | ServerTarget
  | { type: "label_selector"; label_selector: { selector: string }; use_private_ip: boolean; targets: ServerTarget[] }
  | { type: "ip"; ip: { ip: string } };

export interface LoadBalancer extends Owned {
  load_balancer_type: LoadBalancerType;
  location: Location;
  algorithm: { type: "round_robin" | "least_connections" };
  public_net: { enabled: boolean; ipv4: { ip: string; dns_ptr: null }; ipv6: { ip: string; dns_ptr: null } };
  private_net: { network: number; ip: string }[];
  services: Service[];
  targets: Target[];
  protection: { delete: boolean };
  included_traffic: number;
  ingoing_traffic: number;
  outgoing_traffic: number;
}

export interface Zone extends Owned {
  mode: "primary";
  ttl: number;
  status: "ok";
  registrar: "other";
  record_count: number;
  protection: { delete: boolean };
  authoritative_nameservers: { assigned: string[]; delegated: string[]; delegation_last_check: null };
}

export interface Rrset {
  /** `name/type` */
  id: string;
  zone: number;
  name: string;
  type: string;
  ttl: number | null;
  labels: Labels;
  records: { value: string; comment?: string }[];
  protection: { change: boolean };
}

export interface Certificate extends Owned {
  type: "uploaded" | "managed";
  certificate: string | null;
  domain_names: string[];
  fingerprint: string | null;
  not_valid_before: string | null;
  not_valid_after: string | null;
  status: { issuance: "pending" | "completed" | "failed"; renewal: "scheduled" | "unavailable" } | null;
  used_by: { id: number; type: "load_balancer" }[];
}

export interface Project {
  servers: Map<number, Server>;
  networks: Map<number, Network>;
  firewalls: Map<number, Firewall>;
  placementGroups: Map<number, PlacementGroup>;
  sshKeys: Map<number, SshKey>;
  primaryIps: Map<number, PrimaryIp>;
  volumes: Map<number, Volume>;
  loadBalancers: Map<number, LoadBalancer>;
  certificates: Map<number, Certificate>;
  zones: Map<number, Zone>;
  /** Keyed by `zone id/name/type`, since an RRSet's own id is unique only in its zone. */
  rrsets: Map<string, Rrset>;
}
