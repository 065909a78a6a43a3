import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { STREAMING } from "../../../cli/report/source";
import { UP, useStack } from "../stack/harness";

const SUPPLIED = "a-supplied-password-7391";

/** The rows of the table under a heading, without Markdown's marks. */
function rows(report: string, heading: string): string[][] {
  const section = report.split("\n### ").find((text) => text.startsWith(heading)) ?? "";
  const lines = section.split("\n").filter((line) => line.startsWith("| "));
  return lines.slice(2).map((line) => line.slice(2, -2).replaceAll("`", "").split(" | "));
}

const acknowledgements = (report: string): string => /```text\n([^`]*)```/.exec(report)?.[1] ?? "";

describe("npm run report, on real previews", () => {
  let deployed: string;
  let shrinkAcknowledged: string;
  const stackFile = () => path.join(stack().sandbox.dir, "Pulumi.dev.yaml");
  const stack = useStack("dev", async (fresh) => {
    fresh.edit({
      "controlPlane.serverType": "cpx22",
      "controlPlane.schedulable": false,
      nodePools: { workers: { count: 2, serverType: "cpx32", locations: ["hel1"], storage: true } },
    });
    // As in the workflows, whose token comes from the environment.
    await fresh.pulumi(["config", "rm", "hcloud:token"]);
    await fresh.pulumi(UP);
    deployed = readFileSync(stackFile(), "utf8");
  });
  afterEach(() => writeFileSync(stackFile(), deployed));

  async function report(...args: string[]) {
    const env = { HCLOUD_TOKEN: stack().hetzner.readOnlyToken };
    const command = ["run", "-s", "report", "--", "--format", "markdown", ...args];
    const { code, stdout, stderr } = await stack().sandbox.run("npm", command, { env });
    return { code, text: stdout + stderr };
  }
  const node = (slot: string): string => stack().server(slot).name;

  it("prices a scale-up, restarts nothing for a new replica count, and leaves Longhorn's objects to upstream", async () => {
    const { monthlyCost } = await stack().outputs();
    stack().edit({ "nodePools.workers.count": 3 });
    const policy = stack().file("policy.json", { "images-by-digest": "advisory", "no-cluster-admin": "mandatory" });
    const { code, text } = await report(
      "--stack",
      "dev",
      "--",
      "--policy-pack",
      "policy",
      "--policy-pack-config",
      policy,
    );

    expect(code, text).to.equal(0);
    expect(rows(text, "Nodes")).to.deep.equal([[node("workers-2").replace("-2-", "-3-"), "joins"]]);
    const added = monthlyCost.items.filter(({ item }) => /^(workers|IPv4)/.test(item));
    const after = added.reduce((sum, { unitPrice }) => sum + unitPrice, monthlyCost.total);
    expect(text).to.include(`${monthlyCost.total.toFixed(2)} → ${after.toFixed(2)} EUR`);
    expect(rows(text, "All changes")).to.deep.include(["update", "Deployment", "clawmanager-app"]);
    expect(text).to.not.include("Workloads that restart");
    expect(text).to.match(/workers-3-\w+<br>cpx32 in hel1<br>joins/);
    expect(rows(text, "Policies").join()).to.include("mysql").and.not.include("longhorn");
  });

  it("refuses a shrink in a saved preview until it is acknowledged", async () => {
    stack().edit({ "nodePools.workers.count": 1 });
    const saved = stack().file("shrink.json", await stack().pulumi(["preview", "--json"]));
    const { code, text } = await report("--file", saved);

    expect(code, text).to.equal(2);
    expect(rows(text, "Nodes")).to.deep.equal([[node("workers-2"), "drained and deleted"]]);
    expect(rows(text, "Data at risk").join()).to.include(node("workers-2")).and.include("volume replicas");
    shrinkAcknowledged = stack().file("acknowledged.txt", acknowledgements(text));
    expect((await report("--file", saved, "--acknowledged", shrinkAcknowledged)).code).to.equal(0);
  });

  it("pairs the nodes of a roll, and asks for each server that has not been acknowledged", async () => {
    stack().edit({ "nodePools.workers.serverType": "cpx42" });
    const { code, text } = await report("--acknowledged", shrinkAcknowledged);

    expect(code, text).to.equal(2);
    expect(rows(text, "Nodes").map(([name]) => name)).to.deep.equal([node("workers-1"), node("workers-2")]);
    expect(rows(text, "Nodes")[0]?.[1]).to.include("replaced by clawfleet-dev-workers-1-");
    expect(acknowledgements(text)).to.match(new RegExp(`^dev delete server ${node("workers-1")} \\w{8}\n$`));
  });

  it("shows an upgrade's release, hosts and workloads, and a drain", async () => {
    const { release } = await stack().outputs();
    stack().edit({
      release: { k3s: "v1.36.6+k3s1", images: { app: "example.com/app:2" } },
      nodes: { "workers-1": { drain: true } },
    });
    const { code, text } = await report();

    expect(code, text).to.equal(0);
    expect(rows(text, "Release").map(([key, , after]) => [key, after])).to.deep.equal([
      ["images.app", "example.com/app:2"],
      ["k3s", "v1.36.6+k3s1"],
    ]);
    expect(text).to.include(release.k3s);
    expect(rows(text, "Nodes").map(([, change]) => change)).to.deep.equal([
      "k3s upgrade",
      "drained, k3s upgrade",
      "k3s upgrade",
    ]);
    expect(rows(text, "Workloads")).to.deep.equal([
      ["clawmanager-system/clawmanager-app", "rolls", "image"],
      ["clawmanager-system/clawmanager-bootstrap", "runs again", "image"],
    ]);
  });

  it("finds a replaced claim and secret, and shows no secret even with --show-secrets", async () => {
    const { adminPassword } = await stack().outputs();
    stack().edit({ secretGenerations: { "admin-password": 2 } });
    await stack().pulumi(["config", "set", "--secret", "--path", "secrets.mysql-password", SUPPLIED]);
    const flags = ["--show-secrets", "--replace", "**PersistentVolumeClaim::clawmanager-mysql-data"];
    const preview = await stack().pulumi(["preview", "--json", ...flags], { env: STREAMING });
    const { code, text } = await report("--file", stack().file("secrets.jsonl", preview));

    expect(code, text).to.equal(2);
    expect(rows(text, "Data at risk").map(([change]) => change)).to.deep.equal([
      "replace claim clawmanager-system/mysql-data",
      "replace secret secrets-admin-password",
    ]);
    expect(rows(text, "Workloads").map((cells) => cells.join())).to.include(
      "clawmanager-system/mysql,stops, then starts,secrets or files that it reads",
    );
    for (const secret of [adminPassword, SUPPLIED, stack().hetzner.token, "PRIVATE KEY"]) {
      expect(text).to.not.include(secret);
    }
  });

  it("shows why a preview failed, with the config's text kept in its code block", async () => {
    stack().edit({ "nodePools.workers.labels": { tier: "```\n@all <img src=x>" } });
    const { code, text } = await report();

    expect(code, text).to.equal(1);
    const [before, inside, after, ...more] = text.split("```");
    expect(before).to.equal("## `dev`: the preview failed\n\n");
    expect(inside).to.include("nodePools.workers.labels.tier").and.include("@all");
    expect([after?.trim(), ...more]).to.deep.equal([""]);
  });

  it("finds drift without writing the state", async () => {
    const state = await stack().pulumi(["stack", "export"]);
    const { id, labels } = stack().server("workers-1");
    await stack().byHand("PUT", `/servers/${id}`, { labels: { ...labels, added: "by-hand" } });
    const { code, text } = await report("--expect-no-changes", "--", "--refresh");

    expect(code, text).to.equal(3);
    expect(rows(text, "All changes").map(([action, kind]) => [action, kind])).to.deep.include(["update", "Server"]);
    expect(await stack().pulumi(["stack", "export"])).to.equal(state);
  });
});
