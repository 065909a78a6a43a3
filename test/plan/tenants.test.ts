import type { V1CronJob, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { contains } from "../../config/values/addresses";
import { closedRanges } from "../../plan/boot/routes";
import { tenantRoom, tenantShortage } from "../../plan/live/tenants";
import { tenantOf } from "../../plan/names/tenants";
import { quotaFor, supplyFor } from "../../plan/services/tenants";
import { problemsOf } from "../support/problems";
import { configOf, planOf, type Settings } from "../support/stack";

describe("users' namespaces", () => {
  const tenantsOf = (settings: Settings) => planOf(settings).app.tenants;

  it("are prepared beyond the expected users and beyond the highest id, but not without end", () => {
    expect(supplyFor(tenantsOf({}), 0)).to.deep.equal({ prepared: 20, lowAbove: 10 });
    const company = tenantsOf({ capacity: { users: 200 } });
    expect(supplyFor(company, 3)).to.deep.equal({ prepared: 250, lowAbove: 225 });
    expect(supplyFor(company, 400)).to.deep.equal({ prepared: 450, lowAbove: 425 });
    expect(supplyFor(tenantsOf({ tenants: { spare: 2 } }), 7)).to.deep.equal({ prepared: 9, lowAbove: 8 });
    expect(supplyFor(company, 2 ** 31).prepared).to.equal(20_000);
  });

  it("are known by the very names that ClawManager gives them", () => {
    const names = ["clawmanager-user-7", "clawmanager-user-07", "clawmanager-user-x", "clawmanager-system", "user-7"];
    expect(names.map(tenantOf)).to.deep.equal([7, undefined, undefined, undefined, undefined]);
  });

  it("have the common quota or their own, and never less than they use", () => {
    const plan = tenantsOf({ tenants: { quota: { cpu: 4 }, quotaOf: { "user-7": { disk: "1Ti" } } } });
    const none = { pods: 0, cpu: 0, memory: 0, disk: 0 };
    expect(quotaFor(plan, 7, none)).to.deep.equal({ pods: 20, cpu: 4000, memory: 102_400, disk: 1024 });
    expect(quotaFor(plan, 8, { ...none, cpu: 6000, disk: 600.5 })).to.include({ cpu: 6000, disk: 601 });
  });

  describe("run low", () => {
    const env = Object.entries({ PREPARED: "20", LOW_ABOVE: "10" }).map(([name, value]) => ({ name, value }));
    const counter = { spec: { jobTemplate: { spec: { template: { spec: { containers: [{ env }] } } } } } } as V1CronJob;
    const count = (hour: number, message: string) =>
      ({
        metadata: { creationTimestamp: new Date(2026, 0, 1, hour) },
        status: { containerStatuses: [{ state: { terminated: { message } } }] },
      }) as V1Pod;
    const shortage = (...pods: V1Pod[]) => tenantShortage(tenantRoom(counter, pods));

    it("once half of the spare ones are taken, and say what that means", () => {
      expect(shortage(count(1, "10"))).to.equal(undefined);
      expect(shortage(count(1, "11"))).to.include("only 9 more can have a desktop");
      expect(shortage(count(1, "25"))).to.include("the users above 20 can have no desktop");
    });

    it("by the last count that gave a number", () => {
      expect(shortage(count(2, "3"), count(1, "15"))).to.equal(undefined);
      expect(shortage(count(1, "15"), count(2, "MySQL took none of 120 connections"))).to.include("id 15");
      expect(shortage()).to.equal(undefined);
    });
  });
});

describe("what the app may use beyond its namespaces", () => {
  const servers = (...privateServers: object[]) => ({ app: { privateServers } });

  it("opens in the host rules the addresses of private servers, and no other", () => {
    const routes = [{ destination: "192.168.0.0/24", gateway: "10.0.2.2" }];
    const open = ["10.0.2.5/32", "192.168.0.128/25"];
    const plan = planOf({ network: { routes }, ...servers(...open.map((address) => ({ address, port: 636 }))) });
    const closed = closedRanges(plan.boot.host).match(/[\d.]+\/\d+/g) ?? [];
    const isClosed = (address: string) => closed.some((range) => contains(range, `${address}/32`));
    expect(["10.0.2.5", "192.168.0.128", "192.168.0.255"].filter(isClosed)).to.deep.equal([]);
    expect(["10.0.1.2", "10.0.2.4", "10.0.2.6", "10.0.255.255", "192.168.0.127"].every(isClosed)).to.equal(true);
    expect(closedRanges(planOf().boot.host)).to.equal("10.0.0.0/16");
  });

  const refusals: [Settings, string][] = [
    [servers({ address: "203.0.113.9", port: 636 }), "the app reaches public addresses without an entry"],
    [servers({ address: "169.254.0.0/16", port: 80 }), "but must be within 10.0.0.0/8"],
    [servers({ address: "10.0.0.0/16", port: 636 }), "overlaps the balancers' subnet"],
    [servers({ address: "10.43.0.9", port: 636 }), "or name its namespace"],
    [servers({ port: 636 }), "needs an address or a namespace"],
    [servers({ address: "10.0.2.5", namespace: "models", port: 636 }), "set just one"],
    [servers({ namespace: "longhorn-system", port: 9500 }), "belongs to the platform"],
    [{ ...servers({ namespace: "models", port: 80 }), release: { images: { app: "v2026.7.2" } } }, "every agent"],
    [{ app: { secretNamespaces: "models, kube-system" } }, "belongs to the platform"],
    [{ app: { secretNamespaces: "clawfleet-dumps" } }, "belongs to the platform"],
    [{ app: { caCertificates: "ca.pem" } }, "must be the PEM text"],
    [{ tenants: { quotaOf: { alice: { cpu: 4 } } } }, "such as user-7"],
  ];
  for (const [settings, words] of refusals) {
    it(`refuses ${JSON.stringify(settings)}`, () => {
      expect(JSON.stringify(problemsOf(() => planOf(settings)))).to.include(words);
    });
  }

  it("takes namespaces in any order, and twice", () => {
    expect(configOf({ app: { secretNamespaces: "b, a b" } }).app.secretNamespaces).to.deep.equal(["a", "b"]);
  });
});
