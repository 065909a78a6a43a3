/** The alerts' rules under the real promtool. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { ruleFile } from "../../../components/add-ons/monitoring/alerts";
import { planMonitoring } from "../../../components/add-ons/monitoring/plan";
import { toYaml } from "../../../plan/kubernetes/yaml";
import { capture } from "../../../sandbox/system/process";
import { debianPackages } from "../../../sandbox/tools/debian";
import { BACKUPS, configOf, planOf } from "../../support/stack";
import { CASES, SILENCES, type Firing, type Scenario } from "./alerts/cases";
import { EVENTS } from "./alerts/events";
import { HEALTHY, type Course } from "./alerts/series";
import { scratchDirectory } from "./support/servers";

const SETTINGS = { backups: BACKUPS, monitoring: { webhook: "https://alerts.example.com" } };
const FILE = ruleFile({
  ...planMonitoring(configOf(SETTINGS), planOf(SETTINGS)),
  cordoned: ["parked"],
  groups: ["burst-1a2b3"],
});
const RULES = new Map(
  FILE.groups.flatMap(({ rules }) => rules).map((rule) => [[rule.alert, rule.labels.part].join(" ").trim(), rule]),
);

/** As in a scrape, a series that ends is marked as stale. */
function valuesOf(course: Course, minutes: number): string {
  const values = Array.from({ length: minutes + 1 }, (_, minute) =>
    typeof course === "function" ? course(minute) : course,
  );
  return values.map((value, minute) => value ?? (values[minute - 1] === undefined ? "_" : "stale")).join(" ");
}

/** Expects that these alerts fire at some time in the scenario, and no others. */
function raises({ minutes }: Scenario, names: string[]) {
  const samples = names
    .map((name) => name.split(" "))
    .map(([alert, part]) => ({
      labels: `{alertname="${alert}"${part ? `, part="${part}"` : ""}}`,
      value: 1,
    }));
  const firing = `ALERTS{alertstate="firing", alertname!="Heartbeat"}[${minutes + 1}m]`;
  return {
    expr: `max by (alertname, part) (max_over_time(${firing}))`,
    eval_time: `${minutes}m`,
    exp_samples: samples,
  };
}

const beats = (minute: number, value: number) => ({
  expr: 'count(ALERTS{alertname="Heartbeat", alertstate="firing"}) or vector(0)',
  eval_time: `${minute}m`,
  exp_samples: [{ labels: "{}", value }],
});

describe("the alerts, under promtool", () => {
  let promtool: string;
  let dir: string;

  before(async () => {
    promtool = path.join(await debianPackages("promtool", ["prometheus"], () => undefined), "usr/bin/promtool");
    dir = scratchDirectory();
    writeFileSync(path.join(dir, "rules.yaml"), toYaml(FILE));
  });

  async function play({ world, minutes }: Scenario, expectations: object): Promise<void> {
    const input = Object.entries({ ...HEALTHY, ...world }).map(([series, course]) => ({
      series,
      values: valuesOf(course, minutes),
    }));
    const tests = [{ interval: "1m", input_series: input, ...expectations }];
    const file = path.join(dir, "test.json");
    writeFileSync(file, JSON.stringify({ rule_files: ["rules.yaml"], evaluation_interval: "1m", tests }));
    const { code, stdout, stderr } = await capture(promtool, ["test", "rules", file]);
    expect(code, stdout + stderr).to.equal(0);
  }

  const staysQuiet = (scenario: Scenario) =>
    play(scenario, { promql_expr_test: [raises(scenario, []), beats(scenario.minutes, 1)] });

  function fires(name: string, scenario: Firing): Promise<void> {
    const { labels, summary, also = [], minutes } = scenario;
    const rule = RULES.get(name);
    const alert = { exp_labels: { ...labels, ...rule?.labels }, exp_annotations: { ...rule?.annotations, summary } };
    return play(scenario, {
      alert_rule_test: [{ eval_time: `${minutes}m`, alertname: rule?.alert, exp_alerts: [alert] }],
      promql_expr_test: [raises(scenario, [name, ...also])],
    });
  }

  it("each have a case that fires and one that is quiet", () => {
    const covered = Object.entries(CASES).filter(([, { fires, quiet }]) => fires.length > 0 && quiet.length > 0);
    expect([...RULES.keys()]).to.have.members([...covered.map(([name]) => name), "Heartbeat"]);
  });

  for (const [name, cases] of Object.entries(CASES)) {
    for (const one of cases.fires) it(`${name} fires when ${one.name}`, () => fires(name, one));
    for (const one of cases.quiet) it(`${name} is quiet when ${one.name}`, () => staysQuiet(one));
  }

  for (const one of SILENCES) {
    it(`Heartbeat stops when ${one.name}`, () =>
      play(one, { promql_expr_test: [beats(one.minutes - 3, 1), beats(one.minutes, 0)] }));
  }

  for (const event of EVENTS) it(`none fires during ${event.name}`, () => staysQuiet(event));
});
