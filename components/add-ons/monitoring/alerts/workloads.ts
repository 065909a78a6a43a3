import { NAMESPACE, NAMESPACE_PREFIX, PODS } from "../../../../plan/names/clawmanager";
import { EDGE } from "../../../../plan/names/edge";
import { LONGHORN_NAMESPACE } from "../../../../plan/names/longhorn";
import type { MonitoringPlan } from "../plan";
import { lastRunUnfinished, type Alert } from "./alert";
import { cordonedNodes } from "./nodes";

/** The site needs these, so it is an outage even if someone has scaled one to zero. */
const ESSENTIAL = [PODS.app, PODS.mysql, PODS.redis, PODS.teamRedis, PODS.objectStore, PODS.skillScanner, EDGE.app];

/** Selects the namespaces whose workloads are this stack's to keep running. */
function platform({ isFleet, hasLonghorn }: MonitoringPlan): string {
  const others = [...(hasLonghorn ? [LONGHORN_NAMESPACE] : []), ...(isFleet ? ["kube-system", "cert-manager"] : [])];
  return `namespace=~"${[NAMESPACE, "clawfleet-.+", ...others].join("|")}"`;
}

/** A Deployment whose pod is being replaced gets a quarter of an hour more, to move its volume and pull its image. */
function workloadDown(ours: string): Alert {
  const name = "WorkloadDown";
  const available = `kube_deployment_status_replicas_available{${ours}}`;
  const changing = `label_replace(
    kube_pod_created{${ours}} > time() - 900 or kube_pod_deletion_timestamp{${ours}},
    "deployment", "$1", "pod", "(.+)-[^-]+-[^-]+")`;
  const hadItsTime = `(max_over_time(${available}[15m]) == 0 and ${available} offset 15m == 0)
    or ALERTS{alertname="${name}", alertstate="firing"}`;
  const except = "unless on (namespace, deployment)";
  return {
    name,
    severity: "critical",
    expr: `max by (namespace, deployment) (${available}) == 0
      ${except} kube_deployment_spec_replicas{deployment!~"${ESSENTIAL.join("|")}"} == 0
      ${except} (${changing} ${except} (${hadItsTime}))`,
    for: "3m",
    summary: "{{ $labels.namespace }}/{{ $labels.deployment }} has no pod that is ready.",
  };
}

export function workloadAlerts(plan: MonitoringPlan): Alert[] {
  const ours = platform(plan);
  return [
    workloadDown(ours),
    {
      name: "WorkloadCrashLooping",
      severity: "warning",
      // The range bridges the moments in which the container runs.
      expr: `max by (namespace, pod) (max_over_time(
        kube_pod_container_status_waiting_reason{${ours}, reason="CrashLoopBackOff"}[5m])) == 1`,
      for: "20m",
      summary: "The pod {{ $labels.namespace }}/{{ $labels.pod }} keeps crashing.",
    },
    {
      name: "InstancesUnschedulable",
      severity: "warning",
      // Room is short while a node reboots or leaves. If that lasts, NodeCordoned says so.
      expr: `sum(
          kube_pod_status_unschedulable{namespace=~"${NAMESPACE_PREFIX}-user-.+"}
          or kube_pod_status_unschedulable{namespace="${NAMESPACE}", pod=~"(${PODS.openclaw}|${PODS.hermes})-.+"}
        ) > 0 unless on () ${cordonedNodes(plan)}`,
      for: "15m",
      summary: "No node has room for {{ $value }} of the pods that run users' agents.",
    },
    {
      name: "UserNamespacesLow",
      severity: "warning",
      // The hourly count fails when they are. One run alone may have met a database that was moving.
      expr: `max(${lastRunUnfinished(PODS.userCount)})`,
      for: "90m",
      summary: "Few prepared namespaces are left for new users.",
    },
  ];
}
