/** Scaling up (core/scaleup). One group grows in each scan. */
import type { V1NodeSelectorRequirement } from "@kubernetes/client-node";
import { z } from "zod";
import { Claim, ConfigMap, Node, Pod, type PodObject } from "../kube/kinds";
import { claimNames } from "../kube/objects";
import { parseYaml } from "../model/user-data";
import { isDaemon, meets, place, podsOn, roomOn, type Room } from "./fit";
import { isWithin, liveRooms, nodeOf, type Scan } from "./scan";
import type { Group } from "./settings";

const BACKOFF_MS = 300_000;
const NEW_POD_MS = 2000;

interface Quota {
  spec: { selector: { matchExpressions: V1NodeSelectorRequirement[] }; limits: { resources: { nodes: number } } };
}

/** Without a node to go by, it takes the whole server to be free, but for a kube-proxy. */
function templateOf(scan: Scan, group: Group): Room {
  const { labels, taints } = group;
  const [model] = scan.cloud.serversOf(group).flatMap((server) => nodeOf(scan, server) ?? []);
  if (model) return { ...roomOn(model, podsOn(scan.kube, model).filter(isDaemon)), taints };
  const { cores = 0, memory = 0 } = scan.cloud.typeOf(group) ?? {};
  return { labels, taints, cpu: cores - 0.1, memory: memory * 2 ** 30 };
}

/** The nodes that it has bought and still waits for. */
function upcoming(scan: Scan): Room[] {
  return scan.settings.groups.flatMap((group) =>
    scan.cloud
      .serversOf(group)
      .filter((server) => !scan.times.has(`deleted ${server.id}`))
      .filter((server) => {
        const node = nodeOf(scan, server);
        const isStarting = node?.spec?.taints?.some(({ key }) => key === "node.kubernetes.io/not-ready");
        return !node || isStarting;
      })
      .map(() => templateOf(scan, group)),
  );
}

export function waitingPods({ kube }: Scan): PodObject[] {
  const hasClaims = (pod: PodObject) =>
    claimNames(pod).every((name) => kube.get(Claim, name, pod.metadata.namespace)?.status?.phase === "Bound");
  return kube
    .list(Pod)
    .filter(
      ({ spec, status }) => !spec?.nodeName && status?.conditions?.some(({ reason }) => reason === "Unschedulable"),
    )
    .filter((pod) => !pod.metadata.deletionTimestamp && !isDaemon(pod) && hasClaims(pod));
}

/** Nodes that are left behind count against the total and the quotas. */
async function headroom(scan: Scan, group: Group): Promise<number> {
  const { kube, cloud, settings, request } = scan;
  if (isWithin(scan, `failed ${group.name}`, BACKOFF_MS)) return 0;
  const nodes = [
    ...kube.list(Node).map(({ metadata }) => metadata.labels ?? {}),
    ...upcoming(scan).map(({ labels }) => labels),
  ];
  const hasQuotas = settings.flag("capacity-quotas-enabled") === "true";
  const listed = hasQuotas ? await request("GET", "/apis/autoscaling.x-k8s.io/v1alpha1/capacityquotas") : { items: [] };
  const underQuotas = (listed as { items: Quota[] }).items.flatMap(({ spec: { selector, limits } }) => {
    const covers = (labels: Room["labels"]) => selector.matchExpressions.every((one) => meets(labels, one));
    return covers(group.labels) ? limits.resources.nodes - nodes.filter(covers).length : [];
  });
  const total = Number(settings.flag("max-nodes-total")) || Infinity;
  return Math.min(group.max - cloud.serversOf(group).length, total - nodes.length, ...underQuotas);
}

function byPriority({ kube, settings }: Scan): Group[] {
  const map = kube.get(ConfigMap, "cluster-autoscaler-priority-expander", settings.flag("namespace"));
  const text = settings.flag("expander").startsWith("priority") ? (map?.data?.priorities ?? "") : "";
  const ranks = Object.entries(parseYaml(z.record(z.string(), z.array(z.string())), text, "the priorities"));
  const rankOf = ({ name }: Group) =>
    Math.max(0, ...ranks.flatMap(([rank, patterns]) => (patterns.some((one) => name.match(one)) ? Number(rank) : [])));
  // Among equals, the real one takes the group that wastes least.
  return settings.groups.toSorted((a, b) => rankOf(b) - rankOf(a));
}

function nodesFor(pods: PodObject[], template: Room): number {
  const rooms: Room[] = [];
  for (const pod of pods) {
    const fresh = { ...template };
    if (!place(pod, rooms) && place(pod, [fresh])) rooms.push(fresh);
  }
  return rooms.length;
}

/** @returns whether a group has grown */
export async function grow(scan: Scan): Promise<boolean> {
  const { cloud, settings, times } = scan;
  const rooms = [...liveRooms(scan), ...upcoming(scan)];
  const unplaced = waitingPods(scan).filter((pod) => !place(pod, rooms));
  // While all are new, more may be coming (allPodsAreNew in core/static_autoscaler.go).
  const isNew = ({ metadata }: PodObject) =>
    Date.now() - new Date(metadata.creationTimestamp ?? 0).getTime() < NEW_POD_MS;
  const homeless = unplaced.every(isNew) ? [] : unplaced;
  const keepsMinimum = settings.flag("enforce-node-group-min-size") === "true";
  for (const group of byPriority(scan)) {
    const lacking = keepsMinimum ? group.min - cloud.serversOf(group).length : 0;
    const wanted = Math.max(lacking, nodesFor(homeless, templateOf(scan, group)));
    const count = wanted > 0 ? Math.min(wanted, await headroom(scan, group)) : 0;
    if (count <= 0) continue;
    const hasGrown = await cloud.buy(group, count);
    times.set(hasGrown ? "grown" : `failed ${group.name}`, Date.now());
    return hasGrown;
  }
  return false;
}
