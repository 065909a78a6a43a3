/**
 * The edits that an existing stack cannot take. What can never change is compared with the last run's record, which is
 * therefore the first run's too. All else is compared with what is live, since the last run may have failed.
 */
import type { Config } from "../../config/schema";
import { isOlder } from "../../config/schema/release";
import type { Problem } from "../../config/values/problems";
import type { FleetPlan } from "../fleet";
import { deployed } from "../services/workloads";
import { csiViolations, recordCsi, type CsiInvariants } from "./csi";
import type { Facts } from "./facts";
import { recordRisks, riskViolations, type Risks } from "./risks";
import { minorOf, upgradeProblems } from "./upgrade";

/**
 * What a run records for the next one's guard. It is in released stacks' state, so fields may be added, as optional
 * ones, but never renamed.
 */
export interface Invariants {
  /** The values that can never change, by config key. */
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
  /** k3s's `supervisor-metrics`, which a joining server must share with the running ones. */
  supervisorMetrics?: boolean;
  /** The planned nodes by name, each with its pool's config key. */
  nodes: Record<string, { key: string; storage: boolean }>;
  risks?: Risks;
}

function ofData(config: Config) {
  return {
    longhorn: config.release.longhorn,
    volumesGib: Object.fromEntries(deployed(config, config.storage.volumes)),
    discardBuiltInStore: config.objectStorage?.discardBuiltIn ?? false,
    encrypted: config.storage.encrypted,
    k3s: config.release.k3s,
    risks: recordRisks(config),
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
    nodes: Object.fromEntries(nodes.map(({ name, key, storage }) => [name, { key, storage }])),
  };
}

const OR_START_OVER = "or make a new stack with the new value";

function* k3sViolations(next: Invariants, { k3s = {}, planeK3s }: Facts): Iterable<Problem> {
  const staying = Object.keys(next.nodes).flatMap((name) => k3s[name] ?? []);
  // When every node is replaced none stays, but the old control plane's data does.
  const isAhead = planeK3s !== undefined && minorOf(planeK3s) > minorOf(next.k3s);
  if (Object.keys(next.nodes).length > 0) yield* upgradeProblems(isAhead ? [...staying, planeK3s] : staying, next.k3s);
}

function* nodeViolations(old: Invariants, next: Invariants, live: Facts): Iterable<Problem> {
  const { planeK3s } = live;
  const metrics = live.supervisorMetrics?.length ? live.supervisorMetrics : [old.supervisorMetrics];
  const metricsDiffer = metrics.every((value) => (value ?? next.supervisorMetrics) !== next.supervisorMetrics);
  for (const [name, { key, storage }] of Object.entries(next.nodes)) {
    if (!storage && live.holding?.includes(name)) {
      const fix = `but its nodes hold volume data; raise ${key}.generation as well, which moves the data off them`;
      yield { key: `${key}.storage`, value: false, fix };
    }
    if (live.servers.includes(name) || live.servers.length === 0) continue;
    if (key === "controlPlane" && metricsDiffer) {
      const fix =
        "but a new control-plane node joins only with the running ones' value; " +
        "change it in one `pulumi up` and the nodes in another";
      yield { key: "k3s.supervisor-metrics", value: next.supervisorMetrics ?? false, fix };
    }
    if (planeK3s && minorOf(next.k3s) > minorOf(planeK3s)) {
      const fix = live.unseen
        ? `but new nodes of ${key} may join ahead of the control plane, which was last seen on ${planeK3s}; ` +
          "bring the cluster back first, then add them"
        : `but new nodes of ${key} would join ahead of the control plane's ${planeK3s}; upgrade first, then add them`;
      yield { key: "release.k3s", value: next.k3s, fix };
    }
  }
}

function* dataViolations(next: Invariants, { longhorn, claims = {}, builtInUnused }: Facts): Iterable<Problem> {
  if (longhorn && isOlder(next.longhorn, longhorn)) {
    yield { key: "release.longhorn", value: next.longhorn, fix: `but Longhorn cannot go back; use ${longhorn}` };
  }
  for (const [name, { gib: was }] of Object.entries(claims)) {
    const gib = next.volumesGib[name];
    if (gib !== undefined && gib < was) {
      yield { key: `storage.volumes.${name}`, value: `${gib}Gi`, fix: `but volumes only grow; use ${was}Gi or more` };
    } else if (gib === undefined && !next.discardBuiltInStore && !builtInUnused) {
      const fix =
        "but the built-in store and the skill packages in it would be deleted; copy them, then set it to true";
      yield { key: "objectStorage.discardBuiltIn", value: false, fix };
    }
  }
}

function* violations(old: Invariants, next: Invariants, live: Facts): Iterable<Problem> {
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
  yield* dataViolations(next, live);
  // The user's own cluster may have a class of the same name as our driver's.
  if (next.ownCluster === undefined) yield* csiViolations(old, next, live);
  yield* k3sViolations(next, live);
  yield* nodeViolations(old, next, live);
  if (next.risks) yield* riskViolations(next.risks, live);
}

/** What a stack has if the run that wrote this record did all that it meant to. */
function asRecorded({ nodes, k3s, longhorn, volumesGib, csi, risks }: Invariants): Facts {
  const onCsi = (name: string) => csi?.volumes.includes(name) ?? false;
  return {
    servers: Object.keys(nodes),
    planeK3s: k3s,
    holding: Object.keys(nodes).filter((name) => nodes[name]?.storage),
    longhorn,
    claims: Object.fromEntries(Object.entries(volumesGib).map(([name, gib]) => [name, { gib, onCsi: onCsi(name) }])),
    ...(risks && { ran: { app: [risks.images.app], mysql: [risks.images.mysql] }, store: risks.store }),
  };
}

/** @param live left out only by a program of the user's own that does not look at its cluster */
export function findViolations(old: Invariants, next: Invariants, live = asRecorded(old)): Problem[] {
  const problems = [...violations(old, next, live)];
  return [...new Map(problems.map((problem) => [problem.key + problem.fix, problem])).values()];
}

/** The settings that cannot be judged while the cluster does not answer, by their keys in config. */
export function clusterSettings({ longhorn, volumesGib, discardBuiltInStore, csi, risks }: Invariants) {
  return {
    "release.longhorn": longhorn,
    "release.images": risks?.images,
    "storage.volumes": volumesGib,
    "csi.volumes": csi?.volumes,
    objectStorage: { store: risks?.store, discardBuiltInStore },
    "restore.database": risks?.dump,
    confirm: risks?.confirm,
  };
}
