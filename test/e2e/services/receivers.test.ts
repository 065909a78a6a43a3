/** Alertmanager's config under the real amtool. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { alertmanagerConfig } from "../../../components/add-ons/monitoring/alertmanager";
import { toYaml } from "../../../plan/kubernetes/yaml";
import { succeed } from "../../../sandbox/system/process";
import { installAlertmanager } from "../../../sandbox/tools/servers";
import { configOf } from "../../support/stack";
import { AWKWARD, scratchDirectory } from "./support/servers";

const mail = { to: "a@example.com; b@example.com", from: "claw@example.com", server: "smtp.example.com" };
const RECEIVERS = {
  webhook: "https://user:pass@alerts.example.com/hook?key={{a}}&b=#c",
  slack: "https://hooks.slack.com/services/T0/B0/KEY",
  email: { ...mail, username: "no", password: AWKWARD },
  heartbeat: "https://heartbeat.example.com/KEY",
};

describe("the receivers, under amtool", () => {
  let amtool: string;
  before(async () => (amtool = path.join(await installAlertmanager(() => undefined), "usr/bin/amtool")));

  function fileFor(settings: object): string {
    const { monitoring } = configOf({ monitoring: settings });
    const file = path.join(scratchDirectory(), "alertmanager.yaml");
    writeFileSync(file, toYaml(monitoring && alertmanagerConfig(monitoring)));
    return file;
  }

  const alone = Object.entries(RECEIVERS).map(([key, value]) => ({ [key]: value }));
  for (const settings of [RECEIVERS, ...alone, { email: mail }]) {
    it(`accepts ${Object.keys(settings).join(", ")}`, async () => {
      expect(await succeed(amtool, "check-config", fileFor(settings))).to.include("2 receivers");
    });
  }

  it("sends the heartbeat to its own URL, and every other alert to people", async () => {
    const routeOf = async (name: string) =>
      (
        await succeed(amtool, "config", "routes", "test", `--config.file=${fileFor(RECEIVERS)}`, `alertname=${name}`)
      ).trim();
    expect(await routeOf("Heartbeat")).to.equal("heartbeat");
    expect(await routeOf("WorkloadDown")).to.equal("people");
  });
});
