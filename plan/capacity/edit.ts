/** The smallest edit after which a fleet holds what `capacity` asks for. */
import { ruleProblemsOf, type Config } from "../../config/schema";
import { BALANCER_LIMITS, typeFor } from "../../config/schema/balancers";
import { CONTROL_PLANE, MAX_SERVERS } from "../../config/schema/fleet";
import { pool as POOL, type Pool } from "../../config/schema/node-pools";
import { allPools, countNodes, mostOf, poolsFor, sizeKeyOf, type NamedPool } from "../../config/schema/pools";
import { planFleet } from "../fleet";
import { planCost } from "../fleet/cost";
import { fullestNodes } from "../fleet/fullest";
import { findType, type HetznerProject } from "../fleet/project";
import { rollProblems, stockProblems } from "../fleet/stock";
import type { Footprint } from "../services/add-on";
import { planStorage, planWorkloads } from "../services/workloads";
import { volumeProblems } from "./disks";
import { holds, type Demand, type Shortage } from "./fit";
import { requestProblems } from "./requests";
import { fewestNodes, firstPassing } from "./search";
import { siteOf } from "./site";

export interface Edit {
  /** The new values, by dotted key. */
  settings: Record<string, string | number>;
  /** What it adds to the monthly bill. */
  price: number;
}

export const demandOf = ({ capacity: { liteInstances = 0, desktops = 0 } }: Config): Demand => ({
  liteInstances,
  desktops,
});

/** The size of `storage.volumes.workspaces` that holds the Lite instances, in GiB: the present one, or the smallest. */
export const workspacesFor = (config: Config): number =>
  Math.max(
    config.storage.volumes.workspaces,
    Math.ceil((demandOf(config).liteInstances * config.capacity.liteWorkspace) / 1024),
  );

/** The type of web balancer that takes all of the edge's nodes: the present one, or the cheapest. */
export function balancerFor(config: Config): Config["loadBalancers"]["web"]["type"] {
  const { type } = config.loadBalancers.web;
  const targets = countNodes(poolsFor(allPools(config), config.workloads.edge.pool));
  return targets <= BALANCER_LIMITS[type].targets ? type : (typeFor("targets", targets) ?? type);
}

const MAX_VOLUME_GIB = 10_240;
const NEW_POOL = "workers";

function withPool(config: Config, name: string, change: Partial<Pool>): Config {
  const { controlPlane, nodePools } = config;
  if (name === CONTROL_PLANE) return { ...config, controlPlane: { ...controlPlane, ...change } };
  return { ...config, nodePools: { ...nodePools, [name]: { ...(nodePools[name] ?? newPool(config)), ...change } } };
}

/** Sets a pool's count, or its maximum if it is autoscaled. */
function resized(config: Config, name: string, size: number): Config {
  const autoscale = config.nodePools[name]?.autoscale;
  return withPool(config, name, autoscale ? { autoscale: { ...autoscale, max: size } } : { count: size });
}

/** With the defaults, but where the control plane is. */
const newPool = ({ controlPlane }: Config): Pool => POOL.parse({ locations: controlPlane.locations.slice(0, 1) });

function settingsOf(config: Config): Edit["settings"] {
  const pools = allPools(config).flatMap((pool): [string, string | number][] => [
    [`${pool.key}.serverType`, pool.serverType],
    [sizeKeyOf(pool), mostOf(pool)],
    [`${pool.key}.volume`, `${pool.volume ?? 0}Gi`],
    [`${pool.key}.locations`, pool.locations.join()],
  ]);
  return {
    ...Object.fromEntries(pools.filter(([, value]) => value !== "0Gi")),
    "storage.volumes.workspaces": `${config.storage.volumes.workspaces}Gi`,
    "loadBalancers.web.type": config.loadBalancers.web.type,
  };
}

/** Which shortages an edit has to end. */
type Aim = (shortage: Shortage) => boolean;
const EVERYTHING: Aim = () => true;
/** Where no single pool can end them all, each of these in turn gets the pool that ends it best. */
const ONE_BY_ONE: Aim[] = [
  ({ of, resource }) => of === "platform" && resource !== "disk",
  ({ of }) => of === "platform",
  ({ of, resource }) => of === "platform" || resource !== "disk",
  EVERYTHING,
];

type Moves = (config: Config, isEnough: (edited: Config) => boolean) => Config[];

class Search {
  constructor(
    private readonly project: HetznerProject,
    private readonly addOns: Footprint[],
  ) {}

  costOf(config: Config): number {
    return planCost(planFleet(config, this.project.fleet), this.project.catalog).total;
  }

  private meets(config: Config, aim: Aim): boolean {
    const site = siteOf(config, fullestNodes(config), this.addOns, this.project.catalog);
    return holds(site, demandOf(config), aim);
  }

