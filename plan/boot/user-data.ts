/** Each server's cloud-init user data. */
import type { Config } from "../../config/schema";
import { eachOf } from "../../config/values";
import type { Problem } from "../../config/values/problems";
import { DEFAULT_ROUTE } from "../../config/values/routes";
import type { FleetPlan } from "../fleet";
import type { GroupPlan } from "../fleet/groups";
import type { NodePlan } from "../fleet/nodes";
import { privateServerRanges } from "../fleet/private-servers";
import type { HetznerProject } from "../fleet/project";
import { withPlacingPlugins } from "../services/agents";
import { toYaml } from "../kubernetes/yaml";
import { planIssuer } from "./authentication";
import { baseFiles, cloudConfig, envFile, file, METADATA, nftDefines, shipped, type HostFile } from "./cloud-config";
import { groupHost, hostFiles, type HostPlan } from "./host-files";
import { k3sTokens, type HostNode, type JoinSecrets } from "./k3s-config";
import { encryptForHosts, planRegistries } from "./registries";
import { k3sSettingsOf } from "./snapshots";

export const MAX_USER_DATA_BYTES = 32 * 1024;

/**
 * A server that is rebuilt in the Hetzner console boots from its first user data again, so the right to found a
 * cluster has to run out.
 */
const FOUNDING_SECONDS = 3600;

/** The cluster's CAs, by their paths under k3s's `server/tls` without `.crt` and `.key`. */
export const AUTHORITIES = ["server-ca", "client-ca", "request-header-ca", "etcd/peer-ca", "etcd/server-ca"] as const;

export interface BootSecrets extends JoinSecrets {
  /** The CAs' certificates and keys, and `service.key`, by their paths under `server/tls`. */
  tlsFiles: Record<string, string>;
}

export interface BootPlan {
  fleet: FleetPlan;
  host: HostPlan;
  /** The node that may initialise the cluster, and until when. It is absent once there is a cluster. */
  founder?: { id: string; until: number };
}

export function planBoot(config: Config, fleet: FleetPlan, project: HetznerProject): BootPlan {
  const [first] = fleet.nodes;
  const host = {
    fleet: fleet.name,
    network: fleet.network,
    // The NAT's default route is left out, so that adding a private pool changes nothing about other nodes.
    routes: fleet.routes.filter(({ destination }) => destination !== DEFAULT_ROUTE),
    privateServers: privateServerRanges(config),
    registries: planRegistries(config),
    k3s: config.release.k3s,
    k3sSha256: config.release.k3sSha256,
    k3sSettings: withPlacingPlugins(k3sSettingsOf(config), config),
    sshKeys: config.access.sshKeys,
    reboots: config.reboots.enabled,
    oidc: config.access.oidc && planIssuer(config.access.oidc),
  };
  const founder = first && !project.fleet.founded ? { id: first.id, until: project.now + FOUNDING_SECONDS } : undefined;
  return { fleet, host, founder };
}

/** Adds the registries' logins to `host`, encrypted so that only the nodes can read them. */
export function withEncryptedLogins(host: HostPlan, { secretRegistries }: FleetPlan, agentToken: string): HostPlan {
  if (!secretRegistries) return host;
  return { ...host, registries: { ...host.registries, sealed: encryptForHosts(secretRegistries, agentToken) } };
}

function foundingFiles({ tlsFiles }: BootSecrets): HostFile[] {
  return [
    file("/etc/clawfleet/found/start.yaml", toYaml({ "cluster-init": true })),
    // They are sent in base64, because the tokens hold a hash of the CA's exact bytes.
    ...Object.entries(tlsFiles).map(([name, pem]) => ({
      ...file(`/etc/clawfleet/found/tls/${name}`, Buffer.from(pem).toString("base64")),
      encoding: "b64" as const,
    })),
  ];
}

function hostUserData(boot: BootPlan, node: HostNode, secrets: BootSecrets, founder?: BootPlan["founder"]): string {
  const files = [
    ...hostFiles(withEncryptedLogins(boot.host, boot.fleet, secrets.agentToken), node, founder?.until),
    file("/etc/rancher/k3s/config.yaml.d/05-tokens.yaml", toYaml(k3sTokens(node, secrets))),
    ...(founder ? foundingFiles(secrets) : []),
  ];
  return cloudConfig(files, "clawfleet-node.service");
}

export const nodeUserData = (boot: BootPlan, node: NodePlan, secrets: BootSecrets): string =>
  hostUserData(boot, node, secrets, boot.founder?.id === node.id ? boot.founder : undefined);

export const groupUserData = (boot: BootPlan, group: GroupPlan, secrets: BootSecrets): string =>
  hostUserData(boot, groupHost(group), secrets);

/** The gateway gets no secret and no SSH key, since only nodes can be updated after their first boot. */
export function gatewayUserData({ network }: FleetPlan): string {
  const files = [
    ...baseFiles([]),
    shipped("/usr/local/sbin", "clawfleet-gateway.sh", "0755"),
    shipped("/etc/systemd/system", "clawfleet-gateway.service"),
    shipped("/etc/clawfleet", "gateway.nft"),
    file(
      "/etc/clawfleet/gateway.env",
      envFile({ API_ADDRESS: network.apiAddress, SUBNET: network.infrastructureSubnet }),
    ),
    file(
      "/etc/clawfleet/addresses.nft",
      nftDefines({ API: network.apiAddress, NODES: network.nodesSubnet, NETWORK: network.cidr, METADATA }),
    ),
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
  const problems = new Map<string, Problem>();
  // The first slot stands for its pool: it has the founder's files, and later names are only two digits longer.
  for (const node of [...boot.fleet.nodes.filter(({ slot }) => slot === 1), ...boot.fleet.groups]) {
    const isGroup = "max" in node;
    const text = isGroup ? groupUserData(boot, node, LARGEST_SECRETS) : nodeUserData(boot, node, LARGEST_SECRETS);
    const bytes = Buffer.byteLength(text) + 2;
    if (bytes <= MAX_USER_DATA_BYTES) continue;
    const parts = {
      "access.sshKeys": boot.host.sshKeys,
      "access.oidc": boot.host.oidc ?? {},
      k3s: boot.host.k3sSettings,
      "network.routes": boot.host.routes,
      "app.privateServers": boot.host.privateServers,
      // Under the key `registries`, the message would hide the size as if it were a secret.
      "the registries section": [boot.host.registries, boot.fleet.secretRegistries],
      [`${node.key}.taints`]: node.taints,
      ...(isGroup && { [`${node.key}.labels`]: node.labels }),
    };
    const { key, size } = Object.entries(parts)
      .map(([name, value]) => ({ key: name, size: JSON.stringify(value).length }))
      .reduce((a, b) => (b.size > a.size ? b : a));
    const fix =
      `which makes the user data of ${node.key} ${bytes} bytes, ${bytes - MAX_USER_DATA_BYTES} over Hetzner's ` +
      "limit of 32 KiB; list fewer or shorter entries";
    if (!problems.has(key)) problems.set(key, { key, value: `${size} bytes long`, fix });
  }
  return [...problems.values()];
}
