import { createHash, X509Certificate } from "node:crypto";
import type { Host } from "../model/context";
import type { K3sConfig, NodeSetup } from "../model/setup";

/** What the cluster that answers at a join address knows. */
export interface JoinTarget {
  /** The founder's. */
  config: K3sConfig;
  serverCa: string;
  /** The names in the API's certificate. */
  names: readonly string[];
  members: readonly Host[];
  /** Nodes that exist, and so have a node password on record. */
  nodeNames: readonly string[];
}

const mustBeEqual = [
  "agent-token",
  "cluster-cidr",
  "service-cidr",
  "cluster-dns",
  "cluster-domain",
  "disable-cloud-controller",
  "disable-helm-controller",
  "disable-network-policy",
  "egress-selector-mode",
  "embedded-registry",
  "flannel-backend",
  "flannel-external-ip",
  "flannel-ipv6-masq",
  "secrets-encryption",
  "secrets-encryption-provider",
] as const;

/** The hash in a secure token: of the file's exact bytes, or of the root's DER if the file is a chain. */
export function caHash(serverCa: string): string {
  const [, ...rest] = serverCa.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const root = rest.at(-1);
  return createHash("sha256")
    .update(root ? new X509Certificate(root).raw : serverCa)
    .digest("hex");
}

function parseToken(token: string): { hash?: string; user?: string; password: string } {
  const [, hash, user, password = token] = /^K10([0-9a-f]*)::([^:]*):(.*)$/.exec(token) ?? [];
  return { hash, user, password };
}

/** A server drops a token's prefix only if it names the expected user. */
function passwordOf(token: string, user: string): string {
  const parsed = parseToken(token);
  return parsed.user === user ? parsed.password : token;
}

export function caProblem(token: string, serverCa: string): string | undefined {
  const { hash } = parseToken(token);
  return hash && hash !== caHash(serverCa) ? "the token's CA hash is not that of the cluster's server CA" : undefined;
}

function tokenProblem({ role, config }: Joiner, cluster: JoinTarget): string | undefined {
  const { user = role === "server" ? "server" : "node", password } = parseToken(config.token);
  const serverPassword = passwordOf(cluster.config.token, "server");
  const passwords: Record<string, string> = { server: serverPassword };
  if (role === "agent") passwords.node = passwordOf(cluster.config["agent-token"], "node") || serverPassword;
  if (!(user in passwords)) return `the token's user "${user}" may not join as ${role}`;
  return password !== "" && password === passwords[user] ? undefined : "the token's password is wrong";
}

function settingsProblem({ config }: Joiner, cluster: JoinTarget): string | undefined {
  const different: string[] = mustBeEqual.filter((key) => String(config[key]) !== String(cluster.config[key]));
  if (config.disable.includes("servicelb") !== cluster.config.disable.includes("servicelb")) different.push("disable");
  return different.length > 0 ? `these settings differ from the cluster's: ${different.join(", ")}` : undefined;
}

function memberProblem({ name, config }: Joiner, cluster: JoinTarget): string | undefined {
  // One of k3s's CriticalControlArgs, which a joining server compares (pkg/cluster/bootstrap.go, compareConfig).
  if (cluster.members.some(({ setup }) => setup.config["supervisor-metrics"] !== config["supervisor-metrics"])) {
    return "these settings differ from the cluster's: supervisor-metrics";
  }
  if (cluster.members.some((member) => member.name === name)) return `${name} is still an etcd member`;
  const dead = cluster.members.find((member) => !member.live);
  return dead && `etcd takes no new member while ${dead.name} is down`;
}

type Joiner = Pick<NodeSetup, "name" | "role" | "config">;

/** Why a node's k3s does not start with this setup, if it does not, though the cluster knows the node. */
export function restartProblem(node: Joiner, cluster: JoinTarget): string | undefined {
  return (
    caProblem(node.config.token, cluster.serverCa) ??
    tokenProblem(node, cluster) ??
    (node.role === "server" ? settingsProblem(node, cluster) : undefined)
  );
}

/** Why the cluster turns a node away, if it does. */
export function joinProblem(joiner: Joiner, cluster: JoinTarget): string | undefined {
  const address = new URL(joiner.config.server ?? "").hostname;
  return (
    restartProblem(joiner, cluster) ??
    (cluster.names.includes(address) ? undefined : `${address} is not in the servers' tls-san`) ??
    (joiner.role === "server" ? memberProblem(joiner, cluster) : undefined) ??
    (cluster.nodeNames.includes(joiner.name) ? `Node ${joiner.name} exists, with another node password` : undefined)
  );
}
