import type { Config } from "../config/schema";
import { refuse, type Problem } from "../config/values/problems";
import { planAccess, type AccessPlan } from "./access";
import { authenticationProblems } from "./boot/authentication";
import type { HostPlan } from "./boot/host-files";
import { k3sFlagProblems } from "./boot/k3s-flags";
import { planBoot, userDataProblems, type BootPlan } from "./boot/user-data";
import { volumeProblems } from "./capacity/disks";
import { capacityProblems } from "./capacity/problems";
import { requestProblems } from "./capacity/requests";
import { siteOf, type Site } from "./capacity/site";
import { recordInvariants, type Invariants } from "./checks/invariants";
import { lonePlaneProblems } from "./checks/risks";
import { planFleet, type FleetPlan } from "./fleet";
import { balancerProblems } from "./fleet/balancer-problems";
import { fullestNodes } from "./fleet/fullest";
import { planCost, withItems, type MonthlyCost } from "./fleet/cost";
import { findType, type HetznerProject, type LiveFleet } from "./fleet/project";
import { privateServerProblems } from "./fleet/private-servers";
import { routeProblems } from "./fleet/routes";
import { serverEditProblems } from "./fleet/server-edits";
import { rollProblems, stockProblems } from "./fleet/stock";
import { networkOfFleet, planServices, type ServicesPlan } from "./services";
import { footprintsOf, switchedOn, withMetricsReaders, type AddOnSpec, type Footprint } from "./services/add-on";
import { placingProblems, planSeparation } from "./services/agents";
import { planStorage, planWorkloads } from "./services/workloads";

/** The arguments of `Cluster` that are plain data. */
export interface ClusterPlan {
  host: HostPlan;
  live: LiveFleet;
  shellImage: string;
  timeouts: Config["timeouts"];
  invariants: Invariants;
  access: AccessPlan;
}

export interface StackPlan extends ServicesPlan {
  kind: "fleet";
  fleet: FleetPlan;
  live: LiveFleet;
  boot: BootPlan;
  cluster: ClusterPlan;
  addOns: Footprint[];
  /** What the output `capacity` is counted from. */
  site: Site;
  invariants: Invariants;
  cost: MonthlyCost;
}

/**
 * Plans everything that the stack will be, or throws a ConfigError that lists why it cannot be.
 * @param ruleProblems what `parseConfig` found
 */
export function planStack(
  config: Config,
  project: HetznerProject,
  addOns: AddOnSpec[],
  ruleProblems: Problem[] = [],
): StackPlan {
  const { catalog } = project;
  const fleet = planFleet(config, project.fleet);
  const { nodes, groups, gateway } = fleet;
  const servers = gateway ? [...nodes, gateway] : nodes;
  const boot = planBoot(config, fleet, project);
  const storage = planStorage(config);
  const workloads = planWorkloads(config);
  const [installed, footprints] = [switchedOn(addOns, config), footprintsOf(addOns, config)];
  const fullest = fullestNodes(config);
  const sized = fullest.every((node) => findType(catalog, node.serverType));
  const site = siteOf(config, fullest, footprints, catalog);
  const unavailable = stockProblems([...servers, ...groups], project);
  // No edit of the fleet's size can be tried on a fleet that is refused anyway.
  const isSound = sized && ruleProblems.length + unavailable.length === 0;
  const problems = [
    ...unavailable,
    ...rollProblems(config, servers, nodes, project),
    ...serverEditProblems(fleet, project.fleet),
    ...lonePlaneProblems(config, project.fleet),
    ...routeProblems(config, fleet.network, project.fleet),
    ...privateServerProblems(config, fleet.network),
    ...balancerProblems(config, fleet, project.fleet),
    ...(sized ? requestProblems(config, fullest, workloads, footprints, catalog) : []),
    ...(sized ? volumeProblems(config, nodes, storage, footprints, catalog) : []),
    ...(isSound ? capacityProblems(config, site, project, footprints) : []),
    ...k3sFlagProblems(config, fleet, catalog),
    ...authenticationProblems(config),
    ...placingProblems(config),
    ...userDataProblems(boot),
    ...installed.flatMap((addOn) => addOn.problems?.(config, fleet) ?? []),
  ];
  refuse([...ruleProblems, ...problems.filter(({ key }) => !ruleProblems.some((rule) => rule.key === key))]);
  const invariants = recordInvariants(config, fleet);
  const { timeouts, release } = config;
  const services = planServices(config, networkOfFleet(fleet.network), storage, workloads);
  return {
    kind: "fleet",
    fleet,
    live: project.fleet,
    boot,
    cluster: {
      host: boot.host,
      live: project.fleet,
      shellImage: release.images.shell,
      timeouts,
      invariants,
      access: planAccess(config, footprints),
    },
    addOns: footprints,
    site,
    ...withMetricsReaders(services, addOns, config),
    app: { ...services.app, separation: planSeparation(config, footprints) },
    invariants,
    cost: withItems(
      planCost(fleet, catalog),
      installed.flatMap((addOn) => addOn.cost?.(config, catalog) ?? []),
    ),
  };
}
