/** Which claims are Hetzner Volumes from the CSI driver, and where those are. */
import type { Config } from "../../config/schema";
import { CSI_VOLUMES, type CsiVolume } from "../../config/schema/csi";
import { allPools, poolsFor } from "../../config/schema/pools";
import type { FleetPlan } from "../fleet";

export const isOnCsi = ({ csi }: Pick<Config, "csi">, volume: string): boolean =>
  csi?.volumes.some((name) => name === volume) ?? false;

export const volumesOf = (config: Config): CsiVolume[] => CSI_VOLUMES.filter((name) => isOnCsi(config, name));

/** The nodes of the pools in which a workload may run. */
export function nodesFor(config: Config, { nodes }: FleetPlan, pinned: string | undefined) {
  const pools = poolsFor(allPools(config), pinned).map(({ name }) => name);
  return nodes.filter(({ pool }) => pools.includes(pool));
}

/** The location of the CSI volumes. The default ignores drains, or draining a node would change it. */
export function locationOf(config: Config, fleet: FleetPlan): string {
  const pins = volumesOf(config).map((name) => config.workloads[name].pool);
  const [first = [], ...others] = (pins.length > 0 ? pins : [undefined]).map((pinned) =>
    nodesFor(config, fleet, pinned).map(({ location }) => location),
  );
  const common = first.find((location) => others.every((places) => places.includes(location)));
  return config.csi?.location ?? common ?? first[0] ?? fleet.balancers.location;
}
