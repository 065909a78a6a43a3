/**
 * What sends Pro desktops to the agent pools. ClawManager gives their pods no toleration and no selector, and has no
 * setting for either, so two of the API server's own admission plugins add them, from the namespace's annotations.
 */
import type { Config } from "../../config/schema";
import type { K3sSettings } from "../../config/schema/k3s";
import { agentPools, AGENTS } from "../../config/schema/pools";
import type { Problem } from "../../config/values/problems";
import { flagsOf } from "../fleet/reservations";
import { toToleration } from "../kubernetes/tolerations";
import type { Separation } from "../live/strays";
import { CLAIMS, NAMESPACE } from "../names/clawmanager";
import { EDGE } from "../names/edge";
import { LONGHORN_NAMESPACE } from "../names/longhorn";
import type { Footprint } from "./add-on";
import { deployed, taintsOf } from "./workloads";

/** k3s enables the first by itself, but not once the flag is given. */
const PLUGINS = ["NodeRestriction", "PodNodeSelector", "PodTolerationRestriction"];

/** Adds the flag that switches them on. The API server adds the plugins of a repeated flag together. */
export function withPlacingPlugins(settings: K3sSettings, config: Config): K3sSettings {
  if (config.app.agentPools.length === 0) return settings;
  const given = settings["kube-apiserver-arg"];
  const flag = `enable-admission-plugins=${PLUGINS.join()}`;
  return { ...settings, "kube-apiserver-arg": [flag, ...(Array.isArray(given) ? given : [])] };
}

/** The API server does not start with a plugin that is both enabled and disabled. */
export function placingProblems(config: Config): Problem[] {
  if (config.app.agentPools.length === 0) return [];
  return flagsOf(config, "kube-apiserver-arg")
    .filter(
      ({ name, value }) =>
        name === "disable-admission-plugins" && value.split(",").some((one) => PLUGINS.includes(one)),
    )
    .map(({ key, name, value }) => ({
      key,
      value: `${name}=${value}`,
      fix: `but app.agentPools needs ${PLUGINS.join(", ")}; leave those out`,
    }));
}

/** For each user's namespace. Empty where agents share the nodes. */
export function placingAnnotations(config: Config): Record<string, string> {
  const pools = agentPools(config);
  if (pools.length === 0) return {};
  return {
    "scheduler.alpha.kubernetes.io/node-selector": `${AGENTS.key}=${AGENTS.value}`,
    "scheduler.alpha.kubernetes.io/defaultTolerations": JSON.stringify(taintsOf(pools).map(toToleration)),
  };
}

export interface SeparationPlan extends Separation {
  /** The platform's claims. */
  claims: string[];
  /** How long each move may take. */
  seconds: number;
}

export function planSeparation(config: Config, addOns: Footprint[]): SeparationPlan {
  const pools = agentPools(config);
  const seconds = config.timeouts.drainSeconds;
  if (pools.length === 0) return { pools: [], tolerates: [], namespaces: [], claims: [], seconds };
  const ours = ["kube-system", LONGHORN_NAMESPACE, NAMESPACE, EDGE.namespace];
  return {
    pools: pools.map(({ name }) => name),
    tolerates: taintsOf(pools),
    namespaces: [...new Set([...ours, ...addOns.flatMap(({ namespace }) => namespace ?? [])])],
    claims: deployed(config, CLAIMS).map(([, claim]) => claim),
    seconds,
  };
}
