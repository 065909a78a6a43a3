/** A report for people: the verdict and what to do, and then the figures. */
import { countOf, describeRoom } from "../../plan/capacity/output";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { age } from "../shared/table";
import { allVolumes, FILLING, isOfUser } from "./findings";
import { bar, fitted, wrap } from "./layout";
import type { Volume, Workload } from "./observation";
import type {
  AddOnReport,
  BackupsReport,
  CertificateReport,
  ClusterReport,
  Finding,
  NodeReport,
  Report,
} from "./report";
import { shareOf } from "./usage";

/** Of the findings with the same advice, this many are shown. */
const SHOWN = 5;

const lines = (...all: (string | false | undefined)[]): string => all.filter(Boolean).join("\n");
const sentence = (text: string): string => wrap(text, "", "  ");

function verdict({ healthy, problems, warnings, url }: Report): string {
  const counts = [
    problems.length > 0 && countOf(problems.length, "problem"),
    warnings.length > 0 && countOf(warnings.length, "warning"),
  ].filter(Boolean);
  return sentence(
    `${healthy ? "Healthy" : "Unhealthy"}${counts.length > 0 ? `, with ${counts.join(" and ")}` : ""}. ClawManager is at ${url}`,
  );
}

function findingBlocks(findings: Finding[], severity: Finding["severity"], label: string): string[] {
  const ofSeverity = findings.filter((one) => one.severity === severity);
  return [...new Set(ofSeverity.map(({ advice }) => advice))].map((advice) => {
    const texts = ofSeverity.filter((one) => one.advice === advice).map(({ text }) => text);
    const shown =
      texts.length > SHOWN ? [...texts.slice(0, SHOWN), `${texts.length - SHOWN} more, which --json lists`] : texts;
    return lines(...shown.map((text) => wrap(text, label)), wrap(advice, "→ ".padStart(label.length + 2)));
  });
}

function stateOf(
  { name, planned, registered, ready, cordoned, unsettled, autoscaled }: NodeReport,
  { reboots }: ClusterReport,
): string {
  if (reboots?.lock.state === "rebooting" && reboots.lock.node === name) return "rebooting";
  if (unsettled === "joining" && !ready) return "not joined";
  if (autoscaled?.state === "passing") return ready ? "leaving" : "coming or going";
  const state = !registered ? "missing" : ready ? "Ready" : "not Ready";
  return [state, cordoned && "cordoned", !planned && "not planned"].filter(Boolean).join(", ");
}

function nodeBlock(cluster: ClusterReport): string {
  const { nodes, versions, etcd, autoscaled = [] } = cluster;
  const rows = nodes.map((node) => {
    const { cpu, memory, disk, unmeasured } = node.usage ?? {};
    const mark = unmeasured ? "*" : "";
    return [node.name, stateOf(node, cluster), bar(cpu) + mark, bar(memory) + mark, bar(disk)];
  });
  const reasons = [...new Set(nodes.flatMap(({ usage }) => usage?.unmeasured ?? []))];
  const runs = (label: string, { running = [] }: { running?: string[] } = {}) =>
    running.length > 0 && `${label} ${running.join(" and ")}.`;
  const facts = [
    runs("k3s", versions.k3s),
    runs("Longhorn", versions.longhorn),
    etcd && `Healthy members of etcd: ${etcd.healthy} of ${etcd.members}.`,
    ...autoscaled.map(
      (one) => `The autoscaled pool ${one.pool} has ${countOf(one.nodes, "node")}, of ${one.min} to ${one.max}.`,
    ),
  ];
  return lines(
    fitted(["NODE", "STATE", "CPU", "MEMORY", "DISK"], rows),
    reasons.length > 0 &&
      wrap(`What its pods request. The node's kubelet gave no measurements (${reasons.join("; ")}).`, "* "),
    sentence(facts.filter(Boolean).join(" ")),
  );
}

const isWell = ({ ready, wanted, trouble }: Workload): boolean => ready >= wanted && !trouble?.stuck;

function workloadBlock({ workloads }: ClusterReport): string {
  const isShown = (one: Workload) => [NAMESPACE, EDGE.namespace].includes(one.namespace) || !isWell(one);
  const rows = workloads
    .filter(isShown)
    .map(({ namespace, name, ready, wanted, nodes }) => [
      `${namespace}/${name}`,
      `${ready}/${wanted}`,
      nodes.length > 1 ? `${nodes.length} nodes` : (nodes[0] ?? "-"),
    ]);
  const folded = workloads.length - rows.length;
  return lines(
    fitted(["WORKLOAD", "READY", "ON"], rows),
    folded > 0 && `Also ready: ${countOf(folded, "system workload")}.`,
  );
}

