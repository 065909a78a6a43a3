/** Alerts about monitoring itself. */
import { HEARTBEAT } from "../plan/names";
import type { MonitoringPlan } from "../plan";
import type { Alert } from "./alert";
import { NOT_READY } from "./nodes";

const UNDELIVERED = "AlertsUndelivered";

export function ownAlerts({ sources }: MonitoringPlan): Alert[] {
  const undiscovered = ["nodes", ...sources.map(({ job }) => job)].map((job) => `absent(up{job="${job}"})`);
  return [
    {
      name: "MetricsMissing",
      severity: "warning",
      expr: [`max by (job) (up == 0 unless on (node) ${NOT_READY})`, ...undiscovered].join(" or "),
      for: "30m",
      summary: "Prometheus cannot read the metrics of {{ $labels.job }}, so the alerts that need them cannot fire.",
    },
    {
      name: UNDELIVERED,
      severity: "critical",
      expr: "sum by (integration) (increase(alertmanager_notifications_failed_total[10m])) > 0",
      for: "20m",
      summary: "Alertmanager cannot deliver by {{ $labels.integration }}.",
    },
    {
      name: HEARTBEAT,
      severity: "none",
      // Kubelets renew their leases every 10 seconds. To see that takes a node, the API, etcd and kube-state-metrics.
      expr: `time() - max(kube_lease_renew_time{namespace="kube-node-lease"}) < 120
        unless on () ALERTS{alertname="${UNDELIVERED}", alertstate="firing"}`,
      for: "0s",
      summary: "The cluster is alive, and its alerts are delivered.",
    },
  ];
}
