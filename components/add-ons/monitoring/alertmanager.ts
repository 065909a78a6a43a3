/** Alertmanager, which groups alerts and delivers them. */
import type * as pulumi from "@pulumi/pulumi";
import type { MonitoringConfig } from "../../../config/schema/monitoring";
import { toYaml } from "../../../plan/kubernetes/yaml";
import type { Scope } from "../../kubernetes/scope";
import { HEARTBEAT, PROGRAMS } from "./plan/names";
import { DIRS, runProgram } from "./program";

const TITLE = "[{{ .Status | toUpper }}] {{ .CommonLabels.stack }}: {{ .CommonLabels.alertname }}";
const TEXT = [
  "{{ range .Alerts.Firing }}{{ .Annotations.summary }}\n{{ end }}",
  "{{ range .Alerts.Resolved }}No longer: {{ .Annotations.summary }}\n{{ end }}",
  "{{ if .Alerts.Firing }}What to do: {{ .CommonAnnotations.runbook_url }}{{ end }}",
].join("");

function byEmail({ to, from, server, username, password }: NonNullable<MonitoringConfig["email"]>) {
  return {
    to: to.join(", "),
    from,
    smarthost: server,
    auth_username: username,
    auth_password: password,
    headers: { Subject: TITLE },
    text: TEXT,
    html: "",
    send_resolved: true,
  };
}

export function alertmanagerConfig({ webhook, slack, email, heartbeat }: MonitoringConfig) {
  // A repeat is sent at the first group interval after it is due, so this makes one beat a minute.
  const everyMinute = { group_wait: "0s", group_interval: "30s", repeat_interval: "45s" };
  return {
    route: {
      receiver: "people",
      group_by: ["alertname"],
      group_wait: "30s",
      group_interval: "1m",
      repeat_interval: "12h",
      routes: [{ matchers: [`alertname = ${HEARTBEAT}`], receiver: "heartbeat", ...everyMinute }],
    },
    receivers: [
      {
        name: "people",
        webhook_configs: webhook && [{ url: webhook, send_resolved: true }],
        slack_configs: slack && [
          { api_url: slack, title: TITLE, title_link: "", fallback: TITLE, text: TEXT, send_resolved: true },
        ],
        email_configs: email && [byEmail(email)],
      },
      { name: "heartbeat", webhook_configs: heartbeat && [{ url: heartbeat, send_resolved: false }] },
    ],
  };
}

export function runAlertmanager(
  scope: Scope,
  config: MonitoringConfig,
  salt: pulumi.Output<string>,
  fence: pulumi.Resource[],
): void {
  const program = PROGRAMS.alertmanager;
  runProgram(scope, program, {
    image: config.images.alertmanager,
    args: [
      `--config.file=${DIRS.config}/alertmanager.yaml`,
      `--storage.path=${DIRS.data}`,
      // It has no peers.
      "--cluster.listen-address=",
      `--web.external-url=http://localhost:${program.port}`,
    ],
    health: "/-/ready",
    files: { data: { "alertmanager.yaml": toYaml(alertmanagerConfig(config)) }, salt },
    dataLimit: "64Mi",
    fence,
  });
}
