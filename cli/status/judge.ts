/** Compares what was observed with the stack's plan. */
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import { poolSizes } from "./autoscaled";
import { certificateFindings, clusterFindings, problem, see, tenantFindings, unreachable } from "./findings";
import type { Observation, ObservedCertificate, ObservedCluster, StateServer } from "./observation";
import type {
  AddOnReport,
  BackupsReport,
  CertificateReport,
  ClusterReport,
  Finding,
  NodeReport,
  Report,
} from "./report";

const DAY_MS = 86_400_000;

function compareNodes(
  planned: Observation["planned"],
  { nodes }: ObservedCluster,
  servers: StateServer[] = [],
  groups: string[] = [],
): NodeReport[] {
  const isIn = (all: { name: string }[], name: string) => all.some((one) => one.name === name);
  const unsettled = servers.filter(({ name }) => !isIn(planned, name));
  const ours = [...planned, ...unsettled];
  return [...ours, ...nodes.filter(({ name }) => !isIn(ours, name))].map(({ name, role }) => {
    const node = nodes.find((candidate) => candidate.name === name);
    const server = unsettled.find((candidate) => candidate.name === name);
    const { ready = false, cordoned = false, version = null, usage, autoscaled } = node ?? {};
    const report = {
      name,
      role,
      planned: isIn(ours, name) || groups.includes(autoscaled?.group ?? ""),
      registered: node !== undefined,
      ready,
      cordoned,
      version,
      usage,
      ...(autoscaled && { autoscaled }),
    };
    return server ? { ...report, unsettled: server.joined ? "joined" : "joining" } : report;
  });
}

function compareAddOns({ addOns }: Observation, { workloads }: ObservedCluster): AddOnReport[] | undefined {
  return addOns?.map(({ key, namespace, workloads: planned }) => ({
    key,
    namespace,
    workloads: planned.map(({ kind, name }) => {
      const found = workloads.find((one) => one.namespace === namespace && one.kind === kind && one.name === name);
      return { kind, name, state: !found ? "missing" : found.ready < found.wanted ? "not ready" : "ready" };
    }),
  }));
}

function summarise(observed: Observation, cluster: ObservedCluster): ClusterReport {
  const { planned, servers, release, ownCluster, autoscaled } = observed;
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
    nodes: compareNodes(
      planned,
      cluster,
      servers,
      autoscaled?.flatMap(({ groups }) => groups),
    ),
    ...(autoscaled && { autoscaled: poolSizes(autoscaled, nodes) }),
    versions: {
      k3s: { wanted: release.k3s, running: [...new Set(nodes.map(({ version }) => version))].sort() },
      ...storage,
    },
    etcd: { members: members.length, healthy, quorum: healthy > voters.length / 2, readyz: etcdReadyz === 200 },
    workloads,
    volumes,
  };
}

function withDaysLeft(certificate: ObservedCertificate, now: Date): CertificateReport {
  if (certificate.state !== "issued") return { ...certificate, notAfter: null, daysLeft: null };
  return { ...certificate, daysLeft: Math.floor((Date.parse(certificate.notAfter) - now.getTime()) / DAY_MS) };
}

export function judge(observed: Observation, now: Date, backups?: BackupsReport): Report {
  const certificates = observed.certificates.map((certificate) => withDaysLeft(certificate, now));
  const findings: Finding[] = [];
  let cluster: ClusterReport | null = null;
  if ("unreachable" in observed.cluster) {
    findings.push(unreachable(observed.cluster.unreachable));
  } else {
    const { instances, room, reboots } = observed.cluster;
    const addOns = compareAddOns(observed, observed.cluster);
    cluster = { ...summarise(observed, observed.cluster), addOns, instances, room, reboots };
    findings.push(...clusterFindings(cluster, now), ...tenantFindings(observed.tenants));
  }
  findings.push(...certificateFindings(certificates));
  for (const text of backups?.problems ?? []) findings.push(problem(text, see("a-backup-is-late")));
  const texts = (severity: Finding["severity"]) =>
    findings.filter((one) => one.severity === severity).map(({ text }) => text);
  const problems = texts("problem");
  return {
    healthy: problems.length === 0,
    problems,
    warnings: texts("warning"),
    findings,
    url: observed.url,
    cluster,
    certificates,
    ...(backups && { backups }),
  };
}
