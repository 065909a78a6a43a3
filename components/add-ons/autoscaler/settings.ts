/** What cluster-autoscaler is told, in the formats of its Hetzner provider. */
import type { Config } from "../../../config/schema";
import type { FleetPlan } from "../../../plan/fleet";
import { mostServers, type GroupPlan } from "../../../plan/fleet/groups";
import { AUTOSCALER } from "../../../plan/names/autoscaler";
import { LABELS } from "../../../plan/names/labels";

export const hasFallback = ({ groups }: FleetPlan): boolean => groups.some(({ fallback }) => fallback);

export function autoscalerFlags({ autoscaler, timeouts }: Config, fleet: FleetPlan): string[] {
  const { nodes, groups } = fleet;
  const flags = {
    "cloud-provider": "hetzner",
    namespace: AUTOSCALER.namespace,
    "scan-interval": "10s",
    "max-nodes-total": nodes.length + mostServers(groups),
    "enforce-node-group-min-size": true,
    "max-node-provision-time": `${timeouts.joinSeconds}s`,
    "scale-down-unneeded-time": `${autoscaler.idleSeconds}s`,
    // By default any new node would keep every idle one for ten minutes more.
    "scale-down-delay-after-add": "0s",
    // By default a node that was busy is not looked at again for five minutes.
    "unremovable-node-recheck-timeout": `${Math.min(autoscaler.idleSeconds, 60)}s`,
    "ignore-daemonsets-utilization": true,
    // A desktop is a Deployment of one pod, which ClawManager makes without any annotation that would protect it.
    "min-replica-count": 2,
    ...(hasFallback(fleet) && { expander: "priority,least-waste", "capacity-quotas-enabled": true }),
  };
  return [
    ...Object.entries(flags).map(([flag, value]) => `--${flag}=${String(value)}`),
    ...groups.map(
      ({ min, max, serverType, location, name }) => `--nodes=${min}:${max}:${serverType}:${location}:${name}`,
    ),
  ];
}

/**
 * The JSON that describes the groups. Its labels and taints only say what a new node would be like; the user data makes
 * the node so.
 * @param userData by group name
 */
export function clusterConfig({ name: fleet, network, groups }: FleetPlan, userData: Record<string, string>): string {
  const describe = ({ name, pool, image, location, labels, taints }: GroupPlan) => ({
    cloudInit: userData[name],
    imagesForArch: { amd64: image, arm64: image },
    labels: {
      ...labels,
      [LABELS.pool]: pool,
      [LABELS.group]: name,
      "kubernetes.io/os": "linux",
      "topology.kubernetes.io/region": network.zone,
      "topology.kubernetes.io/zone": location,
    },
    taints,
    // With the fleet's usual label, a balancer could select them, and `up` would take them for nodes that are leaving.
    serverLabels: { [LABELS.autoscaled]: fleet, [LABELS.pool]: pool },
  });
  return JSON.stringify({
    // Hetzner would otherwise choose a subnet, perhaps the balancers'.
    defaultSubnetIPRange: network.nodesSubnet,
    nodeConfigs: Object.fromEntries(groups.map((group) => [group.name, describe(group)])),
  });
}

/** Patterns of groups by rank. A group that is sold out is left out of the choice for a while, and the next is taken. */
export function priorities({ groups }: FleetPlan): string {
  const patterns = (rank: boolean) => groups.filter(({ fallback }) => fallback === rank).map(({ name }) => `^${name}$`);
  // It is YAML whose keys must be numbers, which those of an object cannot be.
  return `20: ${JSON.stringify(patterns(false))}\n10: ${JSON.stringify(patterns(true))}\n`;
}

/** The groups that must share one maximum: a pool's two types in one location. */
export function sharedLimits({ groups }: FleetPlan): { name: string; groups: string[]; max: number }[] {
  return groups
    .filter(({ fallback }) => fallback)
    .map(({ pool, location, max }) => ({
      name: `${pool}-${location}`,
      groups: groups.filter((one) => one.pool === pool && one.location === location).map(({ name }) => name),
      max,
    }));
}
