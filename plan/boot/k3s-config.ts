import { createHash } from "node:crypto";
import { AGENT_SETTINGS } from "../../config/schema/k3s";
import { showTaint } from "../../config/values/scheduling";
import type { NodePlan } from "../fleet/nodes";
import { EVICTION_MIB, RESERVED } from "../fleet/reservations";
import { LABELS } from "../names/labels";
import { AUTHENTICATION_FILE } from "./authentication";
import type { HostPlan } from "./host-files";
import { POD_RESOLVERS } from "./routes";

export type HostNode = Pick<NodePlan, "name" | "pool" | "role" | "location" | "taints" | "volumeGib"> &
  Partial<Pick<NodePlan, "private">> & {
    /** Set on an autoscaled node. Its files are those of its whole group, and so do not depend on `name`. */
    group?: { name: string; labels: Record<string, string> };
  };

export interface JoinSecrets {
  serverCa: string;
  serverToken: string;
  agentToken: string;
}

/** The name that kubeconfigs verify, so that the API's address can change without new certificates. */
export const apiServerName = (fleet: string): string => `api.${fleet}.clawfleet.internal`;

/** Makes a k3s token in its long form, which holds the CA's hash so that a joining node trusts only our CA. */
function secureToken(serverCa: string, user: string, password: string): string {
  return `K10${createHash("sha256").update(serverCa).digest("hex")}::${user}:${password}`;
}

/** Workers get only the agent token: the server's would give them the CA keys. */
export function k3sTokens(
  { role }: HostNode,
  { serverCa, serverToken, agentToken }: JoinSecrets,
): Record<string, string> {
  if (role === "agent") return { token: secureToken(serverCa, "node", agentToken) };
  return { token: secureToken(serverCa, "server", serverToken), "agent-token": agentToken };
}

/** No `up` is there when an autoscaled node joins, so it brings its labels along. */
function groupLabels({ group }: HostNode): string[] {
  const labels: Record<string, string> = group ? { ...group.labels, [LABELS.group]: group.name } : {};
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .sort();
}

function ourSettings({ fleet, network, oidc }: HostPlan, node: HostNode, revision: string): Record<string, unknown> {
  const { cpuMilli, memoryMib } = RESERVED[node.role];
  const common = {
    // Without a name, k3s takes the host's, which is the server's.
    ...(!node.group && { "node-name": node.name }),
    // k3s sets these at every start and never removes one, so the labels from config are here only if they must be.
    "node-label": [
      `${LABELS.pool}=${node.pool}`,
      `${LABELS.revision}=${revision}`,
      `topology.kubernetes.io/region=${network.zone}`,
      `topology.kubernetes.io/zone=${node.location}`,
      ...groupLabels(node),
    ],
    "node-taint": node.taints.map(showTaint),
    "resolv-conf": POD_RESOLVERS.path,
    "kubelet-arg": [
      `system-reserved=cpu=${cpuMilli}m,memory=${memoryMib}Mi`,
      `eviction-hard=memory.available<${EVICTION_MIB}Mi,nodefs.available<5%,imagefs.available<5%`,
      // Longhorn places no replica on a disk that is over 75 % full, and by default unused images go only at 85 %.
      "image-gc-high-threshold=70",
      "image-gc-low-threshold=65",
      // The users' AI agents are untrusted, and one fork bomb would otherwise take the node down.
      "pod-max-pids=8192",
    ],
  };
  if (node.role === "agent") return common;
  return {
    ...common,
    "tls-san": [apiServerName(fleet), network.apiAddress],
    "cluster-cidr": network.podCidr,
    "service-cidr": network.serviceCidr,
    "cluster-dns": network.clusterDns,
    // Hetzner's private networks are not encrypted.
    "flannel-backend": "wireguard-native",
    "secrets-encryption": true,
    "embedded-registry": true,
    // Our edge proxy and Longhorn replace these parts of k3s.
    disable: ["traefik", "servicelb", "local-storage"],
    ...(oidc && { "kube-apiserver-arg": [`authentication-config=${AUTHENTICATION_FILE}`] }),
  };
}

/**
 * A node's config.yaml. Its tokens are in another file. The node itself works out its addresses, and whether it starts
 * a new cluster or joins one.
 */
export function k3sConfig(host: HostPlan, node: HostNode, revision: string): Record<string, unknown> {
  const config = ourSettings(host, node, revision);
  // The keys are sorted, because a step gets its inputs in another order than the program gave them.
  for (const [key, value] of Object.entries(host.k3sSettings).sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (node.role === "agent" && !AGENT_SETTINGS.includes(key)) continue;
    config[key] = Array.isArray(value) ? [config[key] ?? [], value].flat() : value;
  }
  return config;
}
