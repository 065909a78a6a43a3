import { readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ADD_ONS } from "../../components/add-ons";
import { ruleFile } from "../../components/add-ons/monitoring/alerts";
import { longestGap, planMonitoring } from "../../components/add-ons/monitoring/plan";
import { planOwnCluster, suitableCluster } from "../../plan/own-cluster";
import { problemsOf } from "../support/problems";
import { BACKUPS, configOf, declaredBy, ofKind, planOf, type Settings } from "../support/stack";
import { allows, type Endpoint } from "./network/evaluator";
import { PORTS } from "./network/matrix";
import { partiesOf, policiesOf } from "./network/parties";

const webhook = "https://alerts.example.com/hunter";
const ON = { backups: BACKUPS, monitoring: { webhook, heartbeat: webhook } };

const watched = (settings: Settings) => planMonitoring(configOf(settings), planOf(settings));
const rulesOf = (plan = watched(ON)) => ruleFile(plan).groups.flatMap(({ rules }) => rules);

describe("monitoring's config", () => {
  const problems = (monitoring: unknown) => problemsOf(() => configOf({ monitoring }));
  const email = { to: "a@example.com", from: "b@example.com", server: "smtp.example.com" };

  it("is read as people type it", () => {
    const typed = {
      webhook: " HTTPS://Alerts.example.com/a?b={{c}} ",
      email: { ...email, to: "a@example.com; c@example.com", server: "SMTP.example.com" },
      remoteWrite: "https://metrics.example.com/push",
      images: { prometheus: "v3.14.0" },
    };
    expect(configOf({ monitoring: typed }).monitoring).to.deep.nested.include({
      webhook: "https://alerts.example.com/a?b=%7B%7Bc%7D%7D",
      email: { ...email, to: ["a@example.com", "c@example.com"], server: "smtp.example.com:587" },
      remoteWrite: { url: typed.remoteWrite },
      "images.prometheus": "quay.io/prometheus/prometheus:v3.14.0",
    });
  });

  const refusals: [unknown, string][] = [
    [{}, "monitoring is set, but it would tell nobody"],
    [webhook, "monitoring is set, but must be a map"],
    [{ webhook: "alerts.example.com/hunter" }, "monitoring.webhook is [secret], but must be one whole URL"],
    [{ webhook: [webhook] }, "monitoring.webhook is set, but must be one whole URL"],
    [{ slack: `${webhook} ${webhook}` }, "monitoring.slack is [secret], but must be one whole URL"],
    [{ heartbeat: "http://localhost/hunter" }, "that address is the pod itself"],
    [{ webhok: webhook }, "did you mean webhook?"],
    [{ [`webhook:${webhook}`]: null }, "the space after its colon is missing"],
    [{ [webhook]: null }, "holds a word, which is none of its keys"],
    [{ email: { ...email, password: "hunter" } }, "monitoring.email.username is not set"],
    [{ email: { ...email, to: "ops" } }, 'monitoring.email.to[0] is "ops", but must be an e-mail address'],
    [{ email: { ...email, server: "smtp://a:hunter@example.com" } }, "but must be a host"],
    [{ remoteWrite: { url: webhook, username: "a" } }, "monitoring.remoteWrite.password is not set"],
    [{ webhook, images: { prometheus: "quay.io/prometheus/prometheus:latest" } }, "which changes under you"],
  ];
  for (const [typed, said] of refusals) {
    it(`refuses ${JSON.stringify(typed)}, and shows no secret`, () => {
      expect(problems(typed).join("\n")).to.include(said).and.not.include("hunter");
    });
  }
});

