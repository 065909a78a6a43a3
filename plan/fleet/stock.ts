/** Checks that Hetzner can supply the servers. */
import type { Config } from "../../config/schema";
import { webTargetProblems } from "../../config/schema/balancers";
import { MAX_SERVERS } from "../../config/schema/fleet";
import { suggest, type Problem } from "../../config/values/problems";
import { LABELS } from "../names/labels";
import { mostServers, planGroups, type GroupPlan } from "./groups";
import type { NodePlan, ServerPlan } from "./nodes";
import { findType, type Catalog, type HetznerProject, type ServerType } from "./project";

/** Names the cheapest type in stock that is no smaller, or failing that the largest. */
function alternative(catalog: Catalog, location: string, least: Pick<ServerType, "cores" | "memoryGb">): string {
  const price = (type: ServerType): number => catalog.serverPrices[type.name]?.[location] ?? Infinity;
  const inStock = catalog.serverTypes.filter(({ stock }) => stock[location] === "available");
  inStock.sort((a, b) => price(a) - price(b));
  const type =
    inStock.find(({ cores, memoryGb }) => cores >= least.cores && memoryGb >= least.memoryGb) ?? inStock.at(-1);
  if (!type) return "nothing is in stock there, so choose another location";
  const size = `${type.architecture}, ${type.cores} vCPU, ${type.memoryGb} GB`;
  return `use ${type.name} (${size}, ${price(type).toFixed(2)} ${catalog.currency} a month), which is in stock`;
}

function typeProblem(server: ServerPlan | GroupPlan, { catalog, fleet }: HetznerProject): string | undefined {
  // A server that already runs needs no stock.
  if (fleet.servers.some(({ name }) => name === server.name)) return undefined;
  const { location } = server;
  const type = findType(catalog, server.serverType);
  if (!type) {
    const names = catalog.serverTypes.filter(({ stock }) => stock[location] === "available").map(({ name }) => name);
    return `which Hetzner does not offer; ${suggest(server.serverType, names)}`;
  }
  const state = type.stock[location] ?? "not offered";
  const isGroup = "max" in server;
  // The autoscaler buys later, when the stock is another.
  if (state !== "available" && state !== "unknown" && !(isGroup && state === "sold out"))
    return `which is ${state} in ${location}; ${alternative(catalog, location, type)}`;
  if (!("role" in server || isGroup) || type.memoryGb >= MIN_NODE_MEMORY_GB) return undefined;
  const larger = alternative(catalog, location, { cores: 1, memoryGb: MIN_NODE_MEMORY_GB });
  return `whose ${type.memoryGb} GB cannot hold k3s and Longhorn; ${larger}`;
}

export function stockProblems(servers: (ServerPlan | GroupPlan)[], project: HetznerProject): Problem[] {
  const problems = new Map<string, Problem>();
  for (const server of servers) {
    const fix = typeProblem(server, project);
    if (fix) problems.set(server.typeKey + fix, { key: server.typeKey, value: server.serverType, fix });
  }
  return [...problems.values()];
}

/** New servers join before old ones leave, so the limits must hold for both together. */
export function rollProblems(
  config: Config,
  servers: ServerPlan[],
  nodes: NodePlan[],
  { fleet }: HetznerProject,
): Problem[] {
  const leaving = fleet.servers.filter((live) => !servers.some(({ name }) => name === live.name));
  const arriving = servers.find((server) => !fleet.servers.some(({ name }) => name === server.name));
  if (!arriving) return [];
  const targets = nodes.filter(({ web }) => web).length + leaving.filter(({ labels }) => LABELS.web in labels).length;
  const problems = webTargetProblems(config, targets, " until the old ones have left");
  const total = servers.length + leaving.length + mostServers(planGroups(config));
  if (total > MAX_SERVERS) {
    const fix =
      `but old and new servers would be ${total} together, and a network holds ${MAX_SERVERS}; ` +
      "change one pool at a time, or shrink it first";
    problems.push({ key: arriving.typeKey, value: arriving.serverType, fix });
  }
  return problems;
}

export const MIN_NODE_MEMORY_GB = 2;