function addOnBlock({ addOns = [], reboots }: ClusterReport): string {
  const describe = ({ key, workloads }: AddOnReport) => {
    const ready = workloads.filter(({ state }) => state === "ready").length;
    const state =
      workloads.length === 0
        ? "on"
        : ready === workloads.length
          ? "ready"
          : `${ready} of ${workloads.length} workloads ready`;
    const waiting = key === "reboots" ? (reboots?.waiting.length ?? 0) : 0;
    return [key, waiting > 0 ? `${state}; ${countOf(waiting, "node")} to reboot` : state];
  };
  return addOns.length > 0 ? fitted(["ADD-ON", "STATE"], addOns.map(describe)) : "";
}

function claimRow({ name, state, robustness, replicas, bytes, use }: Volume): string[] {
  const size = bytes ? `${Number((bytes / 2 ** 30).toFixed(1))} GiB` : "-";
  const health = ["unknown", "healthy"].includes(robustness) ? state : robustness;
  return [name, bar(use), size, health, replicas ? `${replicas.healthy}/${replicas.wanted}` : "-"];
}

function claimBlock(cluster: ClusterReport): string {
  const volumes = allVolumes(cluster);
  const needsCare = ({ replicas, use }: Volume) =>
    (replicas !== undefined && replicas.healthy < replicas.wanted) || (use !== undefined && shareOf(use) >= FILLING);
  const shown = volumes.filter((one) => !isOfUser(one) || needsCare(one)).sort((a, b) => a.name.localeCompare(b.name));
  if (volumes.length === 0) return "";
  return lines(
    fitted(["CLAIM", "USED", "SIZE", "STATE", "REPLICAS"], shown.map(claimRow)),
    shown.some(({ use }) => !use) &&
      "A claim's use is known only while a pod has it mounted and that node's kubelet measures it.",
    shown.length < volumes.length && `Also whole: ${countOf(volumes.length - shown.length, "claim")} of users.`,
  );
}

function userBlock({ instances, room, autoscaled }: ClusterReport): string {
  const counts =
    instances && Object.entries({ ...instances, stuck: instances.stuck.length }).filter(([, count]) => count > 0);
  return lines(
    counts &&
      sentence(`Users' Pro instances: ${counts.map(([state, count]) => `${count} ${state}`).join(", ") || "none"}.`),
    room && sentence(describeRoom(room)),
    room &&
      autoscaled?.some(({ nodes, max }) => nodes < max) &&
      "That is without the nodes that the autoscaler can add.",
  );
}

function certificateRow({ name, state, notAfter, daysLeft }: CertificateReport): string[] {
  const absence = state === "pending" ? "requested, not issued yet" : state;
  return [name, notAfter?.slice(0, 10) ?? absence, String(daysLeft ?? "-")];
}

function backupBlock({ folder, parts }: BackupsReport, now: Date): string {
  const isFolded = ({ name, overdue }: BackupsReport["parts"][number]) =>
    !overdue && isOfUser({ name: name.replace("volume ", "") });
  const rows = parts
    .filter((part) => !isFolded(part))
    .map(({ name, newest, overdue, next }) => {
      const due = `due at ${next.slice(0, 16).replace("T", " ")} UTC`;
      return [
        name,
        newest ? `${age(newest, now)} ago` : "none yet",
        overdue ? "overdue" : `${newest ? "next" : "first"} ${due}`,
      ];
    });
  return lines(
    fitted([`BACKUPS IN ${folder}`, "NEWEST", "STATE"], rows),
    rows.length < parts.length && `Also not overdue: ${countOf(parts.length - rows.length, "volume")} of users.`,
  );
}

export function toText(report: Report, now: Date): string {
  const { findings, cluster, certificates, backups } = report;
  return [
    verdict(report),
    ...findingBlocks(findings, "problem", "Problem: "),
    ...findingBlocks(findings, "warning", "Warning: "),
    ...(cluster ? [nodeBlock, workloadBlock, addOnBlock, claimBlock, userBlock].map((block) => block(cluster)) : []),
    backups && backupBlock(backups, now),
    fitted(["CERTIFICATE", "EXPIRES", "DAYS LEFT"], certificates.map(certificateRow)),
  ]
    .filter(Boolean)
    .join("\n\n");
}
