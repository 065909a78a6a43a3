/** A report for people. The verdict comes last, where the terminal leaves it in view. */
import { table } from "../shared/table";
import type { BackupsReport } from "./backups";
import type { CertificateReport, ClusterReport, NodeReport, Report } from "./judge";
import type { Volume } from "./observation";

const MAX_NODES_NAMED = 3;

const list = (items: string[]) => items.join(", ") || "-";

function nodeRow({ name, role, planned, registered, ready, cordoned, version }: NodeReport): string[] {
  const state = [!registered ? "missing" : ready ? "Ready" : "not Ready"];
  if (cordoned) state.push("cordoned");
  if (!planned) state.push("not planned");
  return [name, role, list(state), version ?? "-"];
}

function showVolume({ name, state, robustness, replicas }: Volume): string {
  const details = [state];
  if (robustness !== "unknown") details.push(robustness);
  if (replicas) details.push(`${replicas.healthy}/${replicas.wanted} replicas`);
  return `${name.replace(/.*\//, "")} (${list(details)})`;
}

function clusterTables({ nodes, versions, etcd, workloads }: ClusterReport): string[] {
  const versionRows = Object.entries(versions).map(([name, { wanted, running }]) => [name, wanted, list(running)]);
  const etcdRow = etcd && [
    `${etcd.healthy}/${etcd.members} healthy`,
    etcd.quorum ? "yes" : "no",
    etcd.readyz ? "ok" : "failing",
  ];
  const workloadRows = workloads.map(({ namespace, name, ready, wanted, nodes: on, volumes }) => [
    `${namespace}/${name}`,
    `${ready}/${wanted}`,
    list(volumes.map(showVolume)),
    on.length > MAX_NODES_NAMED ? `${on.length} nodes` : list(on),
  ]);
  return [
    table(["NODE", "ROLE", "STATE", "K3S"], nodes.map(nodeRow)),
    table(["COMPONENT", "RELEASE", "RUNNING"], versionRows),
    ...(etcdRow ? [table(["ETCD MEMBERS", "QUORUM", "/readyz/etcd"], [etcdRow])] : []),
    table(["WORKLOAD", "READY", "VOLUMES", "NODES"], workloadRows),
  ];
}

function certificateRow({ name, state, notAfter, daysLeft }: CertificateReport): string[] {
  const absence = state === "pending" ? "requested, not issued yet" : state;
  return [name, notAfter?.slice(0, 10) ?? absence, String(daysLeft ?? "-")];
}

function backupTable({ folder, parts }: BackupsReport): string {
  const rows = parts.map(({ name, newest, overdue }) => [name, newest ?? "none yet", overdue ? "overdue" : "ok"]);
  return table([`BACKUPS IN ${folder}`, "NEWEST", "STATE"], rows);
}

export function toTables({ healthy, problems, warnings = [], url, cluster, certificates, backups }: Report): string {
  return [
    `ClawManager: ${url}`,
    ...(cluster ? clusterTables(cluster) : []),
    table(["CERTIFICATE", "EXPIRES", "DAYS LEFT"], certificates.map(certificateRow)),
    ...(backups ? [backupTable(backups)] : []),
    ...warnings.map((warning) => `Warning: ${warning}.`),
    healthy ? "Healthy." : ["Unhealthy:", ...problems.map((problem) => `- ${problem}`)].join("\n"),
  ].join("\n\n");
}
