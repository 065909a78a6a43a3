import { expect } from "chai";
import { choose, kubeconfigsIn, type Choice } from "../../cli/kubeconfig/choose";
import { accessChanges } from "../../cli/report/access";
import { listGrants } from "../../plan/access";
import { configOf } from "../support/stack";

describe("kubeconfig", () => {
  const operator = (expires: string) => ({ role: "view", expires, kubeconfig: `until ${expires}` });
  const all = { admin: "the stack's", operators: { ada: operator("2999-01-01"), bob: operator("2020-01-01") } };

  it("prints the one that is asked for", () => {
    expect(choose(all, { name: "Ada" }).kubeconfig).to.equal("until 2999-01-01");
    expect(choose(all, { admin: true }).kubeconfig).to.equal("the stack's");
    expect(choose({ ...all, oidc: "for all" }, { oidc: true }).kubeconfig).to.equal("for all");
  });

  const refusals: [Choice, string][] = [
    [{}, "Give either an operator's name (ada, bob), --oidc or --admin."],
    [{ name: "ada", admin: true }, "Give either"],
    [{ name: "adda" }, "did you mean ada?"],
    [{ name: "constructor" }, 'There is no operator "constructor"'],
    [{ name: "bob" }, "The kubeconfig of bob expired at 2020-01-01"],
    [{ oidc: true }, "set access.oidc"],
  ];
  for (const [choice, said] of refusals) {
    it(`refuses ${JSON.stringify(choice)}`, () => expect(() => choose(all, choice)).to.throw(said));
  }

  it("says why a stack has none", () => {
    const own = { deployment: { resources: [{ type: "clawfleet:index:OwnCluster" }] } };
    expect(() => kubeconfigsIn('{"deployment":{}}')).to.throw("has issued no kubeconfig yet");
    expect(() => kubeconfigsIn(JSON.stringify(own))).to.throw("cluster.kubeconfig names");
  });
});

describe("the report's section on access", () => {
  const outputsOf = (access: object) => ({ access: listGrants(configOf({ access })) });

  it("lists who gains and who loses it, and no one else", () => {
    const [view, admin] = [{ role: "view" }, { role: "admin" }];
    const before = outputsOf({ operators: { same: view, gone: admin, raised: view, robbed: view } });
    const after = outputsOf({
      operators: { same: view, raised: admin, robbed: { ...view, generation: 2 }, new: { ...view, expiry: "8h" } },
      oidc: { issuer: "https://login.example.com", clientId: "kubectl", groups: { view: "ops", edit: "ops" } },
    });
    expect(accessChanges(before, after).map(({ who, change }) => `${who}: ${change}`)).to.deep.equal([
      "operator gone: access is revoked",
      "operator raised: goes from the role view to admin",
      "operator robbed: gets a new kubeconfig (expiry 365d), and the old one is revoked",
      "operator new: gets the role view (expiry 8h)",
      "group ops: gets the role edit",
    ]);
  });
});