describe("monitoring's alerts", () => {
  it("each link to a heading of docs/alerts.md, which has no others", () => {
    const page = readFileSync(path.join(__dirname, "../../docs/alerts.md"), "utf8");
    const headings = [...page.matchAll(/^## (.+)/gm)].map(([, name = ""]) => `docs/alerts.md#${name.toLowerCase()}`);
    expect([...new Set(rulesOf().map(({ annotations }) => annotations.runbook_url))]).to.have.members(headings);
  });

  it("link to the team's own copy of that page", () => {
    const [first] = rulesOf(watched({ ...ON, monitoring: { webhook, recipesUrl: "https://example.com/a.md#top" } }));
    expect(first?.annotations.runbook_url).to.equal("https://example.com/a.md#backuplate");
  });

  it("take the longest gap of a schedule", () => {
    const hours = {
      "0 */6 * * *": 6,
      "*/30 * * * *": 0.5,
      "0 8,18 * * *": 14,
      "0 1,23 * * *": 22,
      "0 9,17 * * 1-5": 64,
      "0 0 1 * *": 31 * 24,
    };
    for (const [line, gap] of Object.entries(hours)) expect(longestGap(line) / 3600, line).to.equal(gap);
  });

  it("follow the stack's schedules and cordons", () => {
    const plan = watched({
      ...ON,
      k3s: { "etcd-snapshot-schedule-cron": "daily" },
      nodePools: { workers: { count: 2, serverType: "cpx32" } },
      nodes: { "workers-2": { drain: true } },
    });
    expect(plan.lateAfter).to.deep.equal({ data: 8 * 3600, etcd: 26 * 3600 });
    expect(plan.cordoned.join()).to.match(/^test-workers-2-\w+$/);
    expect(watched({ ...ON, backups: { ...BACKUPS, maxAgeHours: 30 } }).lateAfter?.data).to.equal(30 * 3600);
  });

  it("leave out what a stack does not have", () => {
    const expressions = (plan: ReturnType<typeof watched>) => JSON.stringify(rulesOf(plan).map(({ expr }) => expr));
    expect(expressions(watched({ monitoring: { webhook } }))).to.not.match(/backup|mysql-dump|snapshot/);

    const config = configOf({
      ...ON,
      cluster: { kubeconfig: "a", storageClasses: { singleWriter: "a", shared: "b" } },
    });
    const own = config.cluster && planOwnCluster(config, config.cluster, suitableCluster(config), ADD_ONS);
    expect(own?.edge.metricsReaders).to.have.length(1);
    expect(own && expressions(planMonitoring(config, own)))
      .to.include("mysql-dump")
      .and.not.match(/longhorn|k3s_|kube-system|pool=/);
  });
});

describe("a stack with monitoring", () => {
  let declared: Awaited<ReturnType<typeof declaredBy>>;
  before(async () => (declared = await declaredBy(ON)));

  it("opens its programs to Prometheus alone, and Prometheus to nobody", () => {
    const ours = ["prometheus", "alertmanager", "kube-state-metrics"];
    const parties: Record<string, Endpoint> = partiesOf(declared, planOf(ON).fleet.network);
    for (const [i, app] of ours.entries()) {
      parties[app] = { ip: `10.42.9.${i + 2}`, pod: { namespace: "clawfleet-monitoring", labels: { app } } };
      parties[`foreign ${app}`] = { ip: `10.42.8.${i + 2}`, pod: { namespace: "default", labels: { app } } };
    }
    const policies = policiesOf(declared);
    const ports = [8080, 9090, 9093].map((number) => ({ protocol: "TCP" as const, number }));
    const flows = (isOfInterest: (from: string, to: string) => boolean) =>
      Object.entries(parties).flatMap(([from, source]) =>
        Object.entries(parties)
          .filter(([to]) => to !== "DNS" && isOfInterest(from, to))
          .flatMap(([to, target]) =>
            [...PORTS.values(), ...ports].flatMap((port) =>
              allows(policies, source, target, port) ? `${from} to ${to}: ${port.number}` : [],
            ),
          ),
      );
    const within = ["prometheus to alertmanager: 9093", "prometheus to kube-state-metrics: 8080"];
    expect(flows((_, to) => ours.includes(to))).to.have.members(within);
    expect(flows((from) => from === "prometheus" || from === "kube-state-metrics")).to.have.members([
      ...within,
      ...["node: 6443", "node: 10250", "traefik: 8082", "Longhorn API: 9500"].map((to) => `prometheus to ${to}`),
      "kube-state-metrics to node: 6443",
    ]);
    expect(flows((from, to) => from === "foreign prometheus" && /^(traefik|Longhorn)/.test(to))).to.deep.equal([]);
    expect(flows((from, to) => from === "alertmanager" && to === "metadata service")).to.deep.equal([]);
  });

  it("lets them read no Secret and change nothing, and gives them no claim", () => {
    const own = (kind: string) => ofKind(declared, kind).filter(({ name }) => name.startsWith("monitoring-"));
    const rules = own("ClusterRole").flatMap(
      ({ inputs }) => inputs.rules as { resources: string[]; verbs: string[] }[],
    );
    expect([...new Set(rules.flatMap(({ verbs }) => verbs))]).to.have.members(["get", "list", "watch"]);
    expect(rules.flatMap(({ resources }) => resources).join()).to.not.match(/secrets|configmaps|proxy|\*/);
    expect(own("Deployment")).to.have.length(3);
    expect(JSON.stringify(own("Deployment"))).to.not.match(/persistentVolumeClaim"/);
  });
});
