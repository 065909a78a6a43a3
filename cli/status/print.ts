/** A report for people. The verdict comes last, where the terminal leaves it in view. */
import type { Volume } from "./facts";
import type { CertificateReport, ClusterReport, NodeReport, Report } from "./judge";

const MAX_NODES_NAMED = 3;

function table(header: string[], rows: string[][]): string {
  const lines = [header, ...rows];
  const widths = header.map((_, column) => Math.max(...lines.map((cells) => cells[column]?.length ?? 0)));
  const pad = (cells: string[]) => cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return lines.map((cells) => pad(cells).trimEnd()).join("\n");
}

const list = (items: string[]) => items.join(", ") || "-";

function nodeRow({ name, role, planned, registered, ready, cordoned, version }: NodeReport): string[] {
  const state = [!registered ? "missing" : ready ? "Ready" : "not Ready"];
  if (cordoned) state.push("cordoned");
  if (!planned) state.push("not planned");
  return [name, role, list(state), version ?? "-"];
}

function showVolume({ name, state, robustness }: Volume): string {
  return `${name.replace(/.*\//, "")} (${robustness === "unknown" ? state : `${state}, ${robustness}`})`;
}

function clusterTables({ nodes, versions, etcd, workloads }: ClusterReport): string[] {
  const versionRows = Object.entries(versions).map(([name, { wanted, running }]) => [name, wanted, list(running)]);
  const etcdRow = [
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
    table(["ETCD MEMBERS", "QUORUM", "/readyz/etcd"], [etcdRow]),
    table(["WORKLOAD", "READY", "VOLUMES", "NODES"], workloadRows),
  ];
}

function certificateRow({ name, state, notAfter, daysLeft }: CertificateReport): string[] {
  const absence = state === "pending" ? "requested, not issued yet" : state;
  return [name, notAfter?.slice(0, 10) ?? absence, String(daysLeft ?? "-")];
}

export function toTables({ healthy, problems, url, cluster, certificates }: Report): string {
  return [
    `ClawManager: ${url}`,
    ...(cluster ? clusterTables(cluster) : []),
    table(["CERTIFICATE", "EXPIRES", "DAYS LEFT"], certificates.map(certificateRow)),
    healthy ? "Healthy." : ["Unhealthy:", ...problems.map((problem) => `- ${problem}`)].join("\n"),
  ].join("\n\n");
}
