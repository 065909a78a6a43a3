import { createHash } from "node:crypto";
import { showTaint } from "../../config/scheduling";
import { EVICTION_MIB, RESERVED } from "../capacity";
import type { FleetPlan } from "../fleet";
import { LABELS } from "../labels";
import type { NodePlan } from "../nodes";

export interface JoinSecrets {
  serverCa: string;
  serverToken: string;
  agentToken: string;
}

/** The name that kubeconfigs verify, so that the API's address can change without new certificates. */
export const apiServerName = (fleet: string): string => `api.${fleet}.clawfleet.internal`;

/** The long form, with which a joining node trusts only our CA. */
function secureToken(serverCa: string, user: string, password: string): string {
  return `K10${createHash("sha256").update(serverCa).digest("hex")}::${user}:${password}`;
}

/** A node's config.yaml. Its addresses, and whether it founds or joins, are settled on the node. */
export function k3sConfig({ name, network }: FleetPlan, node: NodePlan, secrets: JoinSecrets): Record<string, unknown> {
  const { cpuMilli, memoryMib } = RESERVED[node.role];
  const common = {
    "node-name": node.name,
    // Only labels that last as long as the node: k3s puts these back at every start.
    "node-label": [
      `${LABELS.pool}=${node.pool}`,
      `topology.kubernetes.io/region=${network.zone}`,
      `topology.kubernetes.io/zone=${node.location}`,
    ],
    "node-taint": node.taints.map(showTaint),
    "kubelet-arg": [
      `system-reserved=cpu=${cpuMilli}m,memory=${memoryMib}Mi`,
      `eviction-hard=memory.available<${EVICTION_MIB}Mi,nodefs.available<5%,imagefs.available<5%`,
      // Agents are untrusted, and one fork bomb would otherwise take the node.
      "pod-max-pids=8192",
    ],
  };
  if (node.role === "agent") return { ...common, token: secureToken(secrets.serverCa, "node", secrets.agentToken) };
  return {
    ...common,
    token: secureToken(secrets.serverCa, "server", secrets.serverToken),
    "agent-token": secrets.agentToken,
    "tls-san": [apiServerName(name), network.apiAddress],
    "cluster-cidr": network.podCidr,
    "service-cidr": network.serviceCidr,
    "cluster-dns": network.clusterDns,
    // Hetzner's private networks are not encrypted.
    "flannel-backend": "wireguard-native",
    "secrets-encryption": true,
    "embedded-registry": true,
    // The edge and Longhorn take their places.
    disable: ["traefik", "servicelb", "local-storage"],
  };
}
