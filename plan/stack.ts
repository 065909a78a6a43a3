import type { Config } from "../config/schema";
import { refuse, type Problem } from "../config/values/problems";
import { k3sFlagProblems } from "./boot/k3s-flags";
import { planBoot, userDataProblems, type BootPlan } from "./boot/user-data";
import { recordInvariants, type Invariants } from "./checks/invariants";
import { lonePlaneProblems } from "./checks/risks";
import { planFleet, type FleetPlan } from "./fleet";
import { balancerProblems } from "./fleet/balancer-problems";
import { planCost, type MonthlyCost } from "./fleet/cost";
import { findType, type HetznerProject, type LiveFleet } from "./fleet/project";
import { routeProblems } from "./fleet/routes";
import { serverEditProblems } from "./fleet/server-edits";
import { rollProblems, stockProblems } from "./fleet/stock";
import { planServices, reachOf, type ServicesPlan } from "./services";
import { requestProblems, volumeProblems } from "./services/capacity";
import { csiProblems, planCsi, withCsiVolumes, type CsiPlan } from "./services/csi";
import { planStorage, planWorkloads } from "./services/workloads";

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
export function planStack(config: Config, project: HetznerProject, ruleProblems: Problem[] = []): StackPlan {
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
  refuse([...ruleProblems, ...problems.filter(({ key }) => !ruleProblems.some((rule) => rule.key === key))]);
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
