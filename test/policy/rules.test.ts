import type {
  ResourceValidation,
  ResourceValidationArgs,
  ResourceValidationPolicy,
  StackValidationArgs,
} from "@pulumi/policy";
import { expect } from "chai";
import { policies } from "../../policy/policies";
import { noClusterAdmin, noOpenSsh } from "../../policy/rules/access";
import { monitoring } from "../../policy/rules/availability";
import { monthlyBudget } from "../../policy/rules/budget";
import { backups } from "../../policy/rules/data";
import { imagesByDigest } from "../../policy/rules/images";
import standard from "../../policy/standard.json";
import strict from "../../policy/strict.json";

function check(policy: ResourceValidationPolicy, type: string, props: object, parent = ""): string[] {
  const found: string[] = [];
  const resource = { type, urn: `urn::${parent}${type}::x`, props: props };
  void (policy.validateResource as ResourceValidation)(resource as ResourceValidationArgs, (text) => found.push(text));
  return found;
}

describe("policies", () => {
  it("are configured only by names that exist", () => {
    expect(["all", ...policies().map(({ name }) => name)]).to.include.members(Object.keys({ ...standard, ...strict }));
  });

  describe("no-open-ssh", () => {
    const rule = (port: string, ...sourceIps: string[]) => ({ direction: "in", protocol: "tcp", port, sourceIps });
    const cases: [string, boolean, object[]][] = [
      ["everyone", true, [rule("22", "0.0.0.0/0")]],
      ["two halves", true, [rule("22", "0.0.0.0/1", "128.0.0.0/1")]],
      ["wide ranges over several rules", true, [rule("22", "11.0.0.0/8"), rule("22", "12.0.0.0/8")]],
      ["all of routed IPv6", true, [rule("22", "2000::/3")]],
      ["a range of ports", true, [rule("1-1024", "::/0")]],
      ["any port", true, [rule("any", "0.0.0.0/0")]],
      ["another port", false, [rule("6443", "0.0.0.0/0"), rule("220-230", "0.0.0.0/0")]],
      ["traffic that leaves", false, [{ ...rule("22", "0.0.0.0/0"), direction: "out" }]],
      ["an office and a private range", false, [rule("22", "203.0.113.7", "2001:db8::/32", "10.0.0.0/8")]],
      ["a range and its own part", false, [rule("22", "11.0.0.0/8", "11.1.0.0/16")]],
    ];
    for (const [name, isOpen, rules] of cases) {
      it(`${isOpen ? "refuses" : "allows"} ${name}`, () => {
        expect(check(noOpenSsh, "hcloud:index/firewall:Firewall", { rules })).to.have.length(isOpen ? 1 : 0);
      });
    }
  });

  it("no-cluster-admin goes by who is bound", () => {
    const bind = (subject: object) =>
      check(noClusterAdmin, "k:v1:ClusterRoleBinding", { roleRef: { name: "cluster-admin" }, subjects: [subject] });
    expect(bind({ kind: "ServiceAccount", name: "any", namespace: "clawmanager-system" })).to.have.length(1);
    expect(bind({ kind: "Group", name: "system:serviceaccounts" })).to.have.length(1);
    expect(bind({ kind: "ServiceAccount", name: "support", namespace: "longhorn-system" })).to.have.length(0);
  });

  describe("images-by-digest", () => {
    const pinned = `app:1@sha256:${"0".repeat(64)}`;
    const pods = (spec: object) => ({ spec: { template: { spec } } });

    it("looks at init containers and at the images that the app starts, past unknown values", () => {
      const env = [
        {
          name: "OTHER",
          // As the SDK does for a value that a preview does not know.
          get value(): string {
            throw new Error("unknown");
          },
        },
        { name: "DESKTOP_IMAGE", value: "desktop:1" },
        { name: "UNSET_IMAGE", value: "" },
      ];
      const props = pods({ initContainers: [{ image: "init:1" }], containers: [{ image: pinned, env }] });
      const found = check(imagesByDigest, "k:v1:Deployment", props);
      expect(found.map((text) => text.split(" ")[0])).to.deep.equal(["init:1", "desktop:1"]);
    });

    it("names the keys of any add-on's images that have no digest", async () => {
      const judge = async (props: object): Promise<string[]> => {
        const found: string[] = [];
        const stack = { resources: [{ type: "pulumi:pulumi:Stack", props }] };
        await imagesByDigest.validateStack(stack as StackValidationArgs, (text) => found.push(text));
        return found;
      };
      const meter = (agent: string) => ({
        key: "meter",
        images: { "meter.agent": agent, "meter.ui": pinned },
        workloads: [],
      });
      expect(await judge({ addOns: [meter("agent:1")] })).to.deep.equal([
        "There is no digest in meter.agent; run `npm run pin` for this stack.",
      ]);
      expect(await judge({ addOns: [meter(pinned)] })).to.deep.equal([]);
      expect(await judge({})).to.deep.equal([]);
    });

    it("exempts Longhorn's manifest and no other", () => {
      const props = pods({ containers: [{ image: "manager:1" }] });
      const under = (component: string) =>
        check(imagesByDigest, "k:v1:DaemonSet", props, `clawfleet:index:${component}$kubernetes:yaml:ConfigFile$`);
      expect(under("Longhorn")).to.have.length(0);
      expect(under("Edge")).to.have.length(1);
    });
  });

  it("backups does not take a snapshot for a backup", async () => {
    const [policy, found] = [backups(), [] as string[]];
    check(policy, "kubernetes:longhorn.io/v1beta2:RecurringJob", { spec: { task: "snapshot" } });
    await policy.validateStack({} as StackValidationArgs, (text) => found.push(text));
    expect(found).to.have.length(1);
  });

  it("monitoring warns of a stack without it, at the strict level only", async () => {
    const [policy, found] = [monitoring(), [] as string[]];
    const judge = () => policy.validateStack({} as StackValidationArgs, (text) => found.push(text));
    await judge();
    check(policy, "clawfleet:index:Monitoring", {});
    await judge();
    expect(found).to.deep.equal(["Nobody is told if backups stop or the site goes down; set monitoring."]);
    expect(strict.monitoring).to.equal("advisory");
    expect(policies().find(({ name }) => name === policy.name)?.enforcementLevel).to.equal("disabled");
  });

  it("monthly-budget allows its limit, and neither more nor an unknown cost", async () => {
    const judge = async (props: object): Promise<string> => {
      const found: string[] = [];
      const stack = { resources: [{ type: "pulumi:pulumi:Stack", props }], getConfig: () => ({ limit: 100 }) };
      await monthlyBudget.validateStack(stack as unknown as StackValidationArgs, (text) => found.push(text));
      return found.join();
    };
    expect(await judge({ monthlyCost: { currency: "EUR", total: 100 } })).to.equal("");
    expect(await judge({ monthlyCost: { currency: "EUR", total: 100.01 } })).to.include("100.01 EUR");
    expect(await judge({ monthlyCost: { currency: "EUR", least: 50, total: 150 } })).to.match(
      /up to 150.00 .*autoscale.max/,
    );
    expect(await judge({})).to.include("no monthlyCost output");
  });
});
