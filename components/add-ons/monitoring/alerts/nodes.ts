import { CONTROL_PLANE } from "../../../../config/schema/fleet";
import type { MonitoringPlan } from "../plan";
import type { Alert } from "./alert";

const notReady = (more = "") =>
  `max by (node) (kube_node_status_condition{condition="Ready", status="true"${more}}) == 0`;
export const NOT_READY = notReady();

/** The nodes that are cordoned although config does not ask for it. */
export const cordonedNodes = ({ cordoned }: MonitoringPlan): string =>
  `max by (node) (kube_node_spec_unschedulable{node!~"${cordoned.join("|")}"}) == 1`;

/** Prometheus asks the members themselves, since an API without quorum reports nothing new. */
const MEMBERS = `up{job="nodes", pool="${CONTROL_PLANE}"}`;

const K3S: Alert[] = [
  {
    name: "QuorumAtRisk",
    severity: "critical",
    expr: `sum(${MEMBERS}) < count(${MEMBERS}) and sum(${MEMBERS}) <= floor(count(${MEMBERS}) / 2) + 1`,
    for: "10m",
    summary:
      "Only {{ $value }} of the control plane's servers answer, so etcd has none to spare or has lost its quorum.",
  },
  {
    name: "CertificateExpiring",
    part: "k3s",
    severity: "warning",
    // Hosts renew theirs 30 days before the end at the latest.
    expr: "floor(min by (node) (k3s_certificate_expiration_seconds) / 86400) < 21",
    for: "1h",
    summary: "A certificate of k3s on {{ $labels.node }} has {{ $value }} days left.",
  },
];

function nodeDown({ groups }: MonitoringPlan): Alert[] {
  const fixed: Alert = {
    name: "NodeDown",
    severity: "warning",
    expr: NOT_READY,
    for: "15m",
    summary: "The node {{ $labels.node }} has not been ready for 15 minutes.",
  };
  if (groups.length === 0) return [fixed];
  const autoscaled = `"(${groups.join("|")})-[0-9a-f]+"`;
  return [
    { ...fixed, expr: notReady(`, node!~${autoscaled}`) },
    {
      ...fixed,
      part: "autoscaled",
      expr: notReady(`, node=~${autoscaled}`),
      // The autoscaler deletes such a server by itself after 20 minutes.
      for: "30m",
      summary: "The autoscaled node {{ $labels.node }} has not been ready for 30 minutes, and has not been removed.",
    },
  ];
}

export const nodeAlerts = (plan: MonitoringPlan): Alert[] => [
  ...nodeDown(plan),
  {
    name: "NodeCordoned",
    severity: "warning",
    expr: cordonedNodes(plan),
    for: `${plan.cordonSeconds}s`,
    summary: "The node {{ $labels.node }} has been cordoned for longer than a reboot or a removal takes.",
  },
  ...(plan.isFleet ? K3S : []),
];