  /** Whether the planner has nothing else against it. */
  private isAllowed(config: Config): boolean {
    const { project, addOns } = this;
    const { nodes, groups, gateway } = planFleet(config, project.fleet);
    const servers = gateway ? [...nodes, gateway] : nodes;
    const problems = [
      ...ruleProblemsOf(config),
      ...stockProblems([...servers, ...groups], project),
      ...rollProblems(config, servers, nodes, project),
    ];
    const fitting = [
      ...requestProblems(config, fullestNodes(config), planWorkloads(config), addOns, project.catalog),
      ...volumeProblems(config, nodes, planStorage(config), addOns, project.catalog),
    ];
    return problems.length === 0 && (fitting.length === 0 || !this.meets(config, EVERYTHING));
  }

  /** The control plane keeps its count, which is etcd's affair. */
  private grown(config: Config, pool: Pool & Pick<NamedPool, "name">, isEnough: (one: Config) => boolean) {
    const [name, count] = [pool.name, mostOf(pool)];
    const most = name === CONTROL_PLANE ? count : MAX_SERVERS;
    const found = fewestNodes(count, most, (n) => isEnough(resized(config, name, n)));
    return found === undefined ? [] : [resized(config, name, found)];
  }

  /** More nodes, or larger Hetzner Volumes. These replace no server. */
  readonly additions: Moves = (config, isEnough) =>
    allPools(config).flatMap((pool) => {
      const sized = (volume: number) => withPool(config, pool.name, { volume });
      const volume = pool.volume && firstPassing(pool.volume, MAX_VOLUME_GIB, (gib) => isEnough(sized(gib)));
      return [...this.grown(config, pool, isEnough), ...(volume ? [sized(volume)] : [])];
    });

  /** Those, another type for a pool, or a first pool. The images may be there for one architecture only. */
  readonly anyChange: Moves = (config, isEnough) => {
    const { catalog } = this.project;
    const isFirst = Object.keys(config.nodePools).length === 0;
    const first = { ...newPool(config), name: NEW_POOL, serverType: config.controlPlane.serverType };
    const retyped = [...allPools(config), ...(isFirst ? [first] : [])].flatMap((pool) =>
      catalog.serverTypes
        .filter(({ architecture }) => architecture === findType(catalog, pool.serverType)?.architecture)
        .filter(({ stock }) => pool.locations.every((location) => stock[location] === "available"))
        .flatMap(({ name }) => this.grown(withPool(config, pool.name, { serverType: name }), pool, isEnough)),
    );
    return [...this.additions(config, isEnough), ...retyped];
  };

  private cheapest(config: Config, moves: Moves, aim: Aim): Config | undefined {
    const candidates = this.meets(config, aim) ? [config] : moves(config, (edited) => this.meets(edited, aim));
    return candidates
      .map(balanced)
      .map((edited) => ({ edited, cost: this.costOf(edited) }))
      .sort((a, b) => a.cost - b.cost)
      .find(({ edited }) => this.isAllowed(edited))?.edited;
  }

  /** What was added for one shortage may have been made needless by what was added for the next. */
  private trimmed(edited: Config, before: Config): Config {
    const smaller = allPools(edited).flatMap((now) => {
      const { name, volume = 0 } = now;
      const was = allPools(before).find((pool) => pool.name === name);
      return [
        ...(mostOf(now) > (was ? mostOf(was) : 1) ? [resized(edited, name, mostOf(now) - 1)] : []),
        ...(volume > (was?.volume ?? 0) ? [withPool(edited, name, { volume: volume - 1 })] : []),
      ];
    });
    const next = smaller
      .map((one) => balanced({ ...one, loadBalancers: before.loadBalancers }))
      .find((one) => this.meets(one, EVERYTHING) && this.isAllowed(one));
    return next ? this.trimmed(next, before) : edited;
  }

  find(config: Config): Config | undefined {
    for (const moves of [this.additions, this.anyChange]) {
      for (const aims of [[EVERYTHING], ONE_BY_ONE]) {
        const found = aims.reduce<Config | undefined>((one, aim) => one && this.cheapest(one, moves, aim), config);
        if (found) return this.trimmed(found, config);
      }
    }
    return undefined;
  }
}

function balanced(config: Config): Config {
  return { ...config, loadBalancers: { ...config.loadBalancers, web: { type: balancerFor(config) } } };
}

/** An edit that replaces no server if there is one, that touches one pool if it can, and of those the cheapest. */
export function smallestEdit(config: Config, project: HetznerProject, addOns: Footprint[]): Edit | undefined {
  const { storage } = config;
  const workspaces = workspacesFor(config);
  const search = new Search(project, addOns);
  const edited = search.find({ ...config, storage: { ...storage, volumes: { ...storage.volumes, workspaces } } });
  if (!edited) return undefined;
  const before = settingsOf(config);
  return {
    settings: Object.fromEntries(Object.entries(settingsOf(edited)).filter(([key, value]) => before[key] !== value)),
    price: search.costOf(edited) - search.costOf(config),
  };
}
