import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import type { V1Deployment, V1PersistentVolumeClaim, V1Secret } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Report } from "../../../cli/status/report";
import type { Inventory } from "../../../operations/backups/inventory";
import type { Kit } from "../../../operations/backups/kit";
import type { VolumeObject } from "../../../sandbox/cluster/kube/longhorn";
import { capture } from "../../../sandbox/system/process";
import { startS3, type S3 } from "../services/support/s3";
import { install, scratchDirectory } from "../services/support/servers";
import { argumentsIn } from "../../support/advice";
import { addUserClaim } from "./claims";
import { startDatabase, type Database } from "./database";
import { expectNoLeaks } from "./expectations";
import { APP, changedKeys, eventually, UP, useStack, type Stack } from "./harness";
import { preparedUsers, readableNamespaces } from "./tenants";

const NEW_KEYS = { accessKey: "rotated-access", secretKey: "rotated-secret-key" };
const VOLUMES = [
  [APP, "minio-data"],
  [APP, "clawmanager-workspaces"],
  [APP, "platform-redis-data"],
  [APP, "redis-data"],
  ["clawmanager-user-3", "clawreef-17-pvc"],
  ["clawmanager-user-3", "clawreef-team-4-shared"],
] as const;

/** The sandbox's CronJobs run by the real clock, so each is set to the time of day that is farthest from now. */
const HALF_A_DAY_AWAY = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
const SCHEDULES = {
  schedule: HALF_A_DAY_AWAY,
  snapshots: { schedule: HALF_A_DAY_AWAY },
  trimSchedule: HALF_A_DAY_AWAY,
};

