/** The files that make a host a node: written at its first boot, and again whenever their revision changes. */
// They hold no secret, since an update passes through a Kubernetes Secret, and ClawManager can read those.
import { createHash } from "node:crypto";
import type { Config } from "../../config/schema";
import type { Route } from "../../config/values/routes";
import type { GroupPlan } from "../fleet/groups";
import type { NetworkPlan } from "../fleet/network";
import type { NodePlan } from "../fleet/nodes";
import { toYaml } from "../kubernetes/yaml";
import { PORTS } from "../names/labels";
import { authenticationFile, type Issuer } from "./authentication";
import { baseFiles, envFile, file, METADATA, nftDefines, shipped, type HostFile } from "./cloud-config";
import { k3sConfig, type HostNode } from "./k3s-config";
import { proofPod } from "./proof-pod";
import { registryFiles, type RegistriesPlan } from "./registries";
import { closedRanges, POD_RESOLVERS, routeFiles, routeSettings } from "./routes";

/** The settings that are the same on every node's host. */
export interface HostPlan {
  fleet: string;
  network: NetworkPlan;
  /** The network's routes, except for a default route. */
  routes: Route[];
  /** The ranges of private servers that the app connects to, which the host rules leave open to pods. */
  privateServers: string[];
  registries: RegistriesPlan;
  k3s: string;
  k3sSha256: Config["release"]["k3sSha256"];
  k3sSettings: Config["k3s"];
  sshKeys: string[];
  /** Whether the reboot daemon is installed, which reboots a node that asks for it. */
  reboots: boolean;
  oidc?: Issuer;
}

const identityFiles = (): HostFile[] => [
  shipped("/usr/local/sbin", "clawfleet-identity.sh", "0755"),
  shipped("/etc/systemd/system/k3s.service.d", "identity.conf"),
];

function render(host: HostPlan, node: HostNode, revision: string, foundUntil?: number): HostFile[] {
  const { network } = host;
  const joinUrl = `https://${network.apiAddress}:${PORTS.api}`;
  const settings = envFile({
    ROLE: node.role,
    K3S_VERSION: host.k3s,
    K3S_RELEASES: "https://github.com/k3s-io/k3s/releases/download",
    K3S_SHA256_AMD64: host.k3sSha256.amd64 ?? "",
    K3S_SHA256_ARM64: host.k3sSha256.arm64 ?? "",
    JOIN_URL: joinUrl,
    NODES_CIDR: network.nodesSubnet,
    FOUND_UNTIL: foundUntil ?? "",
    REBOOTS: String(host.reboots),
    ...routeSettings(host, node),
    ...(node.volumeGib && { VOLUME_GIB: node.volumeGib }),
  });
  const addresses = nftDefines({ PODS: network.podCidr, NETWORK: closedRanges(host), METADATA });
  const files = [
    ...baseFiles(host.sshKeys),
    shipped("/etc/needrestart/conf.d", "clawfleet.conf"),
    shipped("/etc/sysctl.d", "90-clawfleet.conf"),
    shipped("/usr/local/lib/clawfleet", "k3s-release.sh"),
    shipped("/usr/local/sbin", "clawfleet-node.sh", "0755"),
    shipped("/etc/systemd/system", "clawfleet-node.service"),
    shipped("/etc/systemd/system", "k3s.service"),
    shipped("/usr/local/sbin", "clawfleet-certificates.sh", "0755"),
    shipped("/etc/systemd/system", "clawfleet-certificates.service"),
    shipped("/etc/systemd/system", "clawfleet-certificates.timer"),
    shipped("/etc/clawfleet", "node.nft"),
    file("/etc/clawfleet/addresses.nft", addresses),
    file("/etc/clawfleet/node.env", settings),
    file("/etc/clawfleet/join.yaml", toYaml({ server: joinUrl })),
    file("/etc/rancher/k3s/config.yaml", toYaml(k3sConfig(host, node, revision))),
    POD_RESOLVERS,
    ...registryFiles(host.registries),
    ...routeFiles(host, node),
    ...(host.oidc && node.role === "server" ? [authenticationFile(host.oidc, host.k3s)] : []),
    ...(node.volumeGib ? [shipped("/usr/local/sbin", "clawfleet-volume.sh", "0755")] : []),
    ...(node.group ? identityFiles() : []),
  ];
  // This list tells a later update which files are ours to remove.
  return [...files, file("/etc/clawfleet/files", files.map(({ path }) => `${path}\n`).join(""))];
}

/**
 * A hash of a node's host files. k3s reports it as a label once it runs with those files. Taints are left out, since
 * they are changed through the Kubernetes API.
 */
export function hostRevision(host: HostPlan, node: HostNode): string {
  const files = render(host, { ...node, taints: [] }, "");
  return `r${createHash("sha256").update(JSON.stringify(files)).digest("hex").slice(0, 10)}`;
}

export function hostFiles(host: HostPlan, node: HostNode, foundUntil?: number): HostFile[] {
  return render(host, node, hostRevision(host, node), foundUntil);
}

/**
 * The files that bring a running host to this revision. The update script is not in user data, where space is short.
 * @param image any image that has `touch`, for the pod that tests the updated node
 */
export function updateBundle(host: HostPlan, node: HostNode, image: string): HostFile[] {
  return [...hostFiles(host, node), shipped("/usr/local/sbin", "clawfleet-update.sh", "0755"), proofPod(image)];
}

export const asHostNode = ({ name, pool, role, location, taints, ...node }: NodePlan): HostNode => ({
  name,
  pool,
  role,
  location,
  taints,
  ...(node.private && { private: true }),
  ...(node.volumeGib && { volumeGib: node.volumeGib }),
});

/** Any node of an autoscaled group, under the group's name. */
export const groupHost = ({ name, pool, location, taints, labels, ...group }: GroupPlan): HostNode => ({
  name,
  pool,
  role: "agent",
  location,
  taints,
  ...(group.private && { private: true }),
  group: { name, labels },
});
