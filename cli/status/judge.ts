/** Compares what was observed with the stack's plan. */
import { tenantShortage } from "../../plan/live/tenants";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import type { BackupsReport } from "./backups";
import {
  NAMESPACES,
  type Observation,
  type ObservedCertificate,
  type ObservedCluster,
  type Volume,
  type Workload,
} from "./observation";

const WARNING_DAYS = 14;
const DAY_MS = 86_400_000;

export interface NodeReport {
  name: string;
  role: string;
  planned: boolean;
  registered: boolean;
  ready: boolean;
  cordoned: boolean;
  version: string | null;
}

export interface ClusterReport {
  nodes: NodeReport[];
  /** Only of what the stack installs itself. */
  versions: Partial<Record<"k3s" | "longhorn", { wanted: string; running: string[] }>>;
  /** Absent on a cluster that the user brought. */
  etcd?: { members: number; healthy: number; quorum: boolean; readyz: boolean };
  workloads: Workload[];
  volumes: Volume[];
}

export type CertificateReport = Pick<ObservedCertificate, "name" | "state"> & {
  notAfter: string | null;
  daysLeft: number | null;
};

/** What `--json` prints. */
export interface Report {
  healthy: boolean;
  problems: string[];
  /** What will become a problem if nothing is done. Absent if there is none. */
  warnings?: string[];
  url: string;
  /** Null when the API cannot be reached, since nothing is known of it then. */
  cluster: ClusterReport | null;
  certificates: CertificateReport[];
  backups?: BackupsReport;
}

function compareNodes(planned: Observation["planned"], { nodes }: ObservedCluster): NodeReport[] {
  const unplanned = nodes.filter((node) => !planned.some(({ name }) => name === node.name));
  return [...planned, ...unplanned].map(({ name, role }, index) => {
    const node = nodes.find((candidate) => candidate.name === name);
    const { ready = false, cordoned = false, version = null } = node ?? {};
    return { name, role, planned: index < planned.length, registered: node !== undefined, ready, cordoned, version };
  });
}

function summarise({ planned, release, ownCluster }: Observation, cluster: ObservedCluster): ClusterReport {
  const { nodes, etcdReadyz, longhorn, workloads, volumes } = cluster;
  const storage = { longhorn: { wanted: release.longhorn, running: longhorn ? [longhorn] : [] } };
  if (ownCluster) {
    const ours = workloads.filter(({ namespace }) => ownCluster.longhorn || namespace !== LONGHORN_NAMESPACE);
    const mounted = ours.flatMap((workload) => workload.volumes);
    const rest = ownCluster.longhorn ? { versions: storage, volumes } : { versions: {}, volumes: mounted };
    return { nodes: compareNodes(nodes, cluster), workloads: ours, ...rest };
  }
  const members = nodes.filter(({ voter }) => voter !== undefined);
  const voters = members.filter(({ voter }) => voter);
  const healthy = voters.filter(({ ready }) => ready).length;
  return {
    nodes: compareNodes(planned, cluster),
    versions: {
      k3s: { wanted: release.k3s, running: [...new Set(nodes.map(({ version }) => version))].sort() },
      ...storage,
    },
    etcd: { members: members.length, healthy, quorum: healthy > voters.length / 2, readyz: etcdReadyz === 200 },
    workloads,
    volumes,
  };
}

function* fleetProblems({ nodes, versions: { k3s }, etcd }: ClusterReport): Iterable<string> {
  if (!k3s || !etcd) return;
  for (const { name, planned, registered, ready, version } of nodes) {
    if (!planned) yield `node ${name} is registered, but is not one of the stack's`;
    if (!registered) yield `node ${name} is missing from the cluster`;
    else if (!ready) yield `node ${name} is not Ready`;
    if (version && version !== k3s.wanted) yield `node ${name} runs k3s ${version}, not ${k3s.wanted}`;
  }
  const members = `${etcd.healthy} of ${etcd.members} members are healthy`;
  if (!etcd.quorum) yield `etcd has no quorum: ${members}`;
  else if (etcd.healthy < etcd.members) yield `etcd is degraded: ${members}`;
  if (!etcd.readyz) yield "etcd fails the API server's check /readyz/etcd";
}

function* serviceProblems({ versions: { longhorn }, workloads, volumes }: ClusterReport): Iterable<string> {
  const [running = "no known version"] = longhorn?.running ?? [];
  if (longhorn && running !== longhorn.wanted) yield `Longhorn runs ${running}, not ${longhorn.wanted}`;
  for (const namespace of NAMESPACES.filter((name) => longhorn ?? name !== LONGHORN_NAMESPACE)) {
    if (!workloads.some((workload) => workload.namespace === namespace))
      yield `namespace ${namespace} has no workloads`;
  }
  for (const { kind, namespace, name, ready, wanted } of workloads) {
    if (ready < wanted) yield `${kind} ${namespace}/${name} has ${ready} of ${wanted} replicas ready`;
  }
  for (const { name, robustness, replicas } of volumes) {
    if (robustness === "degraded" || robustness === "faulted") yield `volume ${name} is ${robustness}`;
    else if (replicas && replicas.healthy < replicas.wanted) {
      yield `volume ${name} has ${replicas.healthy} of ${replicas.wanted} replicas`;
    }
  }
}

function* missingAddOns({ addOns = [] }: Observation, { workloads }: ClusterReport): Iterable<string> {
  for (const { namespace = "", workloads: planned } of addOns) {
    for (const { kind, name } of planned) {
      const exists = workloads.some((one) => one.namespace === namespace && one.kind === kind && one.name === name);
      if (!exists) yield `${kind} ${namespace}/${name} is missing`;
    }
  }
}

function withDaysLeft(certificate: ObservedCertificate, now: Date): CertificateReport {
  if (certificate.state !== "issued") return { ...certificate, notAfter: null, daysLeft: null };
  return { ...certificate, daysLeft: Math.floor((Date.parse(certificate.notAfter) - now.getTime()) / DAY_MS) };
}

/** A pending certificate is no problem: the edge serves its own until Let's Encrypt has issued it. */
function* certificateProblems(certificates: CertificateReport[]): Iterable<string> {
  for (const { name, state, notAfter, daysLeft } of certificates) {
    if (state === "missing" || state === "unreadable") yield `certificate ${name} is ${state}`;
    if (notAfter === null || daysLeft === null || daysLeft >= WARNING_DAYS) continue;
    yield `certificate ${name} ${daysLeft < 0 ? "expired" : "expires"} on ${notAfter.slice(0, 10)}`;
  }
}

export function judge(observed: Observation, now: Date, backups?: BackupsReport): Report {
  const certificates = observed.certificates.map((certificate) => withDaysLeft(certificate, now));
  const problems = [];
  let cluster = null;
  if ("unreachable" in observed.cluster) {
    problems.push(`the Kubernetes API is unreachable at ${observed.cluster.unreachable}`);
  } else {
    cluster = summarise(observed, observed.cluster);
    problems.push(...fleetProblems(cluster), ...serviceProblems(cluster), ...missingAddOns(observed, cluster));
  }
  problems.push(...certificateProblems(certificates), ...(backups?.problems ?? []));
  const shortage = tenantShortage(observed.tenants);
  return {
    healthy: problems.length === 0,
    problems,
    ...(shortage && { warnings: [`${shortage}; run \`pulumi up\`, which prepares more`] }),
    url: observed.url,
    cluster,
    certificates,
    ...(backups && { backups }),
  };
}
