/** Scaling down (core/scaledown, simulator/drainability), and the end of servers that never register. */
import { setTimeout as sleep } from "node:timers/promises";
import type { V1Taint } from "@kubernetes/client-node";
import type { Server } from "../../hetzner";
import { pathOf } from "../kube/http";
import { Deployment, DisruptionBudget, Node, Pod, type NodeObject, type PodObject } from "../kube/kinds";
import { DOOMED, isDoomed, isReady, ownerOf, quantity } from "../kube/objects";
import { isDaemon, place, podsOn, requested, RESOURCES } from "./fit";
import { isWithin, liveRooms, nodeOf, type Scan } from "./scan";

const UNREADY_MS = 1_200_000;
const AFTER_TAINT_MS = 5000;
const THRESHOLD = 0.5;
const CANDIDATE = { key: "DeletionCandidateOfClusterAutoscaler", effect: "PreferNoSchedule" };

/** The rules in the real one's order, of which the first that applies decides. */
function holdsNode({ kube, settings }: Scan, pod: PodObject): boolean {
  const { namespace, labels = {}, annotations } = pod.metadata;
  const { kind = "", name = "" } = ownerOf(pod) ?? {};
  const deployment = kind === "ReplicaSet" ? kube.get(Deployment, name.replace(/-[^-]+$/, ""), namespace) : undefined;
  if ((deployment?.spec?.replicas ?? Infinity) < Number(settings.flag("min-replica-count"))) return true;
  const isSafe = annotations?.["cluster-autoscaler.kubernetes.io/safe-to-evict"];
  const hasNoBudget = kube
    .list(DisruptionBudget)
    .filter(({ metadata, status }) => metadata.namespace === namespace && !status?.disruptionsAllowed)
    .some(({ spec }) =>
      Object.entries(spec?.selector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value),
    );
  if (isSafe === "true") return hasNoBudget;
  return (
    !["ReplicaSet", "StatefulSet", "Job"].includes(kind) ||
    namespace === "kube-system" ||
    isSafe === "false" ||
    pod.spec?.volumes?.some(({ hostPath, emptyDir }) => hostPath ?? (emptyDir && emptyDir.medium !== "Memory")) ===
      true ||
    hasNoBudget
  );
}

const podsToMove = ({ kube }: Scan, node: NodeObject): PodObject[] =>
  podsOn(kube, node).filter((pod) => !isDaemon(pod) && !pod.metadata.deletionTimestamp);

export function isUnneeded(scan: Scan, node: NodeObject): boolean {
  const { kube, settings, times } = scan;
  const { name, annotations } = node.metadata;
  if (annotations?.["cluster-autoscaler.kubernetes.io/scale-down-disabled"] === "true") return false;
  if (isWithin(scan, `unremovable ${name}`, settings.ms("unremovable-node-recheck-timeout"))) return false;
  const ignored = settings.flag("ignore-daemonsets-utilization") === "true" ? podsOn(kube, node).filter(isDaemon) : [];
  const counted = podsOn(kube, node).filter((pod) => !ignored.includes(pod));
  const room = (resource: string) => quantity(node.status?.allocatable?.[resource]) - requested(ignored, resource);
  if (RESOURCES.some((resource) => requested(counted, resource) > THRESHOLD * room(resource))) return false;
  const elsewhere = liveRooms(scan, node);
  if (podsToMove(scan, node).every((pod) => !holdsNode(scan, pod) && place(pod, elsewhere))) return true;
  times.set(`unremovable ${name}`, Date.now());
  return false;
}

async function setTaint({ request }: Scan, { metadata }: NodeObject, taint: V1Taint, isOn: boolean, more = {}) {
  const node = (await request("GET", pathOf(Node, metadata))) as { spec?: { taints?: V1Taint[] } };
  const others = node.spec?.taints?.filter(({ key }) => key !== taint.key) ?? [];
  const taints = isOn ? [...others, { ...taint, value: String(Math.floor(Date.now() / 1000)) }] : others;
  await request("PUT", pathOf(Node, metadata), { ...node, spec: { ...node.spec, taints, ...more } });
}

const setDoomed = (scan: Scan, node: NodeObject, isOn: boolean): Promise<void> =>
  setTaint(scan, node, { key: DOOMED, effect: "NoSchedule" }, isOn, { unschedulable: isOn });

/** While a node is unneeded, new pods are asked to go elsewhere (core/scaledown/actuation/softtaint.go). */
async function markCandidate(scan: Scan, server: Server): Promise<void> {
  const node = nodeOf(scan, server);
  if (!node || isDoomed(node)) return;
  const isOn = scan.times.has(`unneeded ${server.id}`);
  if (isOn !== (node.spec?.taints ?? []).some(({ key }) => key === CANDIDATE.key))
    await setTaint(scan, node, CANDIDATE, isOn);
}

async function remove(scan: Scan, server: Server, node?: NodeObject): Promise<void> {
  if (node) {
    await setDoomed(scan, node, true);
    await sleep(AFTER_TAINT_MS, undefined, { ref: false });
    // A pod may have arrived since the scan.
    if (podsToMove(scan, node).some((pod) => holdsNode(scan, pod))) return setDoomed(scan, node, false);
    for (const { metadata } of podsToMove(scan, node)) {
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: metadata.name } };
      await scan.request("POST", `${pathOf(Pod, metadata)}/eviction`, eviction);
    }
    while (podsToMove(scan, node).length > 0) await sleep(200, undefined, { ref: false });
  }
  scan.times.set(`deleted ${server.id}`, Date.now());
  await scan.cloud.remove(server);
}

/** Whether a server has been without a use for long enough. One with no Node of its id has none, whatever runs on it. */
function isDue(scan: Scan, server: Server): boolean {
  const { settings, times } = scan;
  const node = nodeOf(scan, server);
  const since = `${node ? "unneeded" : "unregistered"} ${server.id}`;
  if (node && !isUnneeded(scan, node)) {
    times.delete(since);
    return false;
  }
  if (!times.has(since)) times.set(since, Date.now());
  if (!node) return !isWithin(scan, since, settings.ms("max-node-provision-time"));
  const patience = isReady(node) ? settings.ms("scale-down-unneeded-time") : UNREADY_MS;
  return !isWithin(scan, since, patience) && !isWithin(scan, "grown", settings.ms("scale-down-delay-after-add"));
}

export async function shrink(scan: Scan): Promise<void> {
  const due = scan.settings.groups.flatMap((group) => {
    const servers = scan.cloud.serversOf(group).filter(({ id }) => !scan.times.has(`deleted ${id}`));
    return servers.filter((server) => isDue(scan, server)).slice(0, Math.max(0, servers.length - group.min));
  });
  const staying = scan.settings.groups
    .flatMap((group) => scan.cloud.serversOf(group))
    .filter((one) => !due.includes(one));
  for (const server of staying) await markCandidate(scan, server);
  const found = due.map((server) => ({ server, node: nodeOf(scan, server) }));
  // Empty nodes go together, and others one at a time.
  const drained = found.filter(({ node }) => node && podsToMove(scan, node).length > 0).slice(1);
  await Promise.all(
    found.filter((one) => !drained.includes(one)).map(({ server, node }) => remove(scan, server, node)),
  );
}
