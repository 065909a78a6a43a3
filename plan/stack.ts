import { refuse, type Problem } from "../config/problems";
import type { Config } from "../config/schema";
import { balancerProblems } from "./balancer-problems";
import { planBoot, userDataProblems, type BootPlan } from "./boot/user-data";
import { requestProblems, volumeProblems } from "./capacity";
import { planCost, type MonthlyCost } from "./cost";
import { csiProblems, planCsi, withCsiVolumes, type CsiPlan } from "./csi";
import { planFleet, type FleetPlan } from "./fleet";
import { recordInvariants, type Invariants } from "./invariants";
import { k3sFlagProblems } from "./k3s-flags";
import { findType, type LiveFleet, type Project } from "./project";
import { lonePlaneProblems } from "./risks";
import { routeProblems } from "./routes";
import { serverEditProblems } from "./server-edits";
import { planServices, reachOf, type ServicesPlan } from "./services";
import { rollProblems, stockProblems } from "./stock";
import { planStorage, planWorkloads } from "./workloads";

export interface StackPlan extends ServicesPlan {
  fleet: FleetPlan;
  live: LiveFleet;
  boot: BootPlan;
  csi?: CsiPlan;
  invariants: Invariants;
  cost: MonthlyCost;
}

/**
 * Everything that the stack will be, or a ConfigError that lists why it cannot be.
 * @param broken what `parseConfig` found
 */
export function planStack(config: Config, project: Project, broken: Problem[] = []): StackPlan {
  const { catalog } = project;
  const fleet = planFleet(config, project.fleet);
  const { nodes, gateway } = fleet;
  const servers = gateway ? [...nodes, gateway] : nodes;
  const boot = planBoot(config, fleet, project);
  const storage = planStorage(config);
  const workloads = planWorkloads(config);
  const sized = nodes.every((node) => findType(catalog, node.serverType));
  const problems = [
    ...stockProblems(servers, project),
    ...rollProblems(config, servers, nodes, project),
    ...serverEditProblems(fleet, project.fleet),
    ...lonePlaneProblems(config, project.fleet),
    ...routeProblems(config, fleet.network, project.fleet),
    ...balancerProblems(config, fleet, project.fleet),
    ...(sized ? requestProblems(config, nodes, workloads, catalog) : []),
    ...(sized ? volumeProblems(config, nodes, storage, catalog) : []),
    ...k3sFlagProblems(config, fleet, catalog),
    ...userDataProblems(boot),
    ...csiProblems(config, fleet),
  ];
  refuse([...broken, ...problems.filter(({ key }) => !broken.some((rule) => rule.key === key))]);
  return {
    fleet,
    live: project.fleet,
    boot,
    csi: planCsi(config, fleet),
    ...planServices(config, reachOf(fleet.network), storage, workloads),
    invariants: recordInvariants(config, fleet),
    cost: withCsiVolumes(planCost(fleet, catalog), config, catalog),
  };
}
