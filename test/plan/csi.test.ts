import { expect } from "chai";
import { planCsi } from "../../components/add-ons/csi/plan";
import { describeProblem } from "../../config/values/problems";
import { findViolations } from "../../plan/checks/invariants";
import { problemsOf } from "../support/problems";
import { configOf, planOf, type Settings } from "../support/stack";

const pool = (locations: string[], count = 2) => ({ count, serverType: "cpx42", locations, storage: true });
const fleet = (nodePools: Settings) => ({ controlPlane: { schedulable: false, locations: "hel1" }, nodePools });
const SPREAD = fleet({ workers: pool(["nbg1", "fsn1"]) });
const MYSQL = { csi: { volumes: "mysql" } };
const S3 = { endpoint: "s3.example.com", bucket: "claw", accessKey: "access", secretKey: "secret-key" };

const csiOf = (settings: Settings) => planCsi(configOf(settings), planOf(settings).fleet);
const refusals = (settings: Settings): string => problemsOf(() => planOf(settings)).join("\n");
const edit = (from: Settings, to: Settings): string =>
  findViolations(planOf(from).invariants, planOf(to).invariants).map(describeProblem).join("\n");

describe("the CSI driver's plan", () => {
  it("is absent, also from the guard's record, unless asked for", () => {
    const { invariants } = planOf();
    expect(csiOf({})).to.equal(undefined);
    expect(invariants).not.to.have.property("csi");
  });

  it("reads values as people type them", () => {
    const csi = csiOf({ ...SPREAD, csi: { volumes: "teamredis, MySQL mysql", location: " FSN1" } });
    expect(csi).to.deep.include({ volumes: ["mysql", "teamRedis"], location: "fsn1" });
  });

  it("chooses a location in which every listed workload can run", () => {
    const pools = fleet({ workers: pool(["nbg1", "fsn1"]), zcache: pool(["fsn1"], 1) });
    expect(csiOf({ ...pools, ...MYSQL })?.location).to.equal("nbg1");
    const pinned = { workloads: { redis: { pool: "zcache" } }, csi: { volumes: "mysql redis" } };
    expect(csiOf({ ...pools, ...pinned })?.location).to.equal("fsn1");
  });

  it("bills at least 10 GB for each volume", () => {
    const storage = { volumes: { mysql: "25Gi" } };
    const { cost } = planOf({ storage, csi: { volumes: "mysql redis" } });
    expect(cost.items.slice(-2).map(({ quantity, total }) => [quantity, total])).to.eql([
      [25, 1.43],
      [10, 0.57],
    ]);
    expect(cost.total).to.be.closeTo(planOf({ storage }).cost.total + 2, 0.001);
  });

  it("takes no room on Longhorn's disks", () => {
    const storage = { volumes: { mysql: "2Ti" } };
    expect(refusals({ storage })).to.include("does not fit the fleet");
    expect(refusals({ storage, ...MYSQL })).to.equal("");
  });

  const bad: [string, Settings, string][] = [
    ["the shared claim", { csi: { volumes: "workspaces" } }, "which is not a single-writer volume"],
    ["a short token, without showing it", { csi: { token: "abc" } }, "csi.token is [secret], but must be the 64"],
    ["an image that moves", { csi: { images: { driver: "a/b:latest" } } }, "with a version or digest"],
    ["too large a volume", { ...MYSQL, storage: { volumes: { mysql: "11Ti" } } }, "holds at most 10240Gi"],
    ["a store that is not there", { csi: { volumes: "objectStore" }, objectStorage: S3 }, "no built-in store"],
    ["a claim that no backup covers", { csi: { volumes: "mysql redis" }, backups: S3 }, "a restore would lack redis;"],
    ["a plain claim among encrypted ones", { ...MYSQL, storage: { encrypted: true } }, "these would be plain"],
    ["a location without nodes", { ...SPREAD, csi: { location: "ash" } }, "but no node is there"],
    [
      "a location with only the control plane",
      { ...SPREAD, csi: { volumes: "mysql", location: "hel1" } },
      "no undrained node there may run mysql",
    ],
    [
      "draining the last node near the volume",
      { ...SPREAD, ...MYSQL, nodes: { "workers-1": { drain: true } } },
      'csi.location is "nbg1", but no undrained node',
    ],
  ];
  for (const [what, settings, message] of bad) {
    it(`refuses ${what}`, () => expect(refusals(settings)).to.include(message));
  }

  it("goes with backups for MySQL, and for the rest only on request", () => {
    expect(refusals({ ...MYSQL, backups: S3 })).to.equal("");
    expect(refusals({ csi: { volumes: "redis", withoutBackups: true }, backups: S3 })).to.equal("");
  });

  it("takes an image by digest", () => {
    const driver = `registry.example.com:5000/csi:v2.22.1@sha256:${"0".repeat(64)}`;
    expect(configOf({ csi: { images: { driver } } }).csi?.images.driver).to.equal(driver);
  });

  describe("on a deployed stack", () => {
    it("refuses to move a claim in either direction, and says how", () => {
      expect(edit({}, MYSQL)).to.include("mysql would lose all data; set it to [], or make a new stack");
      expect(edit(MYSQL, {})).to.include("mysql would lose all data; set it to [mysql]");
    });

    it("lets the driver come and go while no claim changes its class", () => {
      expect(edit({}, { csi: {} }) + edit({ csi: {} }, {})).to.equal("");
      const confirm = { objectStorageFrom: "s3.example.com/claw" };
      expect(edit({ objectStorage: S3 }, { csi: { volumes: "objectStore" }, confirm })).to.equal("");
    });

    it("refuses to leave the volumes' location", () => {
      const moved = fleet({ workers: pool(["fsn1"]) });
      expect(edit({ ...SPREAD, ...MYSQL }, { ...moved, ...MYSQL })).to.include("the volumes are in nbg1 for good");
    });
  });
});
