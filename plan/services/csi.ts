/** Where the CSI driver's volumes are, what they cost, and what about them cannot change. */
import type { Config } from "../../config/schema";
import { CSI_RULES, CSI_VOLUMES, VOLUME_GB, type CsiImages, type CsiVolume } from "../../config/schema/csi";
import { allPools, poolsFor } from "../../config/schema/pools";
import type { Problem } from "../../config/values/problems";
import type { Taint } from "../../config/values/scheduling";
import type { FleetPlan } from "../fleet";
import { withItems, type MonthlyCost } from "../fleet/cost";
import type { Catalog } from "../fleet/project";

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

export const isOnCsi = ({ csi }: Pick<Config, "csi">, volume: string): boolean =>
  csi?.volumes.some((name) => name === volume) ?? false;

export const volumesOf = (config: Config): CsiVolume[] => CSI_VOLUMES.filter((name) => isOnCsi(config, name));

/** The nodes of the pools in which a workload may run. */
function nodesFor(config: Config, { nodes }: FleetPlan, pinned: string | undefined) {
  const pools = poolsFor(allPools(config), pinned).map(({ name }) => name);
  return nodes.filter(({ pool }) => pools.includes(pool));
}

/** Drains are left aside, or the default would move with them. */
export function locationOf(config: Config, fleet: FleetPlan): string {
  const pins = volumesOf(config).map((name) => config.workloads[name].pool);
  const [first = [], ...others] = (pins.length > 0 ? pins : [undefined]).map((pinned) =>
    nodesFor(config, fleet, pinned).map(({ location }) => location),
  );
  const common = first.find((location) => others.every((places) => places.includes(location)));
  return config.csi?.location ?? common ?? first[0] ?? fleet.balancers.location;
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
  const problems = CSI_RULES.flatMap((rule) => rule(config));
  const places = [...new Set(fleet.nodes.map((node) => node.location))];
  if (!places.includes(location)) {
    const fix = `but no node is there, and volumes cannot move; add one, or on a new stack use ${places.join(" or ")}`;
    return [...problems, { key: "csi.location", value: location, fix }];
  }
  const stranded = volumesOf(config).filter((name) => {
    const nodes = nodesFor(config, fleet, config.workloads[name].pool);
    // A workload that has no nodes at all breaks another rule.
    return nodes.length > 0 && !nodes.some((node) => node.location === location && !node.actions.drain);
  });
  if (stranded.length === 0) return problems;
  const fix =
    `but no undrained node there may run ${stranded.join(", ")}, and a volume attaches only in its location; ` +
    "add a node there, undo a drain, or name another pool under workloads";
  return [...problems, { key: "csi.location", value: location, fix }];
}

export function withCsiVolumes(cost: MonthlyCost, config: Config, catalog: Catalog): MonthlyCost {
  const items = volumesOf(config).map((name) => ({
    item: `${name}: GB of Hetzner Volume`,
    quantity: Math.max(VOLUME_GB.min, config.storage.volumes[name]),
    unitPrice: catalog.volumePricePerGb,
  }));
  return withItems(cost, items);
}
