import { expect } from "chai";
import fc from "fast-check";
import { capacitySection } from "../../cli/report/capacity";
import { compose, type ReportOptions } from "../../cli/report/compose";
import { MAX_MARKDOWN_LENGTH, toMarkdown, toTerminal } from "../../cli/report/markup";
import { parsePreview } from "../../cli/report/preview";
import { acknowledgedIn, risks } from "../../cli/report/risks";
import { autoscaledSection, costSection } from "../../cli/report/sections";
import { readPreview } from "../../cli/report/source";
import { describeCapacity } from "../../plan/capacity/output";
import { describeGroups } from "../../plan/fleet/groups";
import { configOf, planOf } from "../support/stack";
import { change, claim, outputs, previewOf, server, stream, type Event } from "./report-events";

function report(events: Event[], options: Partial<ReportOptions> = {}) {
  const { verdict, blocks } = compose(previewOf(events), { acknowledged: () => false, env: {}, ...options });
  return { verdict, markdown: toMarkdown(blocks), terminal: toTerminal(blocks) };
}

const error = (message: string, severity = "error"): Event => ({ diagnosticEvent: { message, severity } });

describe("report", () => {
  it("shows the cost of autoscaled pools as a range, and says when their nodes go", () => {
    const stack = (autoscale?: object, serverType = "cpx32") => {
      const { cost, fleet } = planOf({
        nodePools: { a: { count: 3 }, ...(autoscale && { b: { serverType, autoscale } }) },
      });
      return { monthlyCost: cost, autoscaled: describeGroups(fleet.groups) };
    };
    const between = (before: object, after: object) =>
      toTerminal([costSection, autoscaledSection].flatMap((section) => section({ before, after })));
    const two = stack({ max: 2 });
    expect(between(two, two))
      .to.match(/[\d.]+ to [\d.]+ EUR, unchanged/)
      .and.not.include("Autoscaled");
    expect(between(stack(), two)).to.include("at the maxima").and.include("new, with 0 to 2 nodes");
    expect(between(two, stack({ min: 1, max: 2 })))
      .to.include("→ 1 to 2 nodes")
      .and.not.match(/unchanged|deleted/);
    for (const after of [stack(), stack({ max: 2 }, "cpx42")])
      expect(between(two, after)).to.include("drained and deleted");
  });

  describe("verdict", () => {
    const growth = [change("create", "Server", "new", undefined, server("workers-2"))];

    it("passes what destroys nothing, unless no change is expected", () => {
      expect(report(growth).verdict).to.equal("fine");
      expect(report(growth, { expectNoChanges: true }).verdict).to.equal("changed");
      expect(report([change("refresh", "Server", "old")], { expectNoChanges: true }).verdict).to.equal("fine");
    });

    for (const kind of ["Namespace", "Volume", "SelfSignedCert", "CustomResourceDefinition", "LoadBalancer"]) {
      it(`stops at the loss of a ${kind}`, () => {
        expect(report([change("delete", kind, "x", {})]).verdict).to.equal("unacknowledged");
        expect(report([change("delete", kind, "x", { retainOnDelete: true })]).verdict).to.equal("fine");
      });
    }

    it("counts the three steps of a replacement once", () => {
      const steps = ["create-replacement", "replace", "delete-replaced"].map((op) => claim(op, "a"));
      expect(report(steps).markdown).to.include("1 to replace; 1 destructive");
    });

    it("fails on a mandatory policy, and only shows an advisory one", () => {
      const finding = (enforcementLevel: string) =>
        report([{ policyEvent: { policyName: "backups", message: "Description.\nNone.\n", enforcementLevel } }]);
      expect(finding("mandatory").verdict).to.equal("failed");
      expect(finding("advisory").verdict).to.equal("fine");
      expect(finding("advisory").markdown).to.include("| `backups` | advisory | `None.` |");
    });

    it("does not take a preview that was cut short for a whole one", () => {
      const whole = stream([...growth, claim("delete", "a")]);
      expect(parsePreview(whole.split("\n")[0] ?? "")?.errors).to.deep.equal(["The preview stopped before its end."]);
      expect(parsePreview(whole.slice(0, -10))).to.equal(undefined);
    });

    it("says what is wrong with a file", () => {
      expect(() => readPreview("missing.json")).to.throw("Cannot read missing.json (ENOENT)");
      expect(() => readPreview("package.json")).to.throw("package.json is not a whole preview");
    });
  });

  it("says how many more of each fit, and what the change does to that", () => {
    const of = (count: number) => {
      const settings = { nodePools: { workers: { count, serverType: "cpx42" } }, capacity: { desktops: 2 } };
      return { capacity: describeCapacity(planOf(settings).site, configOf(settings).capacity) };
    };
    const [before, after] = [of(4), of(6)];
    const text = toMarkdown(capacitySection({ before, after }));
    expect(text).to.include(`or ${after.capacity.more.desktops} more desktops.`);
    expect(text).to.include(
      `| Desktops | 2 + ${before.capacity.more.desktops} | 2 + ${after.capacity.more.desktops} |`,
    );
    expect(toMarkdown(capacitySection({ before, after: before }))).to.not.include("|");
  });

  describe("acknowledgement", () => {
    const lineFor = (event: Event): string => risks(previewOf([event]))[0]?.acknowledgement ?? "";
    const covers = (text: string, event: Event, byName = false): boolean =>
      report([event], { acknowledged: acknowledgedIn(text, byName) }).verdict === "fine";
    const password = (generation: string) =>
      change("replace", "RandomPassword", "jwt", { id: "none", inputs: { keepers: { generation } } });
    const line = lineFor(claim("replace", "a"));

    it("is needed to load a dump over the database, each time", () => {
      const load = (op: string, generation: number) =>
        change(
          op,
          "LoadedDatabase",
          "database",
          {},
          { inputs: { load: { dump: "20261225T060000Z-manual", generation } } },
        );
      const first = lineFor(load("update", 1));
      expect(first).to.match(/^dev replace database 20261225T060000Z-manual [0-9a-f]{8}$/);
      expect([covers(first, load("update", 1)), covers(first, load("update", 2))]).to.deep.equal([true, false]);
      expect(covers("", load("create", 1))).to.equal(true);
    });

    it("is not needed where a move to the package only updates the step that loaded one", () => {
      const inputs = (__provider: string, generation: number) => ({
        inputs: { __provider, load: { dump: "20261225T060000Z-manual", generation } },
      });
      const move = (to: number) => change("update", "LoadedDatabase", "db", inputs("here", 1), inputs("there", to));
      expect([covers("", move(1)), covers("", move(2))]).to.deep.equal([true, false]);
    });

    it("holds for what it names, however it is spaced or commented", () => {
      expect(line).to.match(/^dev replace claim app\/data [0-9a-f]{8}$/);
      expect(covers(`# why\r\n  ${line.replace(" ", "\t")}  # agreed\r\n`, claim("replace", "a"))).to.equal(true);
      expect(covers(`# ${line}`, claim("replace", "a"))).to.equal(false);
    });

    it("does not carry over to another stack, action, or later object of the name", () => {
      expect(covers(line.replace("dev", "prod"), claim("replace", "a"))).to.equal(false);
      expect(covers(line, claim("delete", "a"))).to.equal(false);
      expect(covers(line, claim("replace", "b"))).to.equal(false);
      expect(covers(lineFor(password("1")), password("2"))).to.equal(false);
      const withId = (id: string) => change("delete", "Server", "s", { ...server("workers-1"), id });
      expect(covers(lineFor(withId("1")), withId("2"))).to.equal(false);
    });

    it("goes by name in a sandbox", () => {
      expect(covers(line, claim("replace", "b"), true)).to.equal(true);
      expect(covers(line, claim("delete", "b"), true)).to.equal(false);
    });
  });

  describe("workloads and nodes", () => {
    it("compares pod templates where the provider names no paths", () => {
      const spec = (replicas: number, image: string) => ({ inputs: { spec: { replicas, template: { image } } } });
      const update = (next: object) => report([change("update", "Deployment", "app", spec(1, "a"), next)]).markdown;
      expect(update(spec(2, "a"))).to.not.include("Workloads that restart");
      expect(update(spec(1, "b"))).to.include("| `app` | rolls |");
    });

    it("names only the hosts whose revision changes, and not one that joins", () => {
      const hosts = (...revisions: string[]) => ({
        inputs: { revisions, nodes: revisions.map((_, i) => ({ name: `dev-workers-${i + 1}-abcde` })) },
      });
      const { markdown } = report([
        ...["workers-1", "workers-2"].map((slot) => change("same", "Server", slot, server(slot), server(slot))),
        change("create", "Server", "workers-3", undefined, server("workers-3")),
        change("update", "Hosts", "hosts", hosts("a", "b"), hosts("a", "c", "d")),
      ]);
      expect(markdown.match(/^\| `dev-.*/gm)).to.deep.equal([
        "| `dev-workers-2-abcde` | host update |",
        "| `dev-workers-3-abcde` | joins |",
      ]);
    });
  });

  describe("safety", () => {
    it("keeps any text inside code, and out of the picture's syntax", () => {
      const marks = ["`", "```", "|", "\\", "\n", "\r", '"]', "<b>", "@all", "%%{", "\u001b[2J", "\u009b", "\u202e"];
      const hostile = fc.array(fc.constantFrom(...marks, "EVIL")).map((parts) => `EVIL${parts.join("")}EVIL`);
      const law = fc.property(hostile, (text) => {
        const inputs = { name: text, serverType: text, location: text, labels: { "clawfleet/pool": text } };
        const changed = [change("delete", "Server", text, { inputs }), outputs({ release: { [text]: text } })];
        for (const { markdown, terminal } of [report(changed), report([error(text)])]) {
          const prose = markdown.replace(/^```\w+\n[^]*?\n```$/gm, "").replace(/`[^`|\n]+`/g, "");
          expect(prose).to.not.match(/EVIL|[`<@]/);
          expect(markdown + terminal).to.not.match(/[^\P{C}\n]/u);
          for (const line of markdown.match(/^ +(subgraph|p\d+n).*/gm) ?? []) {
            expect(line).to.match(/^[\w ]+\["([\w .,-]|<br>)*"\](:::\w+)?$/);
          }
        }
      });
      fc.assert(law, { numRuns: 50 });
    });

    it("shows no secret from outputs, errors or debug lines", () => {
      const secret = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", plaintext: "hunter2" };
      expect(report([outputs({ release: { app: secret } })]).markdown).to.include("`app` | none | `[secret]`");

      const lines = [
        "401 for hunter2-token",
        "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----",
        "client-key-data: hunter2==",
        "https://me:hunter2@example.com",
      ];
      const events = [error(lines.join("\n")), error("hunter2", "debug")];
      const { markdown } = report(events, { env: { HCLOUD_TOKEN: "hunter2-token" } });
      expect(markdown).to.include("401 for [secret]").and.not.include("hunter2");
    });

    it("fits a large fleet into its share of a comment, and says what it left out", () => {
      const slots = Array.from({ length: 300 }, (_, i) => `workers-${i + 1}`);
      const { markdown, terminal } = report(slots.map((slot) => change("delete", "Server", slot, server(slot))));
      expect(markdown.length).to.be.at.most(MAX_MARKDOWN_LENGTH);
      expect(markdown)
        .to.include("300 destructive")
        .and.include("300 of 300")
        .and.match(/And \d+ more/);
      expect(terminal).to.include("dev delete server dev-workers-300-abcde");
    });
  });
});
