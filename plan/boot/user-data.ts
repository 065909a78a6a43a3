/** Each server's cloud-init user data. */
import type { Problem } from "../../config/problems";
import type { Config } from "../../config/schema";
import { eachOf } from "../../config/values";
import type { FleetPlan } from "../fleet";
import { PORTS } from "../labels";
import type { NodePlan } from "../nodes";
import type { Project } from "../project";
import { baseFiles, cloudConfig, envFile, file, nftDefines, shipped, toYaml, type HostFile } from "./cloud-config";
import { k3sConfig, type JoinSecrets } from "./k3s-config";

export const MAX_USER_DATA_BYTES = 32 * 1024;

/**
 * A server that is rebuilt in the Hetzner console boots from its first user data again, so the right to found a
 * cluster has to run out.
 */
const FOUNDING_SECONDS = 3600;

/** Their paths under k3s's `server/tls`, without `.crt` and `.key`. */
export const AUTHORITIES = ["server-ca", "client-ca", "request-header-ca", "etcd/peer-ca", "etcd/server-ca"] as const;

export interface BootSecrets extends JoinSecrets {
  /** The CAs' certificates and keys, and `service.key`, by their paths under `server/tls`. */
  tlsFiles: Record<string, string>;
}

export interface BootPlan {
  fleet: FleetPlan;
  k3s: string;
  k3sSha256: Config["release"]["k3sSha256"];
  /** The node that may initialise the cluster, and until when. Absent once there is a cluster. */
  founder?: { id: string; until: number };
}

export function planBoot(fleet: FleetPlan, { k3s, k3sSha256 }: Config["release"], project: Project): BootPlan {
  const [first] = fleet.nodes;
  const founder = first && !project.fleet.founded ? { id: first.id, until: project.now + FOUNDING_SECONDS } : undefined;
  return { fleet, k3s, k3sSha256, founder };
}

function foundingFiles({ tlsFiles }: BootSecrets): HostFile[] {
  return [
    file("/etc/clawfleet/found/start.yaml", toYaml({ "cluster-init": true })),
    // In base64, because the tokens hold a hash of the exact bytes.
    ...Object.entries(tlsFiles).map(([name, pem]) => ({
      ...file(`/etc/clawfleet/found/tls/${name}`, Buffer.from(pem).toString("base64")),
      encoding: "b64" as const,
    })),
  ];
}

export function nodeUserData(boot: BootPlan, node: NodePlan, secrets: BootSecrets): string {
  const { network, sshKeys } = boot.fleet;
  const founder = boot.founder?.id === node.id ? boot.founder : undefined;
  const joinUrl = `https://${network.apiAddress}:${PORTS.api}`;
  const settings = envFile({
    ROLE: node.role,
    K3S_VERSION: boot.k3s,
    K3S_RELEASES: "https://github.com/k3s-io/k3s/releases/download",
    K3S_SHA256_AMD64: boot.k3sSha256.amd64 ?? "",
    K3S_SHA256_ARM64: boot.k3sSha256.arm64 ?? "",
    JOIN_URL: joinUrl,
    NODES_CIDR: network.nodesSubnet,
    FOUND_UNTIL: founder?.until ?? "",
  });
  const addresses = nftDefines({ PODS: network.podCidr, NETWORK: network.cidr, METADATA: "169.254.169.254" });
  const files = [
    ...baseFiles(sshKeys),
    shipped("/usr/local/sbin", "clawfleet-node.sh", "0755"),
    shipped("/etc/systemd/system", "clawfleet-node.service"),
    shipped("/etc/systemd/system", "k3s.service"),
    shipped("/etc/clawfleet", "node.nft"),
    file("/etc/clawfleet/addresses.nft", addresses),
    file("/etc/clawfleet/node.env", settings),
    file("/etc/clawfleet/join.yaml", toYaml({ server: joinUrl })),
    file("/etc/rancher/k3s/config.yaml", toYaml(k3sConfig(boot.fleet, node, secrets))),
    // The embedded mirror shares only the registries that are listed.
    file("/etc/rancher/k3s/registries.yaml", toYaml({ mirrors: { "*": null } })),
    ...(founder ? foundingFiles(secrets) : []),
  ];
  return cloudConfig(files, "clawfleet-node.service");
}

/** Holds no secret. */
export function gatewayUserData({ network, sshKeys }: FleetPlan): string {
  const files = [
    ...baseFiles(sshKeys),
    shipped("/usr/local/sbin", "clawfleet-gateway.sh", "0755"),
    shipped("/etc/systemd/system", "clawfleet-gateway.service"),
    shipped("/etc/clawfleet", "gateway.nft"),
    file(
      "/etc/clawfleet/gateway.env",
      envFile({ API_ADDRESS: network.apiAddress, SUBNET: network.infrastructureSubnet }),
    ),
    file("/etc/clawfleet/addresses.nft", nftDefines({ API: network.apiAddress })),
  ];
  return cloudConfig(files, "clawfleet-gateway.service");
}

/** Text at least as long as the real secrets, which do not exist yet when the size is checked. */
export const LARGEST_SECRETS: BootSecrets = {
  serverCa: "",
  serverToken: "x".repeat(64),
  agentToken: "x".repeat(64),
  tlsFiles: {
    ...eachOf(
      AUTHORITIES.map((name) => `${name}.crt`),
      () => "x".repeat(720),
    ),
    ...eachOf(
      AUTHORITIES.map((name) => `${name}.key`),
      () => "x".repeat(250),
    ),
    "service.key": "x".repeat(1710),
  },
};

export function userDataProblems(boot: BootPlan): Problem[] {
  const { nodes, sshKeys } = boot.fleet;
  // The first slot stands for its pool: it has the founder's files, and later names are only two digits longer.
  return nodes.flatMap((node) => {
    const bytes = node.slot === 1 ? Buffer.byteLength(nodeUserData(boot, node, LARGEST_SECRETS)) + 2 : 0;
    if (bytes <= MAX_USER_DATA_BYTES) return [];
    const fix =
      `which makes the user data of ${node.key} ${bytes} bytes, ${bytes - MAX_USER_DATA_BYTES} over Hetzner's ` +
      "limit of 32 KiB; list fewer or shorter ones";
    return JSON.stringify(sshKeys).length > JSON.stringify(node.taints).length
      ? [{ key: "access.sshKeys", value: `${sshKeys.length} keys`, fix }]
      : [{ key: `${node.key}.taints`, value: `${node.taints.length} taints`, fix }];
  });
}
