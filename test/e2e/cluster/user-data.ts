import { createHash } from "node:crypto";
import { stringify } from "yaml";
import { newAuthority, newKey, type KeyPair } from "../../../sandbox/cluster/model/pki";

export const joinAddress = "10.0.0.10";
export const nodesCidr = "10.0.1.0/24";

export interface Trust {
  serverCa: KeyPair;
  clientCa: KeyPair;
  /** The start of a secure token. */
  prefix: string;
}

export async function newTrust(): Promise<Trust> {
  const [serverCa, clientCa] = [await newAuthority("server-ca"), await newAuthority("client-ca")];
  return { serverCa, clientCa, prefix: `K10${createHash("sha256").update(serverCa.cert).digest("hex")}::` };
}

export interface NodeOptions {
  role: "founder" | "server" | "agent";
  joinUrl?: string;
  foundUntil?: number;
  version?: string;
  config?: object;
}

export function cloudConfig(files: Record<string, string>): string {
  const write_files = Object.entries(files).map(([path, text]) => ({ path, encoding: "b64", content: btoa(text) }));
  return `#cloud-config\n${stringify({ write_files })}`;
}

export function nodeFiles(name: string, trust: Trust, options: NodeOptions): Record<string, string> {
  const { role, joinUrl = `https://${joinAddress}:6443`, foundUntil = Math.round(Date.now() / 1000) + 600 } = options;
  const serverConfig = {
    token: `${trust.prefix}server:serverpw`,
    "agent-token": "agentpw",
    "tls-san": [joinAddress, "api.test"],
    disable: ["local-storage"],
  };
  const config = role === "agent" ? { token: `${trust.prefix}node:agentpw` } : serverConfig;
  const env = {
    ROLE: role === "agent" ? "agent" : "server",
    K3S_VERSION: options.version ?? "v1.34.9+k3s1",
    JOIN_URL: joinUrl,
    NODES_CIDR: nodesCidr,
    FOUND_UNTIL: role === "founder" ? foundUntil : "",
  };
  return {
    "/etc/rancher/k3s/config.yaml": stringify({ "node-name": name, ...config, ...options.config }),
    "/etc/clawfleet/node.env": Object.entries(env)
      .map(([key, value]) => `${key}='${value}'\n`)
      .join(""),
    "/etc/clawfleet/join.yaml": `server: ${joinUrl}\n`,
    ...(role === "founder" && {
      "/etc/clawfleet/found/start.yaml": "cluster-init: true\n",
      "/etc/clawfleet/found/tls/server-ca.crt": trust.serverCa.cert,
      "/etc/clawfleet/found/tls/server-ca.key": trust.serverCa.key,
      "/etc/clawfleet/found/tls/client-ca.crt": trust.clientCa.cert,
      "/etc/clawfleet/found/tls/client-ca.key": trust.clientCa.key,
      "/etc/clawfleet/found/tls/service.key": newKey(),
    }),
  };
}
