/** What the guard judges an edit by. A field that is left out is not known, or there is no such thing yet. */
import type { LiveFleet, LiveServer } from "../fleet/project";
import { LABELS } from "../names/labels";

export interface Facts {
  /** The names of the nodes that have a server. */
  servers: string[];
  /** Set if the cluster did not answer. */
  unseen?: true;
  /** The version of k3s on each node, by name. */
  k3s?: Record<string, string>;
  /** The newest version of k3s on the control plane. */
  planeK3s?: string;
  /** The values of k3s's `supervisor-metrics` on the control plane. */
  supervisorMetrics?: boolean[];
  /** The storage nodes that hold a replica. */
  holding?: string[];
  longhorn?: string;
  /** The platform's claims, by their keys in `storage.volumes`. */
  claims?: Record<string, { gib: number; onCsi: boolean }>;
  /** The images that have been started on the database. */
  ran?: { app: string[]; mysql: string[] };
  /** Where the app keeps skill packages: `BUILT_IN`, or a host and bucket. */
  store?: string;
  /** Set if the built-in store was made for an edit that never reached the app. */
  builtInUnused?: boolean;
}

export const BUILT_IN = "built-in";

export const nodeServers = ({ servers }: LiveFleet): LiveServer[] =>
  servers.filter(({ labels }) => labels[LABELS.role] !== "gateway");
