import { parse } from "yaml";
import { z } from "zod";
import { each } from "../kube/controllers";
import { Node, type NodeObject } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import {
  finalizer,
  LonghornNode,
  namespace,
  readyPods,
  released,
  Replica,
  type Disk,
  type LonghornNodeObject,
} from "../kube/longhorn";
import { holds, isReady, truth, withConditions, type Condition } from "../kube/objects";
import { diskBytes } from "../kubelet/registration";
import type { ClusterContext, Host } from "../model/context";
import type { Slot } from "./placement";
import { setting } from "./settings";

function replicasOn(objects: Objects, diskID: string): Record<string, number> {
  const replicas = objects.list(Replica).filter(({ spec }) => spec.diskID === diskID);
  return Object.fromEntries(replicas.map(({ metadata, spec }) => [metadata.name, Number(spec.volumeSize)]));
}

const sum = (sizes: Record<string, number>) => Object.values(sizes).reduce((total, size) => total + size, 0);

function roomOn(
  objects: Objects,
  disk: Disk,
  { diskUUID, storageMaximum }: { diskUUID: string; storageMaximum: number },
) {
  const factor = Number(setting(objects, "storage-over-provisioning-percentage")) / 100;
  return (storageMaximum - (disk.storageReserved ?? 0)) * factor - sum(replicasOn(objects, diskUUID));
}

/** Every disk, with whether it takes new replicas and whether it is to be emptied. */
export function disksOf(objects: Objects): (Slot & { open: boolean; evicting: boolean; tags: string[] })[] {
  return objects.list(LonghornNode).flatMap(({ metadata, spec, status }) =>
    Object.entries(spec.disks ?? {}).flatMap(([name, disk]) => {
      const state = status?.diskStatus?.[name];
      if (!state) return [];
      const allowed = spec.allowScheduling === true && disk.allowScheduling === true;
      const usable = holds(status.conditions, "Schedulable") && holds(state.conditions, "Schedulable");
      return {
        node: metadata.name,
        diskID: state.diskUUID,
        tags: spec.tags ?? [],
        room: roomOn(objects, disk, state),
        open: allowed && usable && isReady(objects.get(Node, metadata.name)),
        // Longhorn takes an eviction request only from a node or disk that is closed to new replicas.
        evicting: !allowed && (spec.evictionRequested === true || disk.evictionRequested === true),
      };
    }),
  );
}

/** The size of the filesystem under the data path, which follows its volume only when the host grows it. */
const dataBytes = (host: Host) => (host.setup.volumeGib ? host.setup.volumeGib * 2 ** 30 : diskBytes(host));

const disksConfig = z.array(
  z.object({ path: z.string(), allowScheduling: z.boolean().default(false), storageReserved: z.number().default(0) }),
);

function configuredDisks({ metadata }: NodeObject, host: Host, byDefault: number): Record<string, Disk> | undefined {
  const text = metadata.annotations?.["node.longhorn.io/default-disks-config"];
  // One filesystem is simulated on each host.
  const [disk] = disksConfig.safeParse(parse(text ?? "")).data ?? [];
  if (!disk) return undefined;
  // Zero counts as not given (longhorn-manager, CreateDisksFromAnnotation in types/types.go).
  const storageReserved = disk.storageReserved || byDefault;
  return { [`default-disk-${host.diskId.slice(0, 8)}`]: { ...disk, storageReserved, evictionRequested: false } };
}

function defaultDisk(objects: Objects, node: NodeObject, host: Host): Record<string, Disk> | undefined {
  const label = node.metadata.labels?.["node.longhorn.io/create-default-disk"];
  const byLabel = setting(objects, "create-default-disk-labeled-nodes") === "true";
  const share = Number(setting(objects, "storage-reserved-percentage-for-default-disk")) / 100;
  const storageReserved = Math.floor(dataBytes(host) * share);
  if (byLabel && label !== "true") return label === "config" ? configuredDisks(node, host, storageReserved) : undefined;
  const disk = {
    path: setting(objects, "default-data-path"),
    diskType: "filesystem",
    allowScheduling: true,
    evictionRequested: false,
    storageReserved,
  };
  return { [`default-disk-${host.diskId.slice(0, 8)}`]: disk };
}

