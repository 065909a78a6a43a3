/** How full nodes and claims are. Each node's kubelet measures that, and serves it as its summary. */
import type { V1Node, V1Pod } from "@kubernetes/client-node";
import { z } from "zod";
import { describeError } from "../../operations/base/wait";
import type { Kube } from "../../operations/kubernetes/client";
import { apiServerOf, plainGet } from "../../operations/kubernetes/plain-get";
import { requestsOf } from "../../plan/capacity/live";
import { sum } from "../../plan/capacity/packing";
import { quantity } from "../../plan/fleet/reservations";
import { hasEnded, isReady, nameOf } from "../../plan/kubernetes/objects";
import type { LonghornObject } from "../../plan/live/longhorn";
import type { NodeUsage, Use } from "./observation";

const REQUEST_SECONDS = 10;

const fileSystem = z.object({
  usedBytes: z.number().optional(),
  availableBytes: z.number().optional(),
});
const claim = fileSystem.extend({ pvcRef: z.object({ namespace: z.string(), name: z.string() }).optional() });

/** A kubelet leaves out each figure that it has not measured yet. */
export const kubeletSummary = z.object({
  node: z.object({
    cpu: z.object({ usageNanoCores: z.number().optional() }).optional(),
    memory: z.object({ workingSetBytes: z.number().optional() }).optional(),
    fs: fileSystem.optional(),
  }),
  pods: z.array(z.object({ volume: z.array(claim).optional() })).nullish(),
});
type Summary = z.output<typeof kubeletSummary>;

/** @returns the summary, or why there is none */
export async function readSummary({ config }: Kube, node: V1Node): Promise<Summary | string> {
  if (!isReady(node)) return "it is not Ready";
  try {
    const path = `/api/v1/nodes/${nameOf(node)}/proxy/stats/summary`;
    const { status, body } = await plainGet(await apiServerOf(config), path, REQUEST_SECONDS);
    return status === 200 ? kubeletSummary.parse(JSON.parse(body)) : `HTTP ${status}`;
  } catch (error) {
    return describeError(error);
  }
}

/** As `df` counts, without the blocks that only root may use. */
function useOf({ usedBytes: used, availableBytes: free }: z.output<typeof fileSystem> = {}): Use | undefined {
  return used === undefined || free === undefined ? undefined : { used, total: used + free };
}

/** By namespace/name. Only a claim that a pod has mounted is measured. */
export function claimUse(summaries: (Summary | string)[]): Map<string, Use> {
  const volumes = summaries
    .flatMap((summary) => (typeof summary === "string" ? [] : (summary.pods ?? [])))
    .flatMap(({ volume = [] }) => volume);
  return new Map(
    volumes.flatMap(({ pvcRef, ...figures }) => {
      const use = useOf(figures);
      return pvcRef && use ? [[`${pvcRef.namespace}/${pvcRef.name}`, use] as const] : [];
    }),
  );
}

export const shareOf = ({ used, total }: Use): number => (total > 0 ? used / total : 0);

export function nodeUsage(
  node: V1Node,
  summary: Summary | string,
  pods: V1Pod[],
  storage?: LonghornObject<"nodes">,
): NodeUsage {
  const { cpu, memory, fs } = typeof summary === "string" ? {} : summary.node;
  const disks = Object.values(storage?.status?.diskStatus ?? {})
    .filter(({ storageMaximum }) => storageMaximum > 0)
    .map(({ storageMaximum: total, storageAvailable }) => ({ used: total - storageAvailable, total }));
  const [disk] = [useOf(fs) ?? [], disks].flat().sort((a, b) => shareOf(b) - shareOf(a));
  const { capacity, allocatable } = node.status ?? {};
  if (cpu?.usageNanoCores !== undefined && memory?.workingSetBytes !== undefined) {
    return {
      cpu: { used: cpu.usageNanoCores / 1e9, total: quantity(capacity?.cpu ?? "0") },
      memory: { used: memory.workingSetBytes, total: quantity(capacity?.memory ?? "0") },
      disk,
    };
  }
  const requests = pods.filter((pod) => pod.spec?.nodeName === nameOf(node) && !hasEnded(pod)).map(requestsOf);
  return {
    cpu: { used: sum(requests.map(({ cpuMilli }) => cpuMilli)) / 1000, total: quantity(allocatable?.cpu ?? "0") },
    memory: {
      used: sum(requests.map(({ memoryMib }) => memoryMib)) * 2 ** 20,
      total: quantity(allocatable?.memory ?? "0"),
    },
    disk,
    unmeasured: typeof summary === "string" ? summary : "it has only just started",
  };
}
