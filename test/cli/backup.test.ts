import { expect } from "chai";
import { showInventory } from "../../cli/backup/list";
import { judgeBackups } from "../../cli/status/backups";
import type { Inventory } from "../../operations/backups/inventory";

const TAKEN = "2026-12-24T06:00:05.000Z";
const saved = [{ id: "one", time: TAKEN, bytes: 1536 }];
const claim = { namespace: "ns", name: "data" };
const found: Inventory = {
  folder: "prod/0a1b2c3d",
  created: "2026-01-01T00:00:00.000Z",
  encrypted: false,
  dumps: saved,
  snapshots: saved,
  volumes: [{ name: "pvc-1", path: "", bytes: 2 ** 30, claim, newest: { id: "backup-1", time: TAKEN } }],
};
const settings = { schedule: "0 */6 * * *", covers: { volumes: true, etcd: true } };
const volumes = [{ name: "pvc-1", claim: "ns/data", created: "2026-01-01T00:00:00Z" }];
const at = (clock: string) => new Date(`2026-12-24T${clock}Z`);

describe("the age of backups", () => {
  it("is fine until the next one is two hours overdue", () => {
    expect(judgeBackups(settings, found, volumes, at("13:59")).problems).to.deep.equal([]);
    expect(judgeBackups(settings, found, volumes, at("14:01")).problems).to.deep.equal(
      ["the database", "etcd", "volume ns/data"].map((part) => `the newest backup of ${part} is 8 h old`),
    );
  });

  it("follows maxAgeHours, and k3s's own schedule", () => {
    expect(judgeBackups({ ...settings, maxAgeHours: 1 }, found, volumes, at("07:30")).problems).to.have.length(3);
    expect(judgeBackups({ ...settings, maxAgeHours: 24 }, found, volumes, at("23:00")).problems).to.deep.equal([]);
    expect(judgeBackups({ ...settings, etcdSchedule: "0 6 * * *" }, found, [], at("23:00")).problems).to.have.length(1);
  });

  it("is not held against a stack or a volume that has not had its turn", () => {
    const made = (created: string) => [{ name: "pvc-2", claim: "ns/new", created }];
    expect(judgeBackups(settings, found, made("2026-12-24T07:00:00Z"), at("13:00")).problems).to.deep.equal([]);
    expect(judgeBackups(settings, found, made("2026-12-24T05:00:00Z"), at("13:00")).problems).to.deep.equal([
      "volume ns/new has no backup",
    ]);
    const young = { ...found, created: "2026-12-24T07:00:00Z", dumps: [], snapshots: [] };
    expect(judgeBackups(settings, young, [], at("13:00")).problems).to.deep.equal([]);
  });

  it("is listed with what there is", () => {
    expect(
      showInventory({ ...found, snapshots: [] }, at("06:45"))
        .split(/\n+/)
        .map((line) => line.split(/ {2,}/)),
    ).to.deep.equal([
      ["prod/0a1b2c3d"],
      ["DATABASE DUMP", "TAKEN", "AGE", "SIZE"],
      ["one", "2026-12-24T06:00:05Z", "44 min", "1.5 KiB"],
      ["VOLUME", "NEWEST BACKUP", "AGE", "SIZE"],
      ["ns/data", "2026-12-24T06:00:05Z", "44 min", "1 GiB"],
      ["No snapshot of etcd."],
    ]);
  });
});
