import { expect } from "chai";
import { unknownCommands } from "./commands";
import { unknownKeys } from "./keys";
import { brokenLinks, brokenMentions } from "./links";
import { parsePage, readManual, type Page } from "./page";
import { readSource } from "./source";

describe("the manual", () => {
  let manual: Page[];
  let source: [string, string][];
  let code: string;

  before(() => {
    [manual, source] = [readManual(), readSource()];
    // Tests have wrong keys and flags on purpose.
    code = source.flatMap(([file, text]) => (file.endsWith(".test.ts") ? [] : text)).join("\n");
  });

  const isInSource = (name: string) => new RegExp(`${name.replace(/\W/g, "\\$&")}(?![\\w-])`).test(code);
  const faultsOf = (page: Page) => [
    ...brokenLinks(page, [page, ...manual]),
    ...page.code.flatMap((one) => [...unknownKeys(one, isInSource), ...unknownCommands(one, isInSource)]),
  ];
  const faultsIn = (...lines: string[]) => faultsOf(parsePage("docs/sample.md", lines.join("\n")));

  it("has no broken link, and no config key, script or flag that does not exist", () => {
    expect(manual.flatMap((page) => faultsOf(page).map((fault) => `${page.file}: ${fault}`))).to.deep.equal([]);
  });

  it("has every page and heading that the code names", () => {
    const broken = source.flatMap(([file, text]) => brokenMentions(text, manual).map((link) => `${file}: ${link}`));
    expect(broken).to.deep.equal([]);
  });

  describe("is checked by rules that find", () => {
    it("a missing page, heading or file", () => {
      const good = "[a](#its-up-twice) [b](#its-up-twice-1) [c](alerts.md#heartbeat) [d](../index.ts) [e](https://x)";
      const bad = "[a](#its-up-twice-2) [b](alert.md) [c](alerts.md#pulse) ![d](../gone.svg)";
      expect(faultsIn("# It's `up`, twice", "## It's `up`, twice", good, "", "| a |", "| - |", `| ${bad} |`)).to.eql([
        "#its-up-twice-2",
        "alert.md",
        "alerts.md#pulse",
        "../gone.svg",
      ]);
      const message = "See docs/alerts.md#heartbeat, docs/alerts.md#pulse. Or docs/alert.md.";
      expect(brokenMentions(message, manual)).to.deep.equal(["docs/alerts.md#pulse", "docs/alert.md"]);
    });

    it("an unknown key in a stack file", () => {
      const pools = "  clawfleet:nodePools: { a: { count: 1, size: 2, taints: [x], labels: { any: y } } }";
      const routes = "  acme:network: { routes: [{ gateway: x, via: y }] }";
      expect(faultsIn("```yaml", "config:", pools, routes, "  clawfleet:sso: {}", "  acme:team: x", "```")).to.eql([
        "nodePools.a.size",
        "network.routes.0.via",
        "sso",
      ]);
      expect(faultsIn("```yaml", "clawfleet:access: {", "```")).to.have.length(1);
    });

    it("an unknown key in `pulumi config set`, or a path that is not marked as one", () => {
      const set = (...all: string[]) => faultsIn("```sh", ...all.map((rest) => `pulumi config set ${rest}`), "```");
      const good = ["--secret hcloud:token", "--stack prod domain x", "--path access.webCidrs[0] x"];
      expect(set(...good, `--path 'registries["a.b"].password' --secret`)).to.deep.equal([]);
      expect(set("--path backups.buckets x", "domains x", "tls.email x")).to.deep.equal([
        "backups.buckets",
        "domains",
        "tls.email without --path",
      ]);
    });

    it("an unknown key in a sentence", () => {
      const faults = (...all: string[]) => faultsIn(all.map((text) => `\`${text}\``).join(" "));
      const good = ["nodes.<pool>-<slot>.drain", "protect: true", "apiCidrs", "snapshots.schedule", "monthlyCost"];
      expect(faults(...good, "index.ts", "csi.images.*")).to.deep.equal([]);
      const bad = ["storage.replica", "protect.claims", "acces.apiCidrs", "apiRanges"];
      expect(faults(...bad, "clawfleet:sso", "reboots.on: true")).to.deep.equal([...bad, "sso", "reboots.on"]);
    });

    it("an unknown script, command or flag", () => {
      const good = "`npm run -s report -- --stack prod -- --of-pulumi` `npx clawfleet pin --check dev`";
      expect(faultsIn(good, "`npm run -s stats` `npx clawfleet lint` `npm run pin -- --chek dev`")).to.deep.equal([
        "npm run stats",
        "npx clawfleet lint",
        "pin --chek",
      ]);
    });
  });
});
