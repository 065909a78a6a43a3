/** How an add-on describes itself to the plan's checks, the commands and the policy pack. */
import type { Config } from "../../config/schema";
import type { Problem } from "../../config/values/problems";
import type { FleetPlan } from "../fleet";
import type { CostItem } from "../fleet/cost";
import type { Catalog } from "../fleet/project";
import type { Room } from "../fleet/reservations";
import type { PodsOf, ServicesPlan } from ".";

export interface AddOnWorkload {
  /** A DaemonSet runs on every node, and a Deployment on one. */
  kind: "Deployment" | "DaemonSet";
  name: string;
  /** The config keys of the images that its containers run. */
  imageKeys: string[];
  /** The sum over one pod's containers. */
  requests: Room;
  /** How many pods a Deployment has. @default 1 */
  replicas?: number;
}

export interface AddOnSpec {
  /** The config key that switches it on or off. */
  key: string;
  /** Where its workloads run, if it has any. */
  namespace?: string;
  isOn(config: Config): boolean;
  /** Its images by their config keys, such as `release.images.kured`. */
  images?(config: Config): Record<string, string>;
  workloads?(config: Config): AddOnWorkload[];
  /** The sizes of its claims on Longhorn. */
  volumesGib?(config: Config): number[];
  /** What it adds to the monthly bill. */
  cost?(config: Config, catalog: Catalog): Omit<CostItem, "total">[];
  /** Its pods that collect metrics. The edge then serves its own, and it and Longhorn let these pods in. */
  metricsReader?: PodsOf;
  /** Why it cannot work on this fleet. Rules that need only config sit beside its config section. */
  problems?(config: Config, fleet: FleetPlan): Problem[];
}

/** What an add-on that is on takes up in a cluster, as plain data. The stack output `addOns` lists these. */
export interface Footprint {
  key: string;
  namespace?: string;
  images: Record<string, string>;
  workloads: AddOnWorkload[];
  volumesGib?: number[];
}

export const switchedOn = <Spec extends AddOnSpec>(addOns: Spec[], config: Config): Spec[] =>
  addOns.filter((addOn) => addOn.isOn(config));

export function footprintsOf(addOns: AddOnSpec[], config: Config): Footprint[] {
  return switchedOn(addOns, config).map((addOn) => ({
    key: addOn.key,
    namespace: addOn.namespace,
    images: addOn.images?.(config) ?? {},
    workloads: addOn.workloads?.(config) ?? [],
    ...(addOn.volumesGib && { volumesGib: addOn.volumesGib(config) }),
  }));
}

/** The services, opened to the add-ons that are on and collect metrics. */
export function withMetricsReaders(services: ServicesPlan, addOns: AddOnSpec[], config: Config): ServicesPlan {
  const metricsReaders = switchedOn(addOns, config).flatMap(({ metricsReader }) => metricsReader ?? []);
  const { edge, longhorn } = services;
  return { ...services, edge: { ...edge, metricsReaders }, longhorn: { ...longhorn, metricsReaders } };
}
