import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Declared } from "../../../cli/render/declare";
import { declaredBy, ofKind } from "../../support/stack";

const TOKEN = "Hush".padEnd(64, "7");

describe("the autoscaler, as declared", () => {
  let all: Declared[];
  before(async () => {
    const nodePools = { workers: { count: 3 }, burst: { private: true, autoscale: { max: 4, fallbackType: "cpx42" } } };
    all = await declaredBy({ nodePools, autoscaler: { token: TOKEN } });
  });

  const find = (kind: string, name = ""): Declared =>
    ofKind(all, kind).find((one) => one.name.includes(name)) ?? expect.fail(`there is no ${kind} ${name}`);
  const templateOf = (name: string) => (find("Deployment", name).inputs as V1Deployment).spec?.template;

  /** Pulumi makes `first` before `later`, and deletes it afterwards. */
  function follows(later: Declared, first: Declared, seen = new Set<Declared>()): boolean {
    const { dependsOn = [], parent, provider } = later.options;
    const next = all.filter(
      (one) => !seen.has(one) && [...dependsOn, parent, provider].includes(`${one.type}::${one.name}`),
    );
    for (const one of next) seen.add(one);
    return next.some((one) => one === first || follows(one, first, seen));
  }

  it("has its servers swept after it has ended, and before the network goes", () => {
    const [sweep, off, pod] = [find("AutoscaledServers"), find("AutoscalerOff"), find("Deployment", "autoscaler")];
    const order: [Declared, Declared][] = [
      [find("Server", "control"), sweep],
      [find("Namespace", "autoscaler"), sweep],
      [pod, off],
      ...["NetworkSubnet", "NetworkRoute", "SshKey"].map((kind): [Declared, Declared] => [sweep, find(kind)]),
    ];
    for (const [later, first] of order)
      expect(follows(later, first), `${later.name} after ${first.name}`).to.equal(true);
    expect([sweep, off].map(({ options }) => options.deletedWith !== undefined)).to.deep.equal([false, true]);
  });

  it("gets new user data after the hosts' updates, and the nodes that it has ordered meanwhile are caught up", () => {
    expect(follows(find("Secret", "autoscaler"), find("Hosts"))).to.equal(true);
    expect(follows(find("LateHosts"), find("Deployment", "autoscaler"))).to.equal(true);
  });

  it("shows its token nowhere, runs on the control plane, and has no right to Secrets", () => {
    expect(JSON.stringify(all)).not.to.include(TOKEN);
    expect(templateOf("autoscaler")?.spec?.nodeSelector).to.eql({ "node-role.kubernetes.io/control-plane": "true" });
    for (const kind of ["Role", "ClusterRole"])
      expect(JSON.stringify(find(kind, "autoscaler").inputs.rules)).to.not.match(/secrets|\*/);
  });

  it("holds both types of a pool to one maximum", () => {
    const quotas = ofKind(all, "CapacityQuota").map(({ inputs }) => JSON.stringify(inputs.spec));
    expect(quotas.join())
      .to.match(/"values":\["[^"]+","[^"]+"\]/)
      .and.include('"nodes":4');
  });

  it("gives private servers no public address", () => {
    const env = templateOf("autoscaler")?.spec?.containers[0]?.env ?? [];
    expect(env.filter(({ name }) => /PUBLIC|FIREWALL/.test(name)).map(({ value }) => value)).to.eql(["false", "false"]);
  });

  it("keeps the edge off its nodes, and a node that runs Lite instances from going", () => {
    expect(JSON.stringify(templateOf("traefik")?.spec?.affinity)).to.include(
      '"clawfleet/group","operator":"DoesNotExist"',
    );
    for (const name of ["openclaw-runtime", "hermes-runtime"])
      expect(templateOf(name)?.metadata?.annotations).to.include({
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
      });
  });
});
