/** What an existing stack cannot change, as a record that the next run is compared with. */
import type { Problem } from "../config/problems";
import { isOlder } from "../config/release";
import { showTaint } from "../config/scheduling";
import type { Config } from "../config/schema";
import { csiViolations, recordCsi, type CsiInvariants } from "./csi";
import type { FleetPlan } from "./fleet";
import { minorOf } from "./upgrade";
import { deployed, planStorage } from "./workloads";

/** Kept in released stacks' state: fields may be added, as optional ones, but never renamed. */
export interface Invariants {
  /** Values by config key. */
  fixed: Record<string, string>;
  zone: string;
  longhorn: string;
  volumesGib: Record<string, number>;
  discardBuiltInStore: boolean;
  csi?: CsiInvariants;
  encrypted?: boolean;
  /** The id of the cluster, if the user brought it. */
  ownCluster?: string;
  k3s: string;
  /** k3s's setting, which a joining server must share with the running ones. */
  supervisorMetrics?: boolean;
  /** By name. */
  nodes: Record<string, { key: string; storage: boolean; taints?: string[] }>;
  /** The taints that Longhorn tolerates. */
  tolerates?: string[];
}

function ofData(config: Config) {
  return {
    longhorn: config.release.longhorn,
    volumesGib: Object.fromEntries(deployed(config, config.storage.volumes)),
    discardBuiltInStore: config.objectStorage?.discardBuiltIn ?? false,
    encrypted: config.storage.encrypted,
    k3s: config.release.k3s,
  };
}

export function recordOwnCluster(config: Config, id: string): Invariants {
  const { singleWriter = "nothing", shared = "nothing" } = config.cluster?.storageClasses ?? {};
  const classes = { "cluster.storageClasses.singleWriter": singleWriter, "cluster.storageClasses.shared": shared };
  return { ...ofData(config), fixed: { name: config.name, ...classes }, ownCluster: id, zone: "", nodes: {} };
}

export function recordInvariants(config: Config, fleet: FleetPlan): Invariants {
  const { network, nodes } = fleet;
  return {
    fixed: {
      name: fleet.name,
      "network.cidr": network.cidr,
      "network.podCidr": network.podCidr,
      "network.serviceCidr": network.serviceCidr,
      "loadBalancers.location": fleet.balancers.location,
    },
    zone: network.zone,
    ...ofData(config),
    ...recordCsi(config, fleet),
    supervisorMetrics: config.k3s["supervisor-metrics"] === true,
    nodes: Object.fromEntries(
      nodes.map(({ name, key, storage, taints }) => [name, { key, storage, taints: taints.map(showTaint) }]),
    ),
    tolerates: planStorage(config).tolerates.map(showTaint),
  };
}

const OR_START_OVER = "or make a new stack with the new value";

function* nodeViolations(old: Invariants, next: Invariants): Iterable<Problem> {
  for (const [name, { key, storage }] of Object.entries(next.nodes)) {
    const was = old.nodes[name];
    if (was?.storage && !storage) {
      const fix = `but its nodes hold volume data; raise ${key}.generation as well, which moves the data off them`;
      yield { key: `${key}.storage`, value: false, fix };
    }
    if (
      !was &&
      key === "controlPlane" &&
      (old.supervisorMetrics ?? next.supervisorMetrics) !== next.supervisorMetrics
    ) {
      const fix =
        "but a new control-plane node joins only with the running ones' value; " +
        "change it in one `pulumi up` and the nodes in another";
      yield { key: "k3s.supervisor-metrics", value: next.supervisorMetrics ?? false, fix };
    }
    if (!was && minorOf(next.k3s) > minorOf(old.k3s)) {
      const fix = `but new nodes of ${key} would join ahead of the control plane's ${old.k3s}; upgrade first, then add them`;
      yield { key: "release.k3s", value: next.k3s, fix };
    }
  }
}

/** Longhorn's settings change before old nodes leave, and it cannot move data off a node on which it no longer runs. */
function* strandedData(old: Invariants, next: Invariants): Iterable<Problem> {
  for (const [name, { key, storage, taints = [] }] of Object.entries(old.nodes)) {
    const value = taints.find((taint) => !taint.endsWith(":PreferNoSchedule") && !next.tolerates?.includes(taint));
    if (!storage || name in next.nodes || value === undefined) continue;
    const fix =
      "but Longhorn would stop on the nodes that have it before their data has moved; " +
      "take the taint off in one `pulumi up`, and remove or replace the nodes in the next";
    yield { key: `${key}.taints`, value, fix };
  }
}

function* violations(old: Invariants, next: Invariants): Iterable<Problem> {
  if (old.ownCluster !== next.ownCluster) {
    const where = old.ownCluster === undefined ? "on a fleet of its own" : "on another cluster";
    const fix = `but this stack's data is ${where}; take the change back, and restore a backup into a new stack`;
    yield { key: "cluster.kubeconfig", value: next.ownCluster, fix };
    return;
  }
  if ((old.encrypted ?? false) !== (next.encrypted ?? false)) {
    const fix =
      "but a volume is encrypted or not from its creation; take the change back, make a new stack with that value, " +
      "and move the data over as docs/backups.md says under Encryption";
    yield { key: "storage.encrypted", value: next.encrypted, fix };
  }
  for (const [key, was] of Object.entries(old.fixed)) {
    const value = next.fixed[key];
    if (value !== was)
      yield { key, value, fix: `but it cannot change once deployed; set it to ${was}, ${OR_START_OVER}` };
  }
  if (old.zone !== next.zone) {
    const fix = `but the network is in ${old.zone} for good; use locations there, ${OR_START_OVER}`;
    yield { key: "controlPlane.locations", value: `in ${next.zone}`, fix };
  }
  if (isOlder(next.longhorn, old.longhorn)) {
    yield { key: "release.longhorn", value: next.longhorn, fix: `but Longhorn cannot go back; use ${old.longhorn}` };
  }
  for (const [name, was] of Object.entries(old.volumesGib)) {
    const gib = next.volumesGib[name];
    if (gib !== undefined && gib < was) {
      yield { key: `storage.volumes.${name}`, value: `${gib}Gi`, fix: `but volumes only grow; use ${was}Gi or more` };
    } else if (gib === undefined && !next.discardBuiltInStore) {
      const fix =
        "but the built-in store and the skill packages in it would be deleted; copy them, then set it to true";
      yield { key: "objectStorage.discardBuiltIn", value: false, fix };
    }
  }
  yield* csiViolations(old, next);
  yield* nodeViolations(old, next);
  yield* strandedData(old, next);
}

export function findViolations(old: Invariants, next: Invariants): Problem[] {
  return [...new Map([...violations(old, next)].map((problem) => [problem.key + problem.fix, problem])).values()];
}
