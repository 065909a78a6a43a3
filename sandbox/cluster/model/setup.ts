import ipaddr from "ipaddr.js";
import { z } from "zod";
import { parseEnv, parseYaml, type Files } from "./user-data";

const list = z.union([z.string().transform((item) => [item]), z.array(z.string())]);
const commaList = list.transform((items) => items.flatMap((item) => item.split(",")).map((item) => item.trim()));
const ranges = commaList.refine((items) => items.every((item) => ipaddr.isValidCIDR(item)), "not a CIDR");
const flag = z.union([z.boolean(), z.stringbool()]).default(false);

/** The keys of config.yaml that the sandbox acts on, with k3s's defaults. Like k3s, it skips unknown ones. */
const configSchema = z.object({
  server: z.string().optional(),
  "cluster-init": flag,
  token: z.string().default(""),
  "agent-token": z.string().default(""),
  "tls-san": commaList.default([]),
  "node-name": z.string().optional(),
  "node-label": commaList.default([]),
  "node-taint": commaList.default([]),
  "kubelet-arg": list.default([]),
  "kube-apiserver-arg": list.default([]),
  "resolv-conf": z.string().optional(),
  "supervisor-metrics": flag,
  disable: commaList.default([]),
  "cluster-cidr": ranges.default(["10.42.0.0/16"]),
  "service-cidr": ranges.default(["10.43.0.0/16"]),
  "cluster-dns": commaList.default([]),
  "cluster-domain": z.string().default("cluster.local"),
  "disable-cloud-controller": flag,
  "disable-helm-controller": flag,
  "disable-network-policy": flag,
  "egress-selector-mode": z.string().default("agent"),
  "embedded-registry": flag,
  "flannel-backend": z.string().default("vxlan"),
  "flannel-external-ip": flag,
  "flannel-ipv6-masq": flag,
  "secrets-encryption": flag,
  "secrets-encryption-provider": z.string().default("aescbc"),
});

export type K3sConfig = z.infer<typeof configSchema>;

export const parseConfig = (text: string): K3sConfig => parseYaml(configSchema, text, "k3s's config");

const envSchema = z.object({
  ROLE: z.enum(["server", "agent"]),
  K3S_VERSION: z.string().regex(/^v\d+\.\d+\.\d+\+k3s\d+$/),
  JOIN_URL: z.url(),
  NODES_CIDR: z.cidrv4(),
  FOUND_UNTIL: z.string().regex(/^\d*$/).default(""),
  ROUTES: z.string().default(""),
  VOLUME_GIB: z.coerce.number().optional(),
});

/** What a server's user data tells it to become. */
export interface NodeSetup {
  name: string;
  role: "server" | "agent";
  version: string;
  joinUrl: string;
  nodesCidr: string;
  /** Whether it sets a default route over its private card, and name servers. */
  goesOutPrivately?: boolean;
  /** The size of the volume that it waits for, and makes Longhorn's disk. */
  volumeGib?: number;
  /** The config that it joins with. */
  config: K3sConfig;
  /** Only on the founder, which is the server that may start a new cluster. */
  founding?: Founding;
}

export interface Founding {
  untilMs: number;
  config: K3sConfig;
  /** Keyed by the path below k3s's tls folder. */
  tls: Files;
}

const tlsDir = "/etc/clawfleet/found/tls/";

/** Where cloud-init notes the server's id. */
export const INSTANCE_ID = "/var/lib/cloud/data/instance-id";

/** The kubelet's flags from the scripts that drop-ins run before k3s. Of each, only the line that writes one is read. */
function providerIdArgs(files: Files): string[] {
  return [...files]
    .filter(([path]) => path.startsWith("/etc/systemd/system/k3s.service.d/"))
    .map(([, unit]) => files.get(/^ExecStartPre=(\S+)/m.exec(unit)?.[1] ?? "") ?? "")
    .filter((script) => script.includes(INSTANCE_ID))
    .flatMap((script) => /kubelet-arg\+:.*(provider-id=\S*%s)/.exec(script)?.[1] ?? [])
    .map((arg) => arg.replace("%s", files.get(INSTANCE_ID) ?? ""));
}

/** Undefined if the files are not a node's; throws if they are broken. */
export function readSetup(files: Files, hostname: string): NodeSetup | undefined {
  const envText = files.get("/etc/clawfleet/node.env");
  if (envText === undefined) return undefined;
  const env = parseYaml(envSchema, JSON.stringify(parseEnv(envText)), "node.env");

  const read = (path: string) => {
    const text = files.get(path);
    if (text === undefined) throw new Error(`${path} is missing`);
    return parseYaml(z.record(z.string(), z.unknown()), text, path);
  };
  const main = "/etc/rancher/k3s/config.yaml";
  const dropIns = [...files.keys()].filter((path) => path.startsWith(`${main}.d/`)).sort();
  const configWith = (path: string) =>
    parseConfig(JSON.stringify(Object.assign({}, ...[main, ...dropIns, path].map(read))));

  const config = configWith("/etc/clawfleet/join.yaml");
  config["kubelet-arg"].push(...providerIdArgs(files));
  const start = "/etc/clawfleet/found/start.yaml";
  const tls = [...files].filter(([path]) => path.startsWith(tlsDir));
  return {
    name: config["node-name"] ?? hostname,
    role: env.ROLE,
    version: env.K3S_VERSION,
    joinUrl: env.JOIN_URL,
    nodesCidr: env.NODES_CIDR,
    goesOutPrivately:
      env.ROUTES.split(" ").includes("default") &&
      [...files].some(([path, text]) => path.startsWith("/etc/systemd/resolved.conf.d/") && /^DNS=\S/m.test(text)),
    volumeGib: env.VOLUME_GIB,
    config,
    founding: files.has(start)
      ? {
          untilMs: Number(env.FOUND_UNTIL) * 1000,
          config: configWith(start),
          tls: new Map(tls.map(([path, text]) => [path.slice(tlsDir.length), text])),
        }
      : undefined,
  };
}
