/** The CPU and memory that a kubelet keeps back from pods: our defaults, and how `k3s.kubelet-arg` changes them. */
import type { Config } from "../../config/schema";
import type { NodePlan } from "./nodes";

export interface Room {
  cpuMilli: number;
  memoryMib: number;
}

/** What the kubelet keeps back for the OS and k3s. */
export const RESERVED: Record<NodePlan["role"], Room> = {
  server: { cpuMilli: 250, memoryMib: 1280 },
  agent: { cpuMilli: 100, memoryMib: 384 },
};
export const EVICTION_MIB = 200;

export interface Flag {
  /** Its place in config, for messages. */
  key: string;
  name: string;
  value: string;
}

/**
 * The flags under a key such as `kubelet-arg`. A hyphen after a flag's name is dropped: it only tells k3s to put the
 * value before its own.
 */
export function flagsOf({ k3s }: Pick<Config, "k3s">, setting: string): Flag[] {
  const args = k3s[setting];
  return (Array.isArray(args) ? args : []).map((arg, i) => {
    const [, name = "", value = ""] = /^(.*?)-*=(.*)$/.exec(arg) ?? [];
    return { key: `k3s.${setting}[${i}]`, name, value };
  });
}

/** Reads a Kubernetes quantity in cores or bytes. It returns NaN for other text. */
export function quantity(text: string): number {
  const [, amount, unit = ""] = /^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(m|k|[MGTPE]|[KMGTPE]i)?$/.exec(text) ?? [];
  if (unit === "m") return Number(amount) / 1000;
  const power = unit ? "KMGTPE".indexOf(unit.charAt(0).toUpperCase()) + 1 : 0;
  return Number(amount) * (unit.endsWith("i") ? 1024 : 1000) ** power;
}

/** Reads a quantity, or a percentage of `whole`. */
export const threshold = (text: string, whole: number): number =>
  /^[\d.]+%$/.test(text) ? (Number(text.slice(0, -1)) * whole) / 100 : quantity(text);

/** The pairs in a value such as `cpu=1,memory=1Gi` or `memory.available<1Gi`. */
export const pairsOf = ({ name, value }: Flag): string[][] =>
  value
    .split(",")
    .filter(Boolean)
    .map((pair) => pair.split(name.startsWith("eviction-") ? "<" : "=").map((part) => part.trim()));

/** Counts the CPUs in a list such as `0-1,3`. It returns NaN for other text. */
export function countCpus(list: string): number {
  const ranges = list.split(",").map((range) => /^(\d+)(?:-(\d+))?$/.exec(range.trim()) ?? []);
  return ranges.reduce((sum, [, first, last = first]) => sum + Number(last) - Number(first) + 1, 0);
}

const MIB = 2 ** 20;

/** k3s passes a repeated flag twice, and the kubelet merges the pairs: a user's `memory` leaves our `cpu` in place. */
export function keptBack(config: Pick<Config, "k3s">, role: NodePlan["role"], nodeMib: number): Room {
  const flags = flagsOf(config, "kubelet-arg");
  const named = (name: string) => flags.filter((flag) => flag.name === name);
  function last(name: string, resource: string, whole = 0): number | undefined {
    const text = named(name)
      .flatMap(pairsOf)
      .findLast(([key]) => key === resource)?.[1];
    const amount = threshold(text ?? "", whole);
    return Number.isNaN(amount) ? undefined : amount;
  }
  const ours = RESERVED[role];
  const cores = (last("system-reserved", "cpu") ?? ours.cpuMilli / 1000) + (last("kube-reserved", "cpu") ?? 0);
  const bytes =
    (last("system-reserved", "memory") ?? ours.memoryMib * MIB) +
    (last("kube-reserved", "memory") ?? 0) +
    (last("eviction-hard", "memory.available", nodeMib * MIB) ?? EVICTION_MIB * MIB);
  // If `reserved-cpus` is set, it replaces the CPU of both `system-reserved` and `kube-reserved`.
  const pinned = countCpus(named("reserved-cpus").at(-1)?.value ?? "");
  return { cpuMilli: Math.round((pinned || cores) * 1000), memoryMib: Math.ceil(bytes / MIB) };
}

/** The kubelet flags that `keptBack` counts. */
export const reservingFlags = (config: Pick<Config, "k3s">): Flag[] =>
  flagsOf(config, "kubelet-arg").filter(({ name }) =>
    /^((system|kube)-reserved|reserved-cpus|eviction-hard)$/.test(name),
  );
