/** kube-state-metrics, which turns the status of Kubernetes's objects into metrics. */
import type * as pulumi from "@pulumi/pulumi";
import { rule, serviceAccount } from "../../kubernetes/rbac";
import type { Scope } from "../../kubernetes/scope";
import type { MonitoringPlan } from "./plan";
import { PROGRAMS } from "./plan/names";
import { runProgram } from "./program";

/** What it reads, by API group. Its own default would include Secrets. */
const RESOURCES = {
  "": "nodes pods persistentvolumeclaims",
  apps: "deployments",
  batch: "cronjobs",
  "coordination.k8s.io": "leases",
};

/** k3s keeps an object for each snapshot. Its own metrics only count them, and begin again at each restart. */
const SNAPSHOTS = {
  groupVersionKind: { group: "k3s.cattle.io", version: "v1", kind: "ETCDSnapshotFile" },
  metricNamePrefix: "k3s_etcd_snapshot",
  labelsFromPath: {
    name: ["metadata", "name"],
    storage: ["metadata", "labels", "etcd.k3s.cattle.io/snapshot-storage-node"],
    ready: ["status", "readyToUse"],
  },
  metrics: [
    {
      name: "created",
      help: "When the snapshot was taken, as Unix time.",
      each: { type: "Gauge", gauge: { path: ["status", "creationTime"] } },
    },
  ],
};

export function runStateMetrics(scope: Scope, plan: MonitoringPlan, image: string, fence: pulumi.Resource[]): void {
  const program = PROGRAMS.kubeStateMetrics;
  const snapshots = plan.isFleet && plan.lateAfter !== undefined;
  const custom = { "k3s.cattle.io": "etcdsnapshotfiles", "apiextensions.k8s.io": "customresourcedefinitions" };
  const everywhere = Object.entries({ ...RESOURCES, ...(snapshots && custom) }).map(([group, resources]) =>
    rule(group, resources, "list watch"),
  );
  const customConfig = JSON.stringify({ kind: "CustomResourceStateMetrics", spec: { resources: [SNAPSHOTS] } });
  runProgram(scope, program, {
    image,
    args: [
      `--resources=${Object.values(RESOURCES).join(" ").replaceAll(" ", ",")}`,
      // To work this one out, it parses every CronJob's schedule, and older releases crash on one that they cannot read.
      "--metric-denylist=kube_cronjob_next_schedule_time",
      ...(snapshots ? [`--custom-resource-state-config=${customConfig}`] : []),
    ],
    health: "/healthz",
    rights: serviceAccount(scope, program.name, { everywhere }),
    fence,
  });
}
