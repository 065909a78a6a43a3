/** Prometheus, which collects the metrics and decides which alerts fire. */
import type * as pulumi from "@pulumi/pulumi";
import type { MonitoringConfig } from "../../../config/schema/monitoring";
import { toYaml } from "../../../plan/kubernetes/yaml";
import { LABELS } from "../../../plan/names/labels";
import { READ, rule, serviceAccount } from "../../kubernetes/rbac";
import type { Scope } from "../../kubernetes/scope";
import { ruleFile } from "./alerts";
import type { MonitoringPlan, Source } from "./plan";
import { PROGRAMS, type Program } from "./plan/names";
import { DIRS, runProgram } from "./program";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const RULES = "rules.yaml";
/** It gets no right to nodes/proxy, which would let it run commands in any pod. */
const RIGHTS = { everywhere: [rule("", "nodes pods", READ), rule("", "nodes/metrics", "get")] };

const keep = (label: string, regex: string) => ({ action: "keep", source_labels: [label], regex });
const copy = (from: string, to: string) => ({ source_labels: [`__meta_kubernetes_${from}`], target_label: to });
const targetOf = ({ name, port }: Program) => ({ static_configs: [{ targets: [`${name}:${port}`] }] });

function kubelets(job: string, path: string, { isFleet }: MonitoringPlan) {
  return {
    job_name: job,
    scheme: "https",
    metrics_path: path,
    authorization: { credentials_file: `${ACCOUNT}/token` },
    // k3s signs its kubelets' certificates. In most other clusters they sign their own.
    tls_config: isFleet ? { ca_file: `${ACCOUNT}/ca.crt` } : { insecure_skip_verify: true },
    kubernetes_sd_configs: [{ role: "node" }],
    relabel_configs: [copy("node_name", "node"), copy(`node_label_${LABELS.pool.replace("/", "_")}`, "pool")],
  };
}

function podsOf({ job, namespace, app, port }: Source) {
  return {
    job_name: job,
    // Longhorn's metrics have a label `node` of their own.
    honor_labels: true,
    kubernetes_sd_configs: [{ role: "pod", namespaces: { names: [namespace] } }],
    relabel_configs: [
      keep("__meta_kubernetes_pod_label_app", app),
      keep("__meta_kubernetes_pod_container_port_number", String(port)),
      keep("__meta_kubernetes_pod_phase", "Running"),
      copy("pod_node_name", "node"),
    ],
    // Longhorn has several series for every backup and snapshot that it keeps.
    metric_relabel_configs: [{ ...keep("__name__", "longhorn_(backup|snapshot)_.+|go_.+"), action: "drop" }],
  };
}

export function prometheusConfig(plan: MonitoringPlan, { remoteWrite }: MonitoringConfig) {
  const { url, username, password } = remoteWrite ?? {};
  return {
    global: { scrape_interval: "30s", evaluation_interval: "30s", external_labels: { stack: plan.stack } },
    rule_files: [RULES],
    alerting: { alertmanagers: [targetOf(PROGRAMS.alertmanager)] },
    scrape_configs: [
      {
        ...kubelets("nodes", "/metrics", plan),
        // k3s is one process, so a server's kubelet also serves the API's tens of thousands of series.
        metric_relabel_configs: [keep("__name__", "kubelet_volume_stats_.+|k3s_certificate_expiration_seconds")],
      },
      // The use of CPU and memory, which no alert reads but every dashboard does.
      ...(remoteWrite ? [kubelets("usage", "/metrics/resource", plan)] : []),
      ...plan.sources.map(podsOf),
      ...[PROGRAMS.kubeStateMetrics, PROGRAMS.alertmanager].map((one) => ({ job_name: one.name, ...targetOf(one) })),
    ],
    remote_write: url ? [{ url, basic_auth: username && { username, password } }] : undefined,
  };
}

export function runPrometheus(
  scope: Scope,
  plan: MonitoringPlan,
  config: MonitoringConfig,
  salt: pulumi.Output<string>,
  fence: pulumi.Resource[],
): void {
  const program = PROGRAMS.prometheus;
  const data = { "prometheus.yaml": toYaml(prometheusConfig(plan, config)), [RULES]: toYaml(ruleFile(plan)) };
  runProgram(scope, program, {
    image: config.images.prometheus,
    args: [
      `--config.file=${DIRS.config}/prometheus.yaml`,
      `--storage.tsdb.path=${DIRS.data}`,
      // Prometheus 3 prefers these two in its config file, where Prometheus 2 would refuse them.
      "--storage.tsdb.retention.time=3d",
      "--storage.tsdb.retention.size=1GB",
      // So that the links in alerts work through `kubectl port-forward`.
      `--web.external-url=http://localhost:${program.port}`,
    ],
    health: "/-/ready",
    files: { data, salt },
    dataLimit: "3Gi",
    rights: serviceAccount(scope, program.name, RIGHTS),
    fence,
  });
}
