/** The CSI driver's settings, and the fleets on which it cannot work. */
import type { Config } from "../../../config/schema";
import type { CsiImages, CsiVolume } from "../../../config/schema/csi";
import { allPools } from "../../../config/schema/pools";
import type { Problem } from "../../../config/values/problems";
import type { Taint } from "../../../config/values/scheduling";
import type { FleetPlan } from "../../../plan/fleet";
import { locationOf, nodesFor, volumesOf } from "../../../plan/services/csi";

export interface CsiPlan {
  /** The fleet's name, with which every volume is labelled. */
  fleet: string;
  /** A volume attaches only to servers in its own location. */
  location: string;
  volumes: CsiVolume[];
  images: CsiImages;
  /** The control plane's taints. The controller holds the token, and so keeps away from the agents if it can. */
  tolerates: Taint[];
  /** The range that holds the Kubernetes API servers. */
  apiServerCidr: string;
  timeoutSeconds: number;
}

export function planCsi(config: Config, fleet: FleetPlan): CsiPlan | undefined {
  if (!config.csi) return undefined;
  return {
    fleet: fleet.name,
    location: locationOf(config, fleet),
    volumes: volumesOf(config),
    images: config.csi.images,
    tolerates: allPools(config)[0]?.taints ?? [],
    apiServerCidr: fleet.network.nodesSubnet,
    timeoutSeconds: config.timeouts.joinSeconds,
  };
}

export function csiProblems(config: Config, fleet: FleetPlan): Problem[] {
  if (!config.csi) return [];
  const location = locationOf(config, fleet);
  const places = [...new Set(fleet.nodes.map((node) => node.location))];
  if (!places.includes(location)) {
    const fix = `but no node is there, and volumes cannot move; add one, or on a new stack use ${places.join(" or ")}`;
    return [{ key: "csi.location", value: location, fix }];
  }
  const stranded = volumesOf(config).filter((name) => {
    const nodes = nodesFor(config, fleet, config.workloads[name].pool);
    // A workload that has no nodes at all is already refused by a config rule.
    return nodes.length > 0 && !nodes.some((node) => node.location === location && !node.actions.drain);
  });
  if (stranded.length === 0) return [];
  const fix =
    `but no undrained node there may run ${stranded.join(", ")}, and a volume attaches only in its location; ` +
    "add a node there, undo a drain, or name another pool under workloads";
  return [{ key: "csi.location", value: location, fix }];
}
