/** The rules of `app.agentPools`, which sets pools aside for the users' agents. */
import { suggest } from "../values/problems";
import { CONTROL_PLANE } from "./fleet";
import { NO_FLEET } from "./own-cluster";
import { agentPools, mostNodes, POOL_KEYS, RUNS_AGENTS } from "./pools";
import { rule, type Rule } from "./rule";

const KEY = "app.agentPools";

const needsFleet = rule(["app", "cluster"], function* ({ app, cluster }) {
  if (cluster && app.agentPools.length > 0) yield { key: KEY, value: app.agentPools, fix: NO_FLEET };
});

const poolsExist = rule([...POOL_KEYS], function* (config) {
  const named = config.app.agentPools;
  if (named.length === 0) return;
  const names = Object.keys(config.nodePools);
  const unknown = named.filter((name) => !names.includes(name));
  for (const name of unknown) {
    const other = names.length > 0 ? suggest(name, names) : "add one to nodePools";
    const fix =
      name === CONTROL_PLANE
        ? "but the control plane holds the cluster's keys, so it cannot be set aside for agents; name one of nodePools"
        : `but there is no such pool; ${other}`;
    yield { key: `${KEY}[${named.indexOf(name)}]`, value: name, fix };
  }
  if (unknown.length === 0 && mostNodes(agentPools(config)) === 0) {
    yield { key: KEY, value: named, fix: "but those pools have no nodes; raise a count, or remove the key" };
  }
});

const pinsKeepToTheirSide = rule(["app", "workloads"], function* ({ app, workloads }) {
  if (app.agentPools.length === 0) return;
  for (const [name, { pool }] of Object.entries(workloads)) {
    const runsAgents = RUNS_AGENTS.includes(name);
    if (pool === undefined || app.agentPools.includes(pool) === runsAgents) continue;
    const fix = runsAgents
      ? `but ${name} runs agents, which keep to ${KEY}; use ${app.agentPools.join(" or ")}, or remove it`
      : `but ${KEY} keeps that pool for agents; name another, or remove it`;
    yield { key: `workloads.${name}.pool`, value: pool, fix };
  }
});

export const AGENT_POOL_RULES: Rule[] = [needsFleet, poolsExist, pinsKeepToTheirSide];
