/**
 * Finds where the cluster is not as planned. Pulumi keeps a step's old inputs when its update fails, so to the engine
 * undoing the edit is no change, whatever that update had done. These functions make such a step run anyway.
 */
import type { V1Node } from "@kubernetes/client-node";
import { showTaint, type Taint } from "../../config/values/scheduling";
import { unconfirmed, type Risks } from "../checks/risks";
import { groupOf, isHeld } from "../kubernetes/autoscaled";
import { limitEdits, type PoolLimits } from "../kubernetes/leaving-limit";
import { hasSettings, managedTaints, type NodeSettings } from "../kubernetes/node-settings";
import { nameOf } from "../kubernetes/objects";
import { isLeaving } from "../kubernetes/quorum";
import { PODS } from "../names/clawmanager";
import type { LiveCluster } from "./cluster";
import { deploymentOf, holdsReplica, imagesThatRan } from "./facts-of";
import { countSetByUs } from "./longhorn";
import { autoscaledHosts, staleHosts, type WantedHost } from "./stale-hosts";

const nodeOf = ({ nodes }: LiveCluster, name: string) => nodes.find((node) => nameOf(node) === name);

/** A step's `driftAt`: new in each run that finds drift, and otherwise left out, which is no change. */
export const driftAt = (seen: LiveCluster | undefined, differs: (seen: LiveCluster) => boolean): number | undefined =>
  seen && differs(seen) ? Date.now() : undefined;

interface PlannedHosts {
  nodes: { name: string; pool: string }[];
  /** The nodes' host revisions, in the same order. */
  revisions: string[];
  groups?: WantedHost[];
  maxUnavailable?: PoolLimits;
}

export function hostsDiffer(seen: LiveCluster, { nodes, revisions, groups, maxUnavailable }: PlannedHosts): boolean {
  const joined = nodes.flatMap(({ name }, i) => (nodeOf(seen, name) ? { name, revision: revisions[i] } : []));
  const unproven = seen.hostUpdates.flatMap(({ spec }) => spec?.template.spec?.nodeName ?? []);
  return (
    staleHosts([...joined, ...autoscaledHosts(seen.nodes, groups)], seen.nodes, unproven).length > 0 ||
    limitEdits(seen.nodes, nodes, maxUnavailable).length > 0 ||
    seen.nodes.some(isHeld)
  );
}

export function memberDiffers(seen: LiveCluster, name: string, settings: NodeSettings): boolean {
  const node = nodeOf(seen, name);
  return node !== undefined && (isLeaving(node) || !hasSettings(node, settings));
}

/** More than two replicas of CoreDNS are someone's own choice, and do not count as drift. */
export function dnsDiffers({ coreDns }: LiveCluster, replicas: number): boolean {
  const live = coreDns?.spec?.replicas ?? replicas;
  return live <= 2 && live !== replicas;
}

/** The number of replicas that each of these classes gives a new volume. */
export function classCounts(seen: LiveCluster | undefined, names: string[]): number[] {
  const classes = seen?.classes.filter((one) => names.includes(nameOf(one))) ?? [];
  return classes.flatMap(({ parameters }) => Number(parameters?.numberOfReplicas) || []);
}

export function countDiffers(seen: LiveCluster, classes: string[], replicas: number): boolean {
  const counts = [...classCounts(seen, classes), ...seen.volumes.flatMap((volume) => countSetByUs(volume) ?? [])];
  return counts.some((count) => count !== replicas);
}

/**
 * What Longhorn is to tolerate. Its settings change before old nodes leave, and it can neither move data off a node nor
 * detach a volume where it no longer runs, so their taints stay until a run finds those nodes gone.
 */
export function withLeavingTaints(seen: LiveCluster | undefined, planned: Taint[], staying?: string[]): Taint[] {
  if (!seen || !staying) return planned;
  const tolerations = seen.manager?.spec?.template.spec?.tolerations ?? [];
  const isTolerated = ({ key, value, effect }: Taint) =>
    tolerations.some((one) => one.key === key && (one.value ?? "") === value && one.effect === effect);
  // No Member has noted which taints of an autoscaled node are ours.
  const taintsOf = (node: V1Node): Taint[] =>
    groupOf(node) === undefined
      ? managedTaints(node)
      : (node.spec?.taints ?? []).map(({ key, value = "", effect }) => ({ key, value, effect }));
  const needed = seen.nodes
    .filter((node) => !staying.includes(nameOf(node)))
    .flatMap((node) => taintsOf(node).filter((taint) => holdsReplica(seen, node) || isTolerated(taint)))
    .filter(({ effect }) => effect !== "PreferNoSchedule");
  return [...new Map([...planned, ...needed].map((taint) => [showTaint(taint), taint])).values()];
}

/** Whether this image has yet to migrate the database, in which case a dump from an earlier try is out of date. */
export function isYetToMigrate(seen: LiveCluster, image: string): boolean {
  const { app } = imagesThatRan(seen);
  return app.length > 0 && !app.includes(image);
}

/** Whether the app may go back only because a dump is loaded in this run. An app that is stopped has had its load. */
export function reliesOnLoad(seen: LiveCluster | undefined, risks: Risks): boolean {
  if (!seen || deploymentOf(seen, PODS.app)?.spec?.replicas === 0) return false;
  return unconfirmed("app", risks, { servers: [], ran: imagesThatRan(seen) }) !== undefined;
}