const condition = (type: string, reason: string): Condition => ({ type, status: truth(reason === ""), reason });

function notReadyReason(node: NodeObject | undefined, hasManager: boolean): string {
  if (!node) return "KubernetesNodeGone";
  if (!isReady(node)) return "KubernetesNodeNotReady";
  return hasManager ? "" : "ManagerPodMissing";
}

function diskStatusOf(
  { kube, hosts }: ClusterContext,
  { metadata, spec, status }: LonghornNodeObject,
  nodeIsReady: boolean,
) {
  const host = hosts.get(metadata.name);
  const entries = Object.entries(spec.disks ?? {}).flatMap(([name, disk]) => {
    const known = status?.diskStatus?.[name];
    const found = host && { diskUUID: host.diskId, storageMaximum: dataBytes(host) };
    const state = known && known.diskUUID !== found?.diskUUID ? known : found;
    if (!state) return [];
    const scheduled = replicasOn(kube, state.diskUUID);
    const forgotten = Object.fromEntries(Object.keys(known?.scheduledReplica ?? {}).map((replica) => [replica, null]));
    const isMounted = state.diskUUID === host?.diskId && (!host.setup.volumeGib || host.attachedGib !== undefined);
    const problem = !nodeIsReady ? "NodeNotReady" : isMounted ? "" : "DiskFilesystemChanged";
    const pressure = roomOn(kube, disk, state) < 0 ? "DiskPressure" : "";
    const conditions = [condition("Ready", problem), condition("Schedulable", problem || pressure)];
    const diskStatus = {
      diskName: name,
      diskPath: disk.path,
      diskType: "filesystem",
      diskUUID: state.diskUUID,
      storageMaximum: state.storageMaximum,
      storageAvailable: state.storageMaximum,
      storageScheduled: sum(scheduled),
      scheduledReplica: { ...forgotten, ...scheduled },
      conditions: withConditions(known?.conditions, conditions),
    };
    return [[name, diskStatus] as const];
  });
  return Object.fromEntries(entries);
}

/** Keeps a Longhorn Node for every node that has run a manager. */
export async function reconcileNodes(context: ClusterContext): Promise<void> {
  const { kube, hosts } = context;
  const managed = new Set(readyPods(kube, "longhorn-manager").map((pod) => pod.spec?.nodeName ?? ""));
  await each(managed, async (name) => {
    if (!kube.get(Node, name)) return;
    await kube.ensure(LonghornNode, {
      metadata: { name, namespace, finalizers: [finalizer] },
      spec: { name, allowScheduling: true, evictionRequested: false, disks: {} },
    });
  });

  await each(kube.list(LonghornNode), async (own) => {
    const { name, deletionTimestamp } = own.metadata;
    const [node, host] = [kube.get(Node, name), hosts.get(name)];
    const reason = notReadyReason(node, managed.has(name));

    const isEmpty = !kube.list(Replica).some(({ spec }) => spec.nodeID === name);
    if (["KubernetesNodeGone", "ManagerPodMissing"].includes(reason) && !own.spec.allowScheduling && isEmpty) {
      if (deletionTimestamp) return kube.patch(LonghornNode, own, released(own));
      if (!node) return kube.remove(LonghornNode, own);
    }

    if (node && host && reason === "" && Object.keys(own.spec.disks ?? {}).length === 0) {
      await kube.patch(LonghornNode, own, { spec: { disks: defaultDisk(kube, node, host) } });
    }
    // Only a node with no tags gets them (longhorn-manager, syncDefaultNodeTags in controller/kubernetes_node_controller.go).
    const tags = node?.metadata.annotations?.["node.longhorn.io/default-node-tags"];
    if (tags && !own.spec.tags?.length) await kube.patch(LonghornNode, own, { spec: { tags: parse(tags) as unknown } });
    const cordoned = node?.spec?.unschedulable ? "KubernetesNodeCordoned" : "";
    return kube.setStatus(LonghornNode, own, {
      conditions: withConditions(own.status?.conditions, [
        condition("Ready", reason),
        condition("Schedulable", cordoned),
      ]),
      diskStatus: diskStatusOf(context, kube.get(LonghornNode, name, namespace) ?? own, reason === ""),
    });
  });
}
