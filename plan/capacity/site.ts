/** A planned fleet, reduced to what decides how many agents it holds. */
import type { Config } from "../../config/schema";
import { AGENTS, allPools, poolsFor, poolsForAgents, RUNS_AGENTS } from "../../config/schema/pools";
import { dnsReplicas } from "../fleet/cluster-dns";
import type { NodePlan } from "../fleet/nodes";
import type { Catalog } from "../fleet/project";
import { RUNTIMES } from "../names/clawmanager";
import type { Footprint } from "../services/add-on";
import { deployed, planStorage, planWorkloads, type WorkloadPlan } from "../services/workloads";
import { addOnVolumes, longhornClaims } from "./disks";
import type { Host, Pods, PodSize } from "./packing";
import { diskOn, K3S_POD, spaceOn, typed } from "./room";

export interface Machine extends Host {
  diskGib: number;
  /** Whether it is in an agent pool, and so holds none of the platform's replicas. */
  isSetAside: boolean;
}

export interface Site {
  nodes: Machine[];
  platform: Pods[];
  /** What an update adds for a while. */
  surge: Pods[];
  runtimes: PodSize[];
  instancesPerRuntime: number;
  desktop: PodSize & { diskGib: number };
  replicas: number;
  /** The platform's volumes on Longhorn. */
  volumesGib: number[];
  /** How many Lite instances the shared volume is counted to hold. */
  workspaces: number;
}

/** Three of each of the CSI driver's four controllers, its deployer, two of the UI, and the shared volume's server. */
const LONGHORN_PODS = { cpuMilli: 0, memoryMib: 0, count: 16 };

const sizeOf = ({ cpuMilli, memoryMib, pools }: WorkloadPlan): PodSize => ({ cpuMilli, memoryMib, pools });

/** @param nodes all that the fleet may have. One that is cordoned or drained counts too: it is the one that is lost. */
export function siteOf(config: Config, nodes: NodePlan[], addOns: Footprint[], catalog: Catalog): Site {
  const { desktop, liteWorkspace } = config.capacity;
  const pools = allPools(config);
  const open = poolsFor(pools, undefined).map(({ name }) => name);
  const workloads = planWorkloads(config);
  const ours = deployed(config, workloads).filter(([name]) => !RUNS_AGENTS.includes(name));
  const added = addOns.flatMap((addOn) => addOn.workloads).filter(({ kind }) => kind !== "DaemonSet");
  return {
    nodes: typed(nodes, catalog).map(({ node, type }) => ({
      pool: node.pool,
      ...spaceOn(config, node, type, addOns),
      diskGib: diskOn(node, type),
      isSetAside: AGENTS.key in node.labels,
    })),
    platform: [
      ...ours.map(([, workload]) => ({ ...sizeOf(workload), count: workload.replicas })),
      ...added.map(({ requests, replicas = 1 }) => ({ ...requests, pools: open, count: replicas })),
      {
        ...K3S_POD,
        pools: open,
        count: dnsReplicas(nodes.filter(({ pool }) => !config.nodePools[pool]?.autoscale)) + 1,
      },
      { ...LONGHORN_PODS, pools: open },
    ],
    surge: [workloads.app, workloads.openclaw].map((workload) => ({ ...sizeOf(workload), count: 1 })),
    runtimes: RUNTIMES.map((name) => sizeOf(workloads[name])),
    instancesPerRuntime: config.app.instancesPerRuntime,
    desktop: {
      cpuMilli: desktop.cpu,
      memoryMib: desktop.memory,
      diskGib: desktop.disk,
      pools: poolsForAgents(pools).map(({ name }) => name),
    },
    replicas: planStorage(config).replicas,
    volumesGib: [...longhornClaims(config).map(([, gib]) => gib), ...addOnVolumes(addOns)],
    workspaces: Math.floor((config.storage.volumes.workspaces * 1024) / liteWorkspace),
  };
}
