/**
 * k3s passes flags on unchecked. This refuses those that would stop a node from starting or would contradict the plan.
 */
import path from "node:path";
import type { Config } from "../../config/schema";
import { HIDDEN, type Problem } from "../../config/values/problems";
import type { FleetPlan } from "../fleet";
import { findType, type Catalog } from "../fleet/project";
import { countCpus, flagsOf, keptBack, pairsOf, quantity, threshold, type Flag } from "../fleet/reservations";
import { PORTS } from "../names/labels";

/** Returns what is wrong with a flag's value, if anything. */
type Check = (flag: Flag) => string | undefined;

/** Flags whose value is a path that the program itself creates, or the name of a cgroup. */
const NOT_READ =
  /^(audit-log-path|log-(file|dir|outputs)|lock-file|(flex-)?volume-plugin-dir|pod-manifest-path|cert-dir|[\w-]*cgroups?(-root)?)$/;
const NAMES_FILE = /(^|-)((ca|cert|key|crl)?file|(kube)?config|conf|config-dir|bin-dir|sni-cert-key)$/;
/** The files that every node has, from Ubuntu, from k3s or from clawfleet. */
const ON_EVERY_NODE = [
  /^\/etc\/ssl\/certs\/ca-certificates\.crt$/,
  /^\/(run\/systemd\/resolve|etc\/clawfleet)\/resolv\.conf$/,
  /^\/var\/lib\/rancher\/k3s\/server\/tls\/(etcd\/)?((client|server|serving|peer|request-header)[\w-]*\.(crt|key)|service(\.current)?\.key)$/,
  /^\/var\/lib\/rancher\/k3s\/server\/cred\/(encryption-config\.json|(admin|api-server|controller|scheduler)\.kubeconfig)$/,
  /^\/var\/lib\/rancher\/k3s\/agent\/((client|server|serving)-[\w-]+\.(crt|key)|kube(let|proxy)\.kubeconfig)$/,
];

const missingFile: Check = ({ name, value }) => {
  if (value === "" || NOT_READ.test(name) || !(NAMES_FILE.test(name) || /^\.{0,2}\/[\w.]/.test(value)))
    return undefined;
  // These flags name no file, though their names or values look as if they did.
  if (/^(true|false)$/.test(value) || /^runtime-config$|-(prefix|allow-paths)$/.test(name)) return undefined;
  if (name === "resolv-conf" && value === "/etc/resolv.conf") {
    return "but that file names a resolver on the node's loopback, which no pod can reach; remove the flag";
  }
  const files = value.split(",").map((file) => path.posix.normalize(file));
  if (files.every((file) => ON_EVERY_NODE.some((known) => known.test(file)))) return undefined;
  return "but nothing writes that file on the nodes, so the program or its pods would not start; remove the flag";
};

const ours =
  (what: string): Check =>
  () =>
    `but clawfleet relies on ${what}; remove the flag`;

/** Checks that a flag only repeats the planned value. */
const only =
  (planned: string | number, why: string): Check =>
  ({ value }) =>
    value === String(planned) ? undefined : `but it must be ${planned}, ${why}; remove the flag`;

const amounts: Check = (flag) => {
  const read = flag.name === "eviction-hard" ? (text: string) => threshold(text, 1) : quantity;
  if (pairsOf(flag).every((pair) => pair.length === 2 && !Number.isNaN(read(pair[1] ?? "")))) return undefined;
  const example = flag.name === "eviction-hard" ? "memory.available<500Mi" : "cpu=200m,memory=1Gi";
  return `but the kubelet would not start; give amounts as Kubernetes writes them, such as ${flag.name}=${example}`;
};

/** A node's pods share one /24. */
const MAX_PODS = 254;
/** Every node runs four pods of Longhorn and one of kured. About 30 more pods are spread over the cluster. */
const PLATFORM_PODS = { perNode: 5, shared: 30 };

function podSlots(nodes: number, slots: (value: number) => number): Check {
  const least = PLATFORM_PODS.perNode + Math.ceil(PLATFORM_PODS.shared / Math.max(1, nodes));
  return ({ name, value }) => {
    if (!/^\d+$/.test(value)) return `but must be a whole number, such as ${name}=110`;
    // Zero means the kubelet's default.
    if (Number(value) === 0) return undefined;
    if (slots(Number(value)) < least)
      return `but the platform's own pods need room for ${least} on each node; raise it`;
    return name === "max-pods" && Number(value) > MAX_PODS
      ? `but a node has a /24 of network.podCidr for its pods; use ${MAX_PODS} or fewer`
      : undefined;
  };
}

const nodePorts: Check = ({ value }) => {
  const [, first, sign, second] = /^(\d+)([-+])(\d+)$/.exec(value) ?? [];
  const last = sign === "+" ? Number(first) + Number(second) : Number(second);
  if (Number(first) <= PORTS.http && last >= PORTS.https) return undefined;
  return `but the edge listens on the node ports ${PORTS.http} to ${PORTS.https}; use a range that holds them`;
};

const keeps =
  (wanted: boolean, names: string[], why: string): Check =>
  ({ value }) =>
    names.every((name) => value.split(",").includes(name) === wanted)
      ? undefined
      : `but ${why}; ${wanted ? "keep" : "leave out"} ${names.join(" and ")}`;