describe("backups, with a real S3 server and a real MySQL", () => {
  let s3: S3;
  let database: Database;
  const stack = useStack("dev", async (first) => {
    Object.assign(first.cluster.delays, { backupSync: 1500, policyAdmission: 500 });
    [s3, database] = await Promise.all([startS3(), startDatabase(first)]);
  });
  after(() => Promise.all([s3.stop(), database.stop()]));

  const place = () => ({ endpoint: s3.url, bucket: s3.bucket, ...SCHEDULES });
  const checksum = () => database.sql("CHECKSUM TABLE users");
  const kitFile = () => path.join(stack().sandbox.dir, "..", "kit.age");
  const first = { dump: "", checksum: "" };
  const source = { folder: "", passphrase: "", adminPassword: "", checksum: "", objects: "" };
  let second: Stack;
  /** What the first stack has left at Hetzner, and how `repair` said to be rid of it. */
  const lost = { objects: [] as string[], advice: "" };

  async function backup(on: Stack, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await on.npm("backup", ...args);
    expect(code, stdout + stderr).to.equal(0);
    return stdout;
  }
  const listed = async (on: Stack) => JSON.parse(await backup(on, "list", "--json")) as Inventory[];
  const objectsIn = async (folder: string) =>
    JSON.stringify(await s3.client.listObjectsV2(s3.bucket, `${folder}/`, true).toArray());

  it("refuses a missing bucket and wrong keys before any server is paid for", async () => {
    const backups = { ...place(), accessKey: s3.accessKey, secretKey: s3.secretKey };
    expect(await stack().upFails({ backups: { ...backups, bucket: "typo" }, "storage.encrypted": true })).to.include(
      `backups.bucket is "typo", but ${s3.url} has no such bucket`,
    );
    const text = await stack().upFails({ backups: { ...backups, secretKey: "not-the-secret" } });
    expect(text).to.include("backups.secretKey does not go with backups.accessKey").and.not.include("not-the-secret");
    expect(stack().hetzner.inventory()).to.deep.equal([]);
    await stack().up({ backups });
  });

  it("takes one now, of the database, etcd and every volume, also those that ClawManager made later", async () => {
    await addUserClaim(stack(), 3, "clawreef-17-pvc");
    await addUserClaim(stack(), 3, "clawreef-team-4-shared", "longhorn-rwx");
    for (const [namespace, claim] of VOLUMES) stack().cluster.writeVolume(namespace, claim, `first ${claim}`);
    await database.sql("CREATE TABLE users (id INT PRIMARY KEY, name TEXT); INSERT INTO users VALUES (1, 'admin')");
    const said = await backup(stack());
    Object.assign(first, { dump: /database: (\S+-manual)/.exec(said)?.[1], checksum: await checksum() });
    expect(said).to.match(/volumes: 7 backed up\n {2}etcd: on-demand-/);
    expect(await backup(stack(), "list"))
      .to.match(new RegExp(`${first.dump} +\\S+ +\\d+ min`))
      .and.include("clawmanager-user-3/clawreef-17-pvc");
  });

  it("has encrypted that dump, and keeps the bucket's keys and the volumes' key from the app", async () => {
    const keys = JSON.stringify(await s3.client.listObjectsV2(s3.bucket, "", true).toArray());
    expect(keys).to.include(`${first.dump}.sql.gz.enc`).and.not.include('.sql.gz"');
    const holders = (await stack().list<V1Secret>("secrets"))
      .filter(
        ({ data = {} }) => data.dumpKey ?? data.CRYPTO_KEY_VALUE ?? Object.values(data).includes(btoa(s3.secretKey)),
      )
      .map(({ metadata }) => metadata?.namespace ?? "");
    expect(new Set(holders)).to.deep.equal(new Set(["clawfleet-dumps", "kube-system", "longhorn-system"]));
    expect(await readableNamespaces(stack(), holders)).to.deep.equal([]);
  });

  it("dumps before an upgrade migrates, and rotates the keys in the same up", async () => {
    const home = scratchDirectory();
    const env = { HOME: home, MC_HOST_s3: s3.url.replace("//", `//${s3.accessKey}:${s3.secretKey}@`) };
    const keys = ["--access-key", NEW_KEYS.accessKey, "--secret-key", NEW_KEYS.secretKey];
    const mc = path.join(await install("minio"), "mc");
    const added = await capture(mc, ["admin", "user", "svcacct", "add", "s3", s3.accessKey, ...keys], { env });
    expect(added.code, added.stderr).to.equal(0);

    await database.sql("INSERT INTO users VALUES (2, 'later')");
    database.jobs.length = 0;
    const before = await stack().revisions();
    await stack().up({ backups: { ...place(), ...NEW_KEYS }, "release.images.app": "v2026.12.1" });
    expect(database.jobs).to.deep.equal(["mysql-dump-upgrade", "clawmanager-bootstrap"]);
    expect(changedKeys(before, await stack().revisions())).to.deep.equal(["clawmanager-app"]);
    const values = (await stack().list<V1Secret>("secrets")).flatMap(({ data = {} }) => Object.values(data));
    const holding = (secret: string) => values.filter((value) => value === btoa(secret)).length;
    expect([holding(s3.secretKey), holding(NEW_KEYS.secretKey)]).to.deep.equal([0, 3]);
  });

  it("refuses to restore over a live stack, and to switch its encryption", async () => {
    stack().edit({ restore: { from: "elsewhere" } });
    const text = await stack().refused(["preview"]);
    expect(text)
      .to.include("this stack exists already, and a restore never overwrites data")
      .and.not.match(/\n\s+at /);
    expect(await stack().upFails({ restore: undefined, "storage.encrypted": false })).to.include(
      "storage.encrypted is false, but a volume is encrypted or not from its creation",
    );
  });

  it("puts the database back and starts the app when a load that broke off is undone", async () => {
    const [own] = await listed(stack());
    const id = "20260101T000000Z-manual";
    const file = `${own?.folder ?? ""}/mysql/${id}`;
    const dump = gzipSync("CREATE TABLE half (id INT);\nTHIS IS NO SQL;\n");
    const sha256 = createHash("sha256").update(dump).digest("hex");
    await s3.write(`${file}.sql.gz`, dump);
    await s3.write(`${file}.json`, JSON.stringify({ format: 1, id, bytes: dump.length, sha256 }));
    const before = await checksum();
    const replicas = async () =>
      (await stack().list<V1Deployment>("deployments", APP)).find(
        ({ metadata }) => metadata?.name === "clawmanager-app",
      )?.spec?.replicas;

    expect(await stack().upFails({ "storage.encrypted": true, restore: { database: id } }))
      .to.include(`Loading dump ${id} failed`)
      .and.include("take the edit back and run `pulumi up`");
    expect([await database.sql("SHOW TABLES"), await replicas()]).to.deep.equal(["clawfleet_loads\nhalf", 0]);
    await stack().up({ restore: undefined });
    expect([await database.sql("SHOW TABLES"), await replicas()]).to.deep.equal(["clawfleet_loads\nusers", 1]);
    expect(await checksum()).to.equal(before);
    for (const ending of ["json", "sql.gz"]) await s3.client.removeObject(s3.bucket, `${file}.${ending}`);
  });

  it("takes the app back only with the database, to a chosen dump, once, and keeps what it replaced", async () => {
    database.jobs.length = 0;
    expect(await stack().upFails({ "release.images.app": undefined }))
      .to.include("v2026.12.1 has migrated the database")
      .and.include("set restore.database to the dump from before the upgrade");
    // The same run makes a CronJob again that someone has deleted, in time for the dumps that need it.
    await stack().kubectl("delete", "cronjob", "mysql-dump", "-n", "clawfleet-dumps");
    const { stdout, stderr } = await stack().npm("backup");
    expect(stdout + stderr).to.include(`There is no CronJob clawfleet-dumps/mysql-dump; run \`pulumi up --refresh\``);
    stack().edit({ restore: { database: first.dump } });
    await stack().pulumi([...UP, "--refresh"]);
    const jobs = ["mysql-dump-upgrade", "mysql-dump-replaced", "mysql-load", "clawmanager-bootstrap"];
    expect(database.jobs).to.deep.equal(jobs);
    expect(await checksum()).to.equal(first.checksum);
    await stack().expectAllAvailable();
    expect(await stack().pods()).to.satisfy((pods: { metadata: { name: string } }[]) =>
      pods.some(({ metadata }) => metadata.name.startsWith("clawmanager-app-")),
    );
    expect(await stack().preview()).to.deep.equal([]);
  });

  it("is healthy while backups are recent, and not once one is overdue", async () => {
    await database.sql("INSERT INTO users VALUES (3, 'last')");
    for (const [namespace, claim] of VOLUMES) stack().cluster.writeVolume(namespace, claim, `last ${claim}`);
    expect(await stack().runCronJob("clawfleet-dumps", "mysql-dump")).to.equal(true);
    expect(await stack().runCronJob("longhorn-system", "clawfleet-backup")).to.equal(true);
    const status = async () => {
      const { code, stdout } = await stack().npm("status", "--json");
      return { code, ...(JSON.parse(stdout) as Report) };
    };
    const { code, problems, backups } = await status();
    expect({ code, problems }).to.deep.equal({ code: 0, problems: [] });
    expect(backups?.parts.filter(({ newest }) => newest)).to.have.length(9);

    // As if the stack were old, and had never had a snapshot.
    source.folder = backups?.folder ?? "";
    const manifest = JSON.parse((await s3.read(`${source.folder}/clawfleet.json`)).toString()) as object;
    await s3.write(`${source.folder}/clawfleet.json`, JSON.stringify({ ...manifest, created: "2025-01-01T00:00:00Z" }));
    for (const name of await s3.list(`${source.folder}/etcd/`))
      await s3.client.removeObject(s3.bucket, `${source.folder}/etcd/${name}`);
    expect(await status()).to.deep.include({ code: 1, problems: ["etcd has no backup"] });
  });

  it("outlives the stack's state, and can be listed with no cluster and no state", async () => {
    source.passphrase = /shown only now: (\S+)/.exec(await backup(stack(), "kit", kitFile()))?.[1] ?? "";
    source.adminPassword = (await stack().outputs()).adminPassword;
    expect(readFileSync(kitFile(), "utf8"))
      .to.match(/^-----BEGIN AGE/)
      .and.not.include(source.adminPassword);
    source.checksum = await checksum();
    for (const args of [["rm", "--yes", "--force", "--preserve-config"], ["init"]])
      await stack().pulumi(["stack", ...args]);
    lost.objects = stack().hetzner.inventory();
    lost.advice = (await stack().npm("repair")).stderr;
    expect(lost.advice).to.include("restore a backup into a stack of another name");
    await database.sql("DROP DATABASE clawmanager; CREATE DATABASE clawmanager");
    source.objects = await objectsIn(source.folder);

    // With the first one's prefix, as when a stack is made again under its name.
    second = await stack().another("again", { backups: { ...place(), ...NEW_KEYS, prefix: "clawfleet-dev" } });
    const [found, ...others] = await listed(second);
    expect([found?.folder, others]).to.deep.equal([source.folder, []]);
    expect(found?.dumps.map(({ id }) => id.split("-")[1])).to.deep.equal([
      "manual",
      "upgrade",
      "replaced",
      "upgrade",
      "replaced",
      "scheduled",
    ]);
  });

  it("refuses a restore that could not work, before any server is paid for", async () => {
    const text = await second.upFails({
      restore: { from: "clawfleet-dev" },
      "storage.volumes.workspaces": "60Gi",
    });
    expect(text).to.include("restore.kit is not set, but only it has the key").and.include("but its backup is of 50Gi");
    expect(second.hetzner.inventory()).to.deep.equal(lost.objects);
  });

  it("comes back in a new stack, with every encrypted volume and the database as they were before the app starts", async () => {
    database.jobs.length = 0;
    const restore = { kit: readFileSync(kitFile(), "utf8"), passphrase: source.passphrase };
    await second.up({ restore, "storage.encrypted": true, "storage.volumes": undefined });
    await second.expectFleet({ control: 1 });
    for (const [namespace, claim] of VOLUMES) {
      await eventually(() => expect(second.cluster.readVolume(namespace, claim)).to.equal(`last ${claim}`));
    }
    const restored = (await second.list<VolumeObject>("volumes.longhorn.io")).filter(({ spec }) => spec.fromBackup);
    const traits = restored.map(({ spec }) => [spec.encrypted, Number(spec.size) % 2 ** 30, spec.staleReplicaTimeout]);
    expect(traits).to.deep.equal(VOLUMES.map(() => [true, 0, 30]));
    expect(database.jobs).to.deep.equal(["mysql-load", "clawmanager-bootstrap"]);
    expect(await checksum()).to.equal(source.checksum);
    expect((await second.outputs()).adminPassword).to.equal(source.adminPassword);
    const theirs = await second.list<V1PersistentVolumeClaim>("pvc", "clawmanager-user-3");
    expect(theirs.map(({ metadata, spec }) => [metadata?.labels?.["instance-id"], spec?.accessModes])).to.deep.equal([
      ["17", ["ReadWriteOnce"]],
      [undefined, ["ReadWriteMany"]],
    ]);
    expect(await preparedUsers(second)).to.include(3);
    const env = { CLAWFLEET_KIT_PASSPHRASE: source.passphrase };
    const opened = await second.sandbox.run("npm", ["run", "-s", "backup", "--", "open-kit", kitFile()], { env });
    const { secrets, k3s } = JSON.parse(opened.stdout) as Kit;
    expect(k3s?.serverToken).to.match(/^\w{48}$/);
    await expectNoLeaks(second, [NEW_KEYS.secretKey, source.passphrase, ...Object.values(secrets)]);
  });

  it("changes nothing with the setting left in place or removed, and has written nothing into its source", async () => {
    expect(await second.preview()).to.deep.equal([]);
    second.edit({ restore: undefined });
    await second.pulumi([...UP, "--expect-no-changes"]);
    await backup(second);
    expect(await objectsIn(source.folder)).to.equal(source.objects);
  });

  it("then sweeps the old stack away as repair said, and keeps its own backups through a destroy", async () => {
    const own = second.hetzner.inventory().filter((object) => !lost.objects.includes(object));
    const shown = await second.npm("repair", ...argumentsIn(lost.advice, "repair"));
    expect(second.hetzner.inventory(), shown.stderr).to.include.members(lost.objects);
    const { code, stderr } = await second.npm("repair", ...argumentsIn(shown.stdout, "repair"));
    expect(code, stderr).to.equal(0);
    expect(second.hetzner.inventory()).to.have.members(own);

    const before = await objectsIn("clawfleet-dev");
    await second.destroy();
    expect([second.hetzner.inventory(), await objectsIn("clawfleet-dev")]).to.deep.equal([[], before]);
  });
});
