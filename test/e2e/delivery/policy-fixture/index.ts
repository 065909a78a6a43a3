// A backup job on a cluster that does not exist yet, as in a first preview.
import * as k8s from "@pulumi/kubernetes";
import * as random from "@pulumi/random";

const kubeconfig = new random.RandomPassword("unknown", { length: 20 }).result;
new k8s.apiextensions.CustomResource(
  "nightly",
  {
    apiVersion: "longhorn.io/v1beta2",
    kind: "RecurringJob",
    metadata: { name: "nightly", namespace: "longhorn-system" },
    spec: { task: "backup", cron: "0 1 * * *", groups: ["default"], retain: 7, concurrency: 1 },
  },
  { provider: new k8s.Provider("cluster", { kubeconfig }) },
);