/** The checks, keyed by k3s setting and then by a pattern for the flag's name. */
function checksOf({ network, nodes }: FleetPlan, fewestCores: number): Record<string, Record<string, Check>> {
  const podCidr = only(network.podCidr, "as network.podCidr is");
  const serviceCidr = only(network.serviceCidr, "as network.serviceCidr is");
  const nodeName = ours("each node's own name and address");
  const untainted = nodes.filter(({ taints }) => taints.every(({ effect }) => effect === "PreferNoSchedule")).length;
  return {
    "kubelet-arg": {
      "(system|kube)-reserved|eviction-hard": amounts,
      "reserved-cpus": ({ value }) =>
        countCpus(value) > 0 && Math.max(...value.split(/[,-]/).map(Number)) < fewestCores
          ? undefined
          : `but must list CPUs that every node has, from 0 to ${fewestCores - 1}`,
      "max-pods": podSlots(untainted, (pods) => pods),
      "pods-per-core": podSlots(untainted, (pods) => pods * fewestCores),
      "cluster-dns": only(network.clusterDns, "the address of the cluster's DNS in network.serviceCidr"),
      "cluster-domain": only("cluster.local", "under which the workloads find each other"),
      "cloud-provider": only("external", "as k3s sets it"),
      "root-dir": only("/var/lib/kubelet", "where the volume drivers look"),
      "register-node": only("true", "or no node would join"),
      "hostname-override|node-ip|provider-id": nodeName,
      "pod-cidr": () => "but each node gets its own part of network.podCidr; remove the flag",
      "node-labels|register-with-taints": () => "but it would replace those of the pool; use its labels and taints",
      "(container-runtime|image-service)-endpoint": only("unix:///run/k3s/containerd/containerd.sock", "k3s's own"),
    },
    "kube-proxy-arg": { "cluster-cidr": podCidr, "hostname-override": nodeName },
    "kube-apiserver-arg": {
      "service-cluster-ip-range": serviceCidr,
      "service-node-port-range": nodePorts,
      "advertise-address|secure-port|etcd-servers": ours("the addresses that k3s gives the API server and etcd"),
      "allow-privileged": only("true", "for Longhorn and for updates of the hosts"),
      "authorization-mode": keeps(true, ["Node", "RBAC"], "the rights of nodes and of the app rest on both"),
      "disable-admission-plugins": keeps(false, ["ValidatingAdmissionPolicy"], "it fences in the users' agents"),
    },
    "kube-controller-manager-arg": {
      "cluster-cidr": podCidr,
      "service-cluster-ip-range": serviceCidr,
      "node-cidr-mask-size(-ipv4)?": only(24, "as the network policies and the size of network.podCidr assume"),
      "allocate-node-cidrs": only("true", "or no pod would get an address"),
    },
    "kube-scheduler-arg": {},
    "etcd-arg": {
      "name|(data|wal)-dir|force-new-cluster|initial-(cluster(-state)?|advertise-peer-urls)|(listen-(client|peer)|advertise-client)-urls":
        ours("k3s to name, place and join etcd's members"),
    },
  };
}

/** A kubelet does not start if it reserves more than its node has, so this checks even nodes that no workload needs. */
function* reservationProblems(config: Config, { nodes, groups }: FleetPlan, catalog: Catalog): Iterable<Problem> {
  const autoscaled = groups.map((group) => ({ ...group, role: "agent" as const }));
  for (const { role, serverType, typeKey } of [...nodes, ...autoscaled]) {
    const type = findType(catalog, serverType);
    if (!type) continue;
    const mib = type.memoryGb * 1024;
    const [kept, usual] = [keptBack(config, role, mib), keptBack({ k3s: {} }, role, mib)];
    const isMore = kept.cpuMilli > usual.cpuMilli || kept.memoryMib > usual.memoryMib;
    // Some room must be left, since Longhorn's pods run on every node.
    if (!isMore || (kept.cpuMilli <= type.cores * 880 && kept.memoryMib <= mib * 0.9)) continue;
    const fix =
      `but with it the kubelet keeps back ${kept.cpuMilli}m of CPU and ${kept.memoryMib}Mi, which leaves no room on ` +
      `a ${serverType}; reserve less, or choose a larger ${typeKey}`;
    yield { key: "k3s.kubelet-arg", value: HIDDEN, fix };
    return;
  }
}

export function* k3sFlagProblems(config: Config, fleet: FleetPlan, catalog: Catalog): Iterable<Problem> {
  const cores = [...fleet.nodes, ...fleet.groups].map(
    ({ serverType }) => findType(catalog, serverType)?.cores ?? Infinity,
  );
  for (const [setting, checks] of Object.entries(checksOf(fleet, Math.min(...cores)))) {
    for (const flag of flagsOf(config, setting)) {
      const [, check = missingFile] =
        Object.entries(checks).find(([names]) => new RegExp(`^(${names})$`).test(flag.name)) ?? [];
      const fix = check(flag);
      if (fix) yield { key: flag.key, value: `${flag.name}=${flag.value}`, fix };
    }
  }
  yield* reservationProblems(config, fleet, catalog);
}
