import { EventEmitter } from "node:events";
import { Actions } from "./actions";
import type { Addresses } from "./addresses";
import { serverTypes } from "./catalog";
import type { Delays, Events, Options, Quotas } from "./controls";
import { ApiError, invalid, taken } from "./errors";
import { relink } from "./links";
import type { Labels, Owned, Project, Server } from "./types";

/** Each kind of object with a numeric id, and what the API calls one of them. */
export const NOUNS = {
  servers: "server",
  networks: "network",
  firewalls: "firewall",
  placementGroups: "placement_group",
  sshKeys: "ssh_key",
  primaryIps: "primary_ip",
  volumes: "volume",
  loadBalancers: "load_balancer",
  certificates: "certificate",
} as const;

export type Kind = keyof typeof NOUNS;
export type Item<K extends Kind> = Project[K] extends Map<number, infer T extends Owned> ? T : never;

/** Roomy enough to roll a hundred nodes; a new Hetzner account gets far less. */
const QUOTAS: Quotas = {
  servers: 250,
  networks: 50,
  firewalls: 50,
  placementGroups: 50,
  sshKeys: 100,
  primaryIps: 500,
  volumes: 250,
  loadBalancers: 20,
  certificates: 50,
};

/** The state that all of the API's handlers share. */
export class Cloud {
  readonly project: Project = {
    servers: new Map(),
    networks: new Map(),
    firewalls: new Map(),
    placementGroups: new Map(),
    sshKeys: new Map(),
    primaryIps: new Map(),
    volumes: new Map(),
    loadBalancers: new Map(),
    certificates: new Map(),
    zones: new Map(),
    rrsets: new Map(),
  };
  readonly events = new EventEmitter<Events>();
  readonly serverTypes = serverTypes();
  /** Private addresses promised to attachments that are still running. */
  readonly joining = new Set<{ network: number; ip: string; type: string }>();
  readonly quotas: Quotas;
  readonly delays: Delays;
  readonly actions: Actions;
  private lastId = 100;

  constructor(
    readonly addresses: Addresses,
    options: Options,
  ) {
    this.quotas = { ...QUOTAS, ...options.quotas };
    this.delays = { default: 2, ...options.delays };
    this.actions = new Actions(this.delays, () => this.changed());
  }

  all<K extends Kind>(kind: K): Item<K>[] {
    return [...(this.project[kind] as Map<number, Owned>).values()] as Item<K>[];
  }

  find<K extends Kind>(kind: K, id: number): Item<K> | undefined {
    return this.project[kind].get(id) as Item<K> | undefined;
  }

  /** The object that a field of a request body refers to. */
  referenced<K extends Kind>(kind: K, id: number, field: string = NOUNS[kind]): Item<K> {
    const item = this.find(kind, id);
    if (!item) throw invalid(field, `${NOUNS[kind]} ${id} does not exist`);
    return item;
  }

  requireRoom(kind: Kind, count = 1): void {
    if (this.project[kind].size + count <= this.quotas[kind]) return;
    const name = `${NOUNS[kind]}_limit`;
    throw new ApiError("resource_limit_exceeded", `${name} reached`, { limits: [{ name }] });
  }

  requireFreeName(kind: Kind, name: string): void {
    if (this.all(kind).some((item) => item.name === name)) throw taken("name");
  }

  /** Checks the name and the quota, and gives the fields that every new object starts with. */
  admit(kind: Kind, { name, labels = {} }: { name: string; labels?: Labels }): Owned {
    this.requireFreeName(kind, name);
    this.requireRoom(kind);
    return this.identity(name, labels);
  }

  identity(name: string, labels: Labels = {}): Owned {
    return { id: ++this.lastId, name, labels, created: new Date().toISOString() };
  }

  publicIpv4(): string {
    const balancers = this.all("loadBalancers").map(({ public_net }) => public_net.ipv4);
    return this.addresses.ipv4(new Set([...this.all("primaryIps"), ...balancers].map(({ ip }) => ip)));
  }

  announce(event: Exclude<keyof Events, "changed">, server: Server): void {
    relink(this.project);
    this.events.emit(event, server);
  }

  changed(): void {
    relink(this.project);
    this.events.emit("changed");
  }
}
