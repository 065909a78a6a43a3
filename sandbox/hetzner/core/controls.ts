import type { EventEmitter } from "node:events";
import type { FirewallRule, LoadBalancer, Project, Server, Zone } from "./types";

/** Emitted synchronously, once `project` shows the change. */
export interface Events {
  "server.started": [Server];
  "server.stopped": [Server];
  /** It joined a private network; with a public address, this comes after it has started. */
  "server.attached": [Server];
  "server.detached": [Server];
  /** Its disk is wiped and `user_data` may be new. Comes between "stopped" and "started". */
  "server.rebuilt": [Server];
  /** No "stopped" comes first. */
  "server.deleted": [Server];
  /** Anything in `project` may have changed. */
  changed: [];
}

/** How many of each a project may hold. */
export type Quotas = Record<Exclude<keyof Project, "zones" | "rrsets">, number>;

/**
 * Milliseconds that an action takes, by its command (`create_server`, `attach_to_network`, ...) or `default`, which
 * is 2. With 0 it has ended by the time of the reply, so that clients never poll and nothing is ever `locked`.
 */
export type Delays = Record<string, number>;

export interface Options {
  delays?: Delays;
  quotas?: Partial<Quotas>;
  /** Requests an hour; 3600 by default, as at Hetzner. */
  rateLimit?: number;
  /** By default a random one. */
  token?: string;
}

export interface Fault {
  /** Any method, if left out. */
  method?: string;
  /** The path below `/v1`, without the query. A string must equal it. */
  path: string | RegExp;
  /** An API error code, such as `locked`. */
  code: string;
  /** By default, the status that goes with the code. */
  status?: number;
  /** Until cleared, if left out. */
  times?: number;
  /** Carry the request out, and answer with this error all the same, as when the reply is lost on its way. */
  inReply?: boolean;
}

export interface Faults {
  /** Returns a function that clears this fault. */
  add(fault: Fault): () => void;
  /** Answers this share of requests with the given codes, or else `conflict`, 429, 502 and, where it can be, `locked`. */
  random(options: { rate: number; seed: number; codes?: string[] }): void;
  clear(): void;
}

export interface LoggedRequest {
  method: string;
  /** Below `/v1`, with the query. */
  path: string;
  status: number;
}

export interface Hetzner {
  /** `http://127.0.0.1:PORT/v1` */
  endpoint: string;
  token: string;
  readOnlyToken: string;
  project: Project;
  events: EventEmitter<Events>;
  requests: LoggedRequest[];
  faults: Faults;
  /** An edit takes effect at once. */
  quotas: Quotas;
  /** An edit takes effect at once. */
  delays: Delays;
  /** The servers that a balancer targets and can reach now, running or not. */
  targetsOf(balancer: LoadBalancer): Server[];
  /** The rules on a server's public interface; undefined if it has no firewall, which leaves it open. */
  rulesFor(server: Server): FirewallRule[] | undefined;
  /** Everything that the project holds but its zones, as "server NAME" and so on. */
  inventory(): string[];
  setStock(type: string, location: string, available: boolean): void;
  addZone(name: string): Zone;
  stop(): Promise<void>;
}
