import { expect } from "chai";
import { problemsOf } from "../support/problems";
import { BACKUPS, configOf, planOf, type Settings } from "../support/stack";

const backups = (more: object): Settings => ({ backups: { ...BACKUPS, ...more } });
const restore = (given: object): Settings => ({ backups: BACKUPS, restore: given });
const DUMP = "20261225T060000Z-scheduled";

const REFUSED: [Settings, string][] = [
  [backups({ schedule: "every 6h" }), 'backups.schedule is "every 6h", but must be a cron line'],
  [backups({ schedule: "0 0 0 * * *" }), 'backups.schedule is "0 0 0 * * *", but must be a cron line'],
  [backups({ schedule: "0 25 * * *" }), 'backups.schedule is "0 25 * * *", but must be a cron line'],
  [backups({ schedule: "0 0 30 2 *" }), 'backups.schedule is "0 0 30 2 *", but must be a cron line'],
  [backups({ schedule: "0 0 * * 7" }), 'backups.schedule is "0 0 * * 7", but the days of the week go from 0 to 6'],
  [backups({ retention: 101 }), "backups.retention is 101, but must be a whole number from 1 to 100"],
  [backups({ prefix: "a/../b" }), 'backups.prefix is "a/../b", but must be a folder'],
  [backups({ secretKey: "short" }), "backups.secretKey is [secret], but must be 8 to 128"],
  [backups({ secretKey: undefined }), "backups.secretKey is not set"],
  [
    backups({ secretkey: "a secret in a slip" }),
    "backups.secretkey is set, but there is no such key; did you mean secretKey?",
  ],
  [{ restore: { from: "prod" } }, "backups is not set, but a restore reads its bucket"],
  [restore({ at: "latest" }), "restore.from is not set, but a restore needs its source"],
  [restore({ from: "prod", at: "yesterday" }), 'restore.at is "yesterday", but must be latest, a time'],
  [restore({ from: "prod", at: "2026-02-30" }), 'restore.at is "2026-02-30", but must be latest, a time'],
  [restore({ kit: "kit.age" }), "restore.passphrase is not set, but restore.kit and restore.passphrase go together"],
  [restore({ database: "latest" }), 'restore.database is "latest", but must be the id of a dump'],
  [restore({ database: DUMP, at: "2026-12-24" }), "restore.at is set, but restore.database names one dump"],
  [
    restore({ database: DUMP, kit: "kit.age", passphrase: "words" }),
    "restore.kit is set, but with restore.database it only opens",
  ],
];

describe("the backups and restore keys", () => {
  for (const [settings, message] of REFUSED) {
    it(`refuse: ${message}`, () => {
      expect(problemsOf(() => configOf(settings)).map((line) => line.slice(0, message.length))).to.deep.equal([
        message,
      ]);
    });
  }

  it("take schedules, folders, times and dumps as people write them", () => {
    const schedules = ["@Daily", " 0  3 * * MON-fri", "*/15 * * * *"].map(
      (schedule) => configOf(backups({ schedule })).backups?.schedule,
    );
    expect(schedules).to.deep.equal(["0 0 * * *", "0 3 * * MON-fri", "*/15 * * * *"]);
    expect(configOf(backups({ prefix: "/claw/prod/" })).backups?.prefix).to.equal("claw/prod");
    const times = ["2026-12-24", "2026-12-24 18:00", "2026-12-24T19:00+01:00", `${DUMP}.sql.gz`, "Latest"];
    expect(times.map((at) => configOf(restore({ from: "prod", at })).restore?.at)).to.deep.equal([
      "2026-12-24T23:59:59.000Z",
      "2026-12-24T18:00:00.000Z",
      "2026-12-24T18:00:00.000Z",
      DUMP,
      "latest",
    ]);
  });

  it("take the region from the endpoint, also for a source elsewhere", () => {
    const regions = ["hel1.your-objectstorage.com", "s3.eu-west-1.amazonaws.com", "s3.example.com"].map(
      (endpoint) => planOf(restore({ from: "prod", endpoint })).origin.restore?.source.region,
    );
    expect(regions).to.deep.equal(["hel1", "eu-west-1", "us-east-1"]);
    expect(planOf(backups({})).backups?.bucket.region).to.equal("fsn1");
  });
});
