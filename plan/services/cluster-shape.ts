/** What Longhorn, ClawManager and the edge must know of a cluster in order to choose their own defaults. */
import { parseConfig } from "../../config/parse";
import type { Config } from "../../config/schema";
import { AGENTS } from "../../config/schema/pools";
import type { Taint } from "../../config/values/scheduling";
import type { FleetPlan } from "../fleet";
import type { NodePlan } from "../fleet/nodes";
import { networkOfFleet, planServices, type ClusterNetwork, type ServicesPlan } from ".";
import { planWorkloads, taintsOf } from "./workloads";

export interface ClusterShape extends ClusterNetwork {
  /** How many nodes take pods that tolerate nothing. */
  openNodes: number;
  /** How many nodes hold Longhorn's data, and their taints. */
  storageNodes: number;
  storageTaints: Taint[];
  /** The names of a fleet's nodes. A cluster that someone else runs has no such list. */
  fleetNodes?: string[];
}

export function shapeOfFleet({ network, nodes }: FleetPlan): ClusterShape {
  const isForAgents = ({ labels }: NodePlan) => AGENTS.key in labels;
  const storing = nodes.filter(({ storage }) => storage);
  return {
    ...networkOfFleet(network),
    openNodes: nodes.filter(({ taints }) => taints.every(({ effect }) => effect === "PreferNoSchedule")).length,
    storageNodes: storing.filter((node) => !isForAgents(node)).length,
    storageTaints: taintsOf([...storing, ...nodes.filter(isForAgents)]),
    fleetNodes: nodes.map(({ name }) => name),
  };
}

/** The services on a cluster whose pools are not known. With no config, this gives the components' defaults. */
export function servicesFor(
  shape: ClusterShape,
  config: Config = parseConfig({ name: "defaults" }).config,
): ServicesPlan {
  const { openNodes, storageNodes, storageTaints: tolerates } = shape;
  const replicas = config.storage.replicas ?? Math.min(3, storageNodes);
  const storage = { replicas, storageNodes, volumesGib: config.storage.volumes, tolerates };
  // The workloads are sized as on a fleet with that many open nodes.
  const workloads = planWorkloads({ ...config, controlPlane: { ...config.controlPlane, count: openNodes } });
  const services = planServices(config, shape, storage, workloads);
  if (shape.fleetNodes) return services;
  const { longhorn, edge } = services;
  return { ...services, longhorn: { ...longhorn, guest: true }, edge: { ...edge, certManagerVersion: undefined } };
}
