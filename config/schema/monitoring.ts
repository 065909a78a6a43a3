/** Who is told when something is wrong. */
import { z } from "zod";
import { defaulted, eachOf, fromJson, list, matching, Refusal, scalar, section } from "../values";
import { isLoopback } from "../values/loopback";
import { HIDDEN } from "../values/problems";
import { image } from "./release";
import { rule, type Rule } from "./rule";

/** The versions that kube-prometheus runs on Kubernetes 1.34 to 1.36. */
export const MONITORING_IMAGES = {
  prometheus: "quay.io/prometheus/prometheus:v3.13.2",
  alertmanager: "quay.io/prometheus/alertmanager:v0.33.1",
  kubeStateMetrics: "registry.k8s.io/kube-state-metrics/kube-state-metrics:v2.19.1",
};
export type MonitoringImage = keyof typeof MONITORING_IMAGES;

function url(example: string) {
  return scalar(`but must be one whole URL, such as ${example}`, (text) => {
    const parsed = /^https?:\/\/\S+$/i.test(text) ? URL.parse(text) : null;
    if (!parsed) return undefined;
    if (isLoopback(parsed))
      return new Refusal("but it is called from a pod, where that address is the pod itself; name another host");
    // Alertmanager would read double braces as a template.
    return parsed.href.replace(/[{}]/g, encodeURIComponent);
  });
}

const mailbox = matching(/^[^\s@<>{},;]+@[\w-]+(\.[\w-]+)+$/, "but must be an e-mail address, with no name before it");
const credential = matching(/^.+$/, "but must be text on one line");

const mailServer = scalar(
  "but must be a host, with a port unless that is 587, such as smtp.example.com:465",
  (text) => {
    const [, host, port = "587"] = /^([a-z0-9][a-z0-9.-]*)(?::([1-9]\d*))?$/.exec(text.toLowerCase()) ?? [];
    return host && Number(port) < 2 ** 16 ? `${host}:${port}` : undefined;
  },
);

const email = section({
  to: list(mailbox, /[\s,;]+/)
    .refine((all) => all.length > 0, { error: "but must name an address; add one, or remove monitoring.email" })
    .describe("Who gets the alerts."),
  from: mailbox.describe("The sender's address."),
  server: mailServer.describe("The SMTP server, which must offer TLS. Hetzner blocks ports 25 and 465 by default."),
  username: credential.optional().describe("The account on that server."),
  password: credential.optional().describe("Its password. Set it with --secret."),
});

/** A URL alone stands for a map with that `url`. */
const remoteWrite = z.preprocess(
  (raw) => (typeof fromJson(raw) === "string" ? { url: raw } : raw),
  section({
    url: url("https://prometheus.example.com/api/v1/write").describe("Where the metrics are sent."),
    username: credential.optional().describe("The name for HTTP basic authentication."),
    password: credential.optional().describe("Its password or token. Set it with --secret."),
  }),
);

export const monitoringImages = defaulted(
  eachOf(Object.keys(MONITORING_IMAGES) as MonitoringImage[], (name) =>
    image(MONITORING_IMAGES[name]).default(MONITORING_IMAGES[name]).describe(`The image of ${name}.`),
  ),
).describe("Each is a full reference or just a tag.");

export const monitoring = section({
  webhook: url("https://alerts.example.com/hook")
    .optional()
    .describe("Receives each alert and its resolution as Alertmanager's JSON. Set it with --secret."),
  slack: url("https://hooks.slack.com/services/T0/B0/KEY")
    .optional()
    .describe("An incoming webhook of Slack, which receives the alerts. Set it with --secret."),
  email: email.optional().describe("Sends the alerts by e-mail."),
  heartbeat: url("https://heartbeat.example.com/KEY")
    .optional()
    .describe("Is called every minute while the cluster and its alerts work. Set it with --secret."),
  remoteWrite: remoteWrite.optional().describe("Copies the metrics to a store of yours, by Prometheus's remote write."),
  recipesUrl: url("https://github.com/acme/claw/blob/main/docs/alerts.md")
    .optional()
    .describe("Where your team reads docs/alerts.md. Each alert links to its own heading there."),
  images: monitoringImages,
})
  .optional()
  .describe("Runs Prometheus and Alertmanager, and tells someone when data or the site is at risk.");

export const MONITORING_SECRETS = ["webhook", "slack", "email", "heartbeat", "remoteWrite"];

export type MonitoringConfig = NonNullable<z.output<typeof monitoring>>;

const somethingLeaves = rule(["monitoring"], function* ({ monitoring }) {
  if (!monitoring) return;
  const { webhook, slack, email, heartbeat, remoteWrite } = monitoring;
  if ([webhook, slack, email, heartbeat, remoteWrite].some(Boolean)) return;
  const fix = "but it would tell nobody; set monitoring.webhook, monitoring.slack or monitoring.email, or remove it";
  yield { key: "monitoring", value: HIDDEN, fix };
});

const loginsAreWhole = rule(["monitoring"], function* ({ monitoring }) {
  for (const name of ["email", "remoteWrite"] as const) {
    const { username, password } = monitoring?.[name] ?? {};
    if (!username === !password) continue;
    const [missing, given] = username ? ["password", "username"] : ["username", "password"];
    const fix = `but monitoring.${name}.${given} is; set both, or neither`;
    yield { key: `monitoring.${name}.${missing}`, value: undefined, fix };
  }
});

export const MONITORING_RULES: Rule[] = [somethingLeaves, loginsAreWhole];
