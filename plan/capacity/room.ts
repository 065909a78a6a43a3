/** What a planned node has left for workloads and for replicas. */
import type { Config } from "../../config/schema";
import type { NodePlan } from "../fleet/nodes";
import { findType, type Catalog, type ServerType } from "../fleet/project";
import { flagsOf, keptBack, type Room } from "../fleet/reservations";
import type { Footprint } from "../services/add-on";

/**
 * Longhorn has four pods on each node. Only the instance manager asks for anything, a share of the allocatable CPU, but
 * they use memory too.
 */
export const LONGHORN = { pods: 4, cpuShare: 0.12, memoryMib: 512 };
/** CoreDNS or metrics-server, as k3s deploys them. */
export const K3S_POD: Room = { cpuMilli: 100, memoryMib: 70 };
/** The kernel and firmware take a little of the advertised memory. */
const MIB_PER_GB = 1024 * 0.95;
/** Longhorn leaves 30 % of a root disk to the system. */
const VOLUME_GIB_PER_DISK_GB = (1e9 / 2 ** 30) * 0.7;
/** Nothing is reserved on a Hetzner Volume, but ext4 takes a little. */
const USABLE_SHARE_OF_VOLUME = 0.97;
const KUBELET_MAX_PODS = 110;

export interface Space extends Room {
  pods: number;
}

export function typed(nodes: NodePlan[], catalog: Catalog): { node: NodePlan; type: ServerType }[] {
  return nodes.flatMap((node) => {
    const type = findType(catalog, node.serverType);
    return type ? [{ node, type }] : [];
  });
}

function podLimit(config: Config, { cores }: ServerType): number {
  const flag = (wanted: string) =>
    Number(flagsOf(config, "kubelet-arg").findLast(({ name }) => name === wanted)?.value);
  return Math.min(flag("max-pods") || KUBELET_MAX_PODS, flag("pods-per-core") * cores || Infinity);
}

/** What the kubelet offers, less the pods that run on every node. */
export function spaceOn(config: Config, node: NodePlan, type: ServerType, addOns: Footprint[]): Space {
  const memoryMib = Math.floor(type.memoryGb * MIB_PER_GB);
  const kept = keptBack(config, node.role, memoryMib);
  const daemons = addOns.flatMap(({ workloads }) => workloads).filter(({ kind }) => kind === "DaemonSet");
  const taken = (resource: keyof Room) => daemons.reduce((sum, { requests }) => sum + requests[resource], 0);
  const allocatable = type.cores * 1000 - kept.cpuMilli;
  return {
    cpuMilli: allocatable - Math.round(allocatable * LONGHORN.cpuShare) - taken("cpuMilli"),
    memoryMib: memoryMib - kept.memoryMib - LONGHORN.memoryMib - taken("memoryMib"),
    pods: podLimit(config, type) - LONGHORN.pods - daemons.length,
  };
}

/** How much Longhorn may promise to replicas, in GiB. */
export function diskOn({ storage, volumeGib }: NodePlan, { diskGb }: ServerType): number {
  if (!storage) return 0;
  return Math.floor(volumeGib ? volumeGib * USABLE_SHARE_OF_VOLUME : diskGb * VOLUME_GIB_PER_DISK_GB);
}
