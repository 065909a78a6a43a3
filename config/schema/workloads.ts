/** How large each workload is, and where it runs. */
import { defaulted, integer, word } from "../values";
import { suggest } from "../values/problems";
import { cpu, memory, showCpu, showMib } from "../values/quantities";
import { allPools, countNodes, mostOf, POOL_KEYS, poolsFor, RUNS_AGENTS } from "./pools";
import { rule, type Rule } from "./rule";

function size(cpuMilli: number, memoryMib: number) {
  return {
    cpu: cpu.default(cpuMilli).describe("The CPU that each pod requests."),
    memory: memory.default(memoryMib).describe("The memory that each pod requests."),
    cpuLimit: cpu.optional().describe("By default 8 times the request, and a whole core at least."),
    memoryLimit: memory.optional().describe("By default 4 times the request."),
    pool: word(/^\S+$/, "but must name a pool").optional().describe("The only pool in which it runs, tainted or not."),
  };
}

const replicas = (usual: string) => integer(1, 100).optional().describe(`How many pods. By default ${usual}.`);
const PER_NODE = "one for each node that takes them, up to 3";

export const workloads = defaulted({
  app: defaulted({ ...size(200, 256), replicas: replicas(PER_NODE) }).describe("ClawManager itself, and its Jobs."),
  edge: defaulted({ ...size(100, 128), replicas: replicas(PER_NODE) }).describe("Traefik."),
  skillScanner: defaulted({ ...size(100, 512), replicas: replicas("1") }).describe("The scanner of uploaded skills."),
  openclaw: defaulted(size(250, 1024)).describe("The OpenClaw runtime, which ClawManager scales itself."),
  hermes: defaulted(size(250, 1024)).describe("The Hermes runtime, which ClawManager scales itself."),
  mysql: defaulted(size(250, 768)).describe("The database."),
  objectStore: defaulted(size(100, 256)).describe("The built-in S3 store."),
  redis: defaulted(size(50, 64)).describe("The platform's Redis."),
  teamRedis: defaulted(size(50, 64)).describe("The Redis of the agents' teams."),
}).describe("The size and place of each workload.");

const workloadsHaveNodes = rule([...POOL_KEYS, "workloads"], function* (config) {
  const pools = allPools(config);
  // Longhorn's controllers, cluster DNS and users' instances run only on such nodes, whatever else is pinned.
  if (countNodes(poolsFor(pools, undefined)) === 0) {
    const where = config.app.agentPools.length > 0 ? " outside app.agentPools" : "";
    const fixed = pools.some(({ autoscale }) => autoscale) ? " or autoscale" : "";
    const fix = `and no untainted node is left for workloads${where}; add a pool without taints${fixed}, or open the control plane`;
    yield { key: "controlPlane.schedulable", value: config.controlPlane.schedulable, fix };
  }
  const names = pools.filter((pool) => mostOf(pool) > 0).map(({ name }) => name);
  for (const [name, { pool }] of Object.entries(config.workloads)) {
    if (!RUNS_AGENTS.includes(name) && pools.some((one) => one.name === pool && one.autoscale)) {
      const fix =
        "but that pool is autoscaled, and the site must not wait for a server to be bought; name a pool with a count";
      yield { key: `workloads.${name}.pool`, value: pool, fix };
    }
    if (pool === undefined || names.includes(pool)) continue;
    yield { key: `workloads.${name}.pool`, value: pool, fix: `but no such pool has nodes; ${suggest(pool, names)}` };
  }
});

const limitsCoverRequests = rule(["workloads"], function* ({ workloads }) {
  for (const [name, size] of Object.entries(workloads)) {
    for (const [resource, show] of [["cpu", showCpu] as const, ["memory", showMib] as const]) {
      const limit = size[`${resource}Limit`];
      if (limit === undefined || limit >= size[resource]) continue;
      const fix = `which is below the request of ${show(size[resource])}; raise it or lower workloads.${name}.${resource}`;
      yield { key: `workloads.${name}.${resource}Limit`, value: show(limit), fix };
    }
  }
});

export const WORKLOAD_RULES: Rule[] = [workloadsHaveNodes, limitsCoverRequests];
