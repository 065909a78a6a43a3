import { quantity } from "../kube/objects";
import type { Host } from "../model/context";
import type { K3sConfig } from "../model/setup";

const reservedDomain = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const openPrefix = /^([^/]*\.)?(kubelet|node)\.kubernetes\.io\//;
const openKeys = [
  /^kubernetes\.io\/(arch|os|hostname)$/,
  /^beta\.kubernetes\.io\/(arch|os|instance-type)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$/,
];
const word = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";
const labelKey = `(?:[a-z0-9.-]{1,253}/)?${word}`;
const labelPattern = new RegExp(`^(${labelKey})=(${word})?$`);
const taintPattern = new RegExp(`^(${labelKey})(?:=(${word})?)?:(NoSchedule|PreferNoSchedule|NoExecute)$`);

function labelsOf(config: K3sConfig): Record<string, string> {
  const pairs = config["node-label"].map((label): [string, string] => {
    const [, key, value = ""] = labelPattern.exec(label) ?? [];
    if (!key) throw new Error(`the node-label "${label}" is malformed`);
    if (reservedDomain.test(key) && ![openPrefix, ...openKeys].some((open) => open.test(key))) {
      throw new Error(`a kubelet may not set the label ${key}`);
    }
    return [key, value];
  });
  return Object.fromEntries(pairs);
}

function taintsOf(config: K3sConfig) {
  return config["node-taint"].map((taint) => {
    const [, key, value, effect] = taintPattern.exec(taint) ?? [];
    if (!key || !effect) throw new Error(`the node-taint "${taint}" is malformed`);
    return { key, value, effect };
  });
}

export function kubeletArg(config: K3sConfig, name: string): string | undefined {
  const args = config["kubelet-arg"].map((arg) => arg.replace(/^--/, ""));
  return args.findLast((arg) => arg.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** How much of a resource the kubelet keeps from pods. */
function reserved(config: K3sConfig, resource: string, signal: string, capacity: number): number {
  const amount = (arg: string, prefix: string) => {
    const entries = kubeletArg(config, arg)?.split(",") ?? [];
    const text = entries.find((entry) => entry.startsWith(prefix))?.slice(prefix.length) ?? "0";
    const value = text.endsWith("%") ? (capacity * Number(text.slice(0, -1))) / 100 : quantity(text);
    if (Number.isNaN(value)) throw new Error(`the kubelet-arg ${arg} has the malformed amount "${text}"`);
    return value;
  };
  const total =
    amount("system-reserved", `${resource}=`) +
    amount("kube-reserved", `${resource}=`) +
    amount("eviction-hard", `${signal}<`);
  if (total > capacity) throw new Error(`the kubelet reserves more ${resource} than the server has`);
  return total;
}

export const diskBytes = (host: Pick<Host, "type">) => host.type.disk * 1e9;

function resourcesOf(host: Pick<Host, "type" | "setup">) {
  const { config } = host.setup;
  const [cpu, memory, disk] = [host.type.cores, host.type.memory * 2 ** 30, diskBytes(host)];
  const format = (cores: number, bytes: number, storage: number) => ({
    cpu: `${Math.round(cores * 1000)}m`,
    memory: `${Math.floor(bytes / 1024)}Ki`,
    "ephemeral-storage": String(Math.floor(storage)),
    pods: kubeletArg(config, "max-pods") ?? "110",
  });
  return {
    capacity: format(cpu, memory, disk),
    allocatable: format(
      cpu - reserved(config, "cpu", "cpu", cpu),
      memory - reserved(config, "memory", "memory.available", memory),
      disk - reserved(config, "ephemeral-storage", "nodefs.available", disk),
    ),
  };
}

/** The Node that a host registers. Throws if its kubelet would refuse to start. */
export function nodeOf(host: Host) {
  const { name, address, diskId, setup } = host;
  const architecture = host.type.architecture === "arm" ? "arm64" : "amd64";
  const isServer = setup.role === "server";
  return {
    metadata: {
      name,
      labels: {
        "kubernetes.io/arch": architecture,
        "kubernetes.io/os": "linux",
        "kubernetes.io/hostname": name,
        "node.kubernetes.io/instance-type": "k3s",
        ...(isServer && { "node-role.kubernetes.io/control-plane": "true", "node-role.kubernetes.io/etcd": "true" }),
        ...labelsOf(setup.config),
      },
      annotations: isServer
        ? { "etcd.k3s.cattle.io/node-name": memberName(host), "etcd.k3s.cattle.io/node-address": address }
        : {},
    },
    spec: { providerID: kubeletArg(setup.config, "provider-id") ?? `k3s://${name}`, taints: taintsOf(setup.config) },
    status: {
      ...resourcesOf(host),
      addresses: [
        { type: "InternalIP", address },
        { type: "Hostname", address: name },
      ],
      nodeInfo: { architecture, operatingSystem: "linux", kubeletVersion: setup.version, systemUUID: diskId },
    },
  };
}

export const memberName = (host: Host) => `${host.name}-${host.diskId.slice(0, 8)}`;
