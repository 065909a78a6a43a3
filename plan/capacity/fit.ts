/** Whether a fleet holds a number of Lite instances and desktops, whichever node is lost. */
import { leftAfter, volumesFitting } from "./disks";
import { allFit, surelyFitting, type Pods, type PodSize, type Resource } from "./packing";
import { largestFitting } from "./search";
import type { Machine, Site } from "./site";

export interface Demand {
  liteInstances: number;
  desktops: number;
}

export interface Shortage {
  of: keyof Demand | "platform";
  resource: Resource | "disk" | "workspaces";
}

/** The nodes that are up, and the pods that run on them beside the agents. */
interface Situation {
  nodes: Machine[];
  platform: Pods[];
}

/** The only node of a part of the platform is not counted as lost: the site is then down, whatever room is left. */
const canBeLost = ({ nodes, platform }: Site, node: Machine): boolean =>
  platform.every(({ pools }) => nodes.some((other) => other !== node && pools.includes(other.pool)));

/** Whether the figures hold with any one of the agents' nodes lost. */
export const sparesNode = (site: Site): boolean =>
  site.nodes.every((node) => !site.desktop.pools.includes(node.pool) || canBeLost(site, node));

/** One node of each kind. */
function losable(site: Site): Machine[] {
  const kinds = new Map(site.nodes.map((node) => [Object.values(node).join(), node]));
  return [...kinds.values()].filter((node) => canBeLost(site, node));
}

/** An update with every node up, and the loss of each node. */
function situationsOf(site: Site): Situation[] {
  const { nodes, platform, surge } = site;
  const losses = losable(site).map((lost) => ({ nodes: nodes.filter((node) => node !== lost), platform }));
  return [{ nodes, platform: [...platform, ...surge] }, ...losses];
}

/** How many desktops' volumes fit, or -1 if the platform's own do not. */
function volumesOn({ replicas, volumesGib, desktop }: Site, nodes: Machine[]): number {
  const disks = (isSetAside: boolean) =>
    nodes.filter((node) => node.diskGib > 0 && node.isSetAside === isSetAside).map(({ diskGib }) => diskGib);
  const left = leftAfter(volumesGib, disks(false), replicas);
  if (left.some((room) => room < 0)) return -1;
  const all = [...left, ...disks(true)];
  // With fewer nodes than replicas Longhorn rebuilds nothing, and volumes go on with a copy less.
  return volumesFitting(desktop.diskGib, all, Math.min(replicas, all.length));
}

export function desktopVolumes(site: Site): number {
  const holdsPlatform = ({ diskGib, isSetAside }: Machine) => diskGib > 0 && !isSetAside;
  const withData = situationsOf(site).filter(({ nodes }) => nodes.some(holdsPlatform));
  return Math.min(...withData.map(({ nodes }) => volumesOn(site, nodes)));
}

/** Desktops leave gaps that a runtime fills, unless it is larger than they are or has fewer pools to choose from. */
const fillsGaps = (runtime: PodSize, desktop: PodSize): boolean =>
  runtime.cpuMilli <= desktop.cpuMilli &&
  runtime.memoryMib <= desktop.memoryMib &&
  desktop.pools.every((pool) => runtime.pools.includes(pool));

function* agentShortages(site: Site, { nodes, platform }: Situation, wanted: Demand): Iterable<Shortage> {
  const { runtimes, desktop } = site;
  const count = Math.max(1, Math.ceil(wanted.liteInstances / site.instancesPerRuntime));
  // People may all choose one type of runtime, and the other still has a pod.
  for (const chosen of runtimes) {
    const others = [...platform, ...runtimes.filter((one) => one !== chosen).map((one) => ({ ...one, count: 1 }))];
    const desktops = fillsGaps(chosen, desktop) ? [] : [{ ...desktop, count: wanted.desktops }];
    const lite = surelyFitting(chosen, nodes, [...others, ...desktops]);
    if (wanted.liteInstances > 0 && lite.count < count) yield { of: "liteInstances", resource: lite.limit };
    const pro = surelyFitting(desktop, nodes, [...others, { ...chosen, count }]);
    if (pro.count < wanted.desktops) yield { of: "desktops", resource: pro.limit };
  }
}

function* usersShortages(site: Site, wanted: Demand): Iterable<Shortage> {
  for (const situation of situationsOf(site)) yield* agentShortages(site, situation, wanted);
  if (wanted.desktops > 0 && desktopVolumes(site) < wanted.desktops) yield { of: "desktops", resource: "disk" };
  if (wanted.liteInstances > site.workspaces) yield { of: "liteInstances", resource: "workspaces" };
}

export function* shortagesOf(site: Site, wanted: Demand): Iterable<Shortage> {
  yield* usersShortages(site, wanted);
  const losses = situationsOf(site).slice(1);
  if (!losses.every(({ nodes, platform }) => allFit(platform, nodes))) yield { of: "platform", resource: "pods" };
  if (desktopVolumes(site) < 0) yield { of: "platform", resource: "disk" };
}

/** Stops at the first, since searches ask this hundreds of times. */
function hasNone(shortages: Iterable<Shortage>, matters: (shortage: Shortage) => boolean = () => true): boolean {
  for (const shortage of shortages) if (matters(shortage)) return false;
  return true;
}

/** @param matters which shortages count; all, if left out */
export const holds = (site: Site, wanted: Demand, matters?: (shortage: Shortage) => boolean): boolean =>
  hasNone(shortagesOf(site, wanted), matters);

/** More than a hundred of Hetzner's largest servers hold. */
const BEYOND_ANY_FLEET = 1_000_000;

/** The largest number for which the fleet holds what `demandOf` makes of it. */
export const mostHeld = (site: Site, demandOf: (n: number) => Demand): number =>
  largestFitting(BEYOND_ANY_FLEET, (n) => hasNone(usersShortages(site, demandOf(n))));
