import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { V1PodSpec } from "@kubernetes/client-node";
import { expect } from "chai";
import { dumpPod, loadPod } from "../../../components/clawmanager/dump-pods";
import { podTemplate } from "../../../components/kubernetes/workload";
import { DEFAULT_IMAGES } from "../../../config/schema/release";
import { dumpKeyOf } from "../../../plan/names/bucket";
import { planWorkloads } from "../../../plan/services/workloads";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { configOf, declaredBy } from "../../support/stack";
import type { Running } from "./support/container";
import { runDumpPod, type PodOptions, type PodResult } from "./support/dump-pod";
import type { Variables } from "./support/kubelet";
import { admittedLate } from "./support/late-network";
import { Mysql } from "./support/mysql";
import { startRelay, startS3, type Faults, type S3 } from "./support/s3";
import { AWKWARD, freePort, scratchDirectory, until } from "./support/servers";

/** Every secret here holds it, so that one search finds any of them, however it was escaped. */
const MARK = "Hush4711";
const PASSWORDS = { root: "root-password", app: `${MARK}${AWKWARD}` };

const SCHEMA = `
CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT NOT NULL);
CREATE TABLE \`odd \`\` näme\` (id INT PRIMARY KEY, text TEXT, bytes BLOB, doc JSON, at TIMESTAMP(6), ratio DOUBLE);
CREATE TABLE filler (id INT PRIMARY KEY, text TEXT);
CREATE TABLE transfers (id INT AUTO_INCREMENT PRIMARY KEY, account INT, amount INT, FOREIGN KEY (account) REFERENCES accounts (id));
CREATE VIEW total AS SELECT SUM(balance) AS sum FROM accounts;
CREATE TRIGGER positive BEFORE INSERT ON transfers FOR EACH ROW SET NEW.amount = ABS(NEW.amount);
CREATE PROCEDURE nothing() DO 1;
INSERT INTO accounts VALUES (1, 0);
INSERT INTO \`odd \`\` näme\` VALUES (1, '爪 🦀 \\\\ '' \\n;', X'00FF0D0A1A275C', '{"a": ["🦀"]}', '2026-03-29 01:30:00.5', 1e0 / 3);
INSERT INTO filler WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
  SELECT i, HEX(RANDOM_BYTES(500)) FROM n`;

const sha256 = (content: Buffer): string => createHash("sha256").update(content).digest("hex");
const filesOf = (...ids: string[]): string[] => ids.flatMap((id) => [`${id}.json`, `${id}.sql.gz`]).sort();

describe("the dump and load pods", () => {
  let mysql: Mysql;
  let server: Running;
  let s3: S3;
  /** Each test has its own. */
  let folder: string;
  let count = 0;

  async function sql(text: string): Promise<string> {
    const { code, stdout, stderr } = await mysql.query("app", PASSWORDS.app, `SET NAMES utf8mb4; ${text}`);
    expect(code, stderr).to.equal(0);
    return stdout.trim();
  }

  const empty = () => sql("DROP DATABASE clawmanager; CREATE DATABASE clawmanager CHARSET utf8mb4");
  const checksums = () => sql("CHECKSUM TABLE accounts, `odd `` näme`, filler, transfers");
  const stored = () => s3.list(`${folder}/mysql/`);

  async function run(pod: typeof dumpPod, env: Variables, options?: PodOptions): Promise<PodResult> {
    const login = { DB_USER: "clawmanager", DB_PASSWORD: "", DB_NAME: "clawmanager", DUMP_KEY: "" };
    const place = { S3_URL: s3.url, S3_BUCKET: s3.bucket, S3_REGION: "", S3_FOLDER: folder };
    const described = pod({
      images: DEFAULT_IMAGES,
      size: planWorkloads(configOf()).app,
      database: { DB_HOST: "127.0.0.1", DB_PORT: String(mysql.port), ...login },
      store: { ...place, S3_ACCESS_KEY: s3.accessKey, S3_SECRET_KEY: "" },
      keep: 2,
    });
    const spec = podTemplate(described).spec as V1PodSpec;
    // As a Job does it: only what a container declares can be overridden.
    const values: Variables = { DB_PASSWORD: PASSWORDS.app, S3_SECRET_KEY: s3.secretKey, ...env };
    for (const variable of [...(spec.initContainers ?? []), ...spec.containers].flatMap((one) => one.env ?? []))
      variable.value = values[variable.name]?.replaceAll("$", "$$$$") ?? variable.value;
    const result = await runDumpPod(spec, options);
    expect(result.commandLines + result.log + result.message).not.to.include(MARK);
    return result;
  }

  const dump = (env: Variables = {}, options?: PodOptions) => run(dumpPod, env, options);
  const load = (id: string, env: Variables = {}, options?: PodOptions) =>
    run(loadPod, { DUMP_ID: id, LOAD_TOKEN: AWKWARD, ...env }, options);

  async function succeeds(running: Promise<PodResult>): Promise<string> {
    const { code, message, log } = await running;
    expect(code, log).to.equal(0);
    return message;
  }

  async function fails(running: Promise<PodResult>, reason: string): Promise<void> {
    const { code, message, log } = await running;
    expect(code, log).to.equal(1);
    expect(message, log).to.include(reason);
  }

  async function through<T>(faults: Faults, action: (env: Variables, requests: string[]) => Promise<T>): Promise<T> {
    const relay = await startRelay(s3, faults);
    return action({ S3_URL: relay.url }, relay.requests).finally(() => relay.stop());
  }

  /** A finished dump, as another run would have left it. */
  async function plant(id: string, content = gzipSync("DO 1;")): Promise<string> {
    await s3.write(`${folder}/mysql/${id}.sql.gz`, content);
    const receipt = { format: 1, id, bytes: content.length, sha256: sha256(content) };
    await s3.write(`${folder}/mysql/${id}.json`, JSON.stringify(receipt, null, 2));
    return id;
  }

  const plantDays = (reason: string, ...days: number[]) =>
    Promise.all(days.map((day) => plant(`2020010${day}T000000Z-${reason}`)));

  before(async () => {
    mysql = await Mysql.create(await declaredBy());
    [server, s3] = await Promise.all([mysql.container(PASSWORDS).serve(), startS3({ secretKey: `${MARK}${AWKWARD}` })]);
  });
  beforeEach(async () => {
    folder = `stacks/test-${++count}`;
    await empty();
    await sql(SCHEMA);
  });
  after(() => Promise.all([server.end("SIGKILL"), s3.stop()]));

  it("waits for MySQL and for the bucket, when the network admits it late", async () => {
    const programs: Variables = {};
    const images = { add: (name: string, code: string) => void (programs[name] = code) };
    const id = await admittedLate(Number(new URL(s3.url).port), images, (port) =>
      succeeds(dump({ S3_URL: `http://127.0.0.1:${port}` }, { programs })),
    );
    await empty();
    const loaded = (port: number) => succeeds(load(id, { DB_PORT: String(port) }, { programs }));
    expect(await admittedLate(mysql.port, images, loaded)).to.equal(id);
  });

  describe("a dump", () => {
    it("has a receipt, and loads into an empty database with the same checksums, without a write to S3", async () => {
      const before = await checksums();
      const id = await succeeds(dump());
      expect(id).to.match(/^\d{8}T\d{6}Z-scheduled$/);
      expect(await stored()).to.deep.equal(filesOf(id));
      const content = await s3.read(`${folder}/mysql/${id}.sql.gz`);
      const receipt: unknown = JSON.parse(String(await s3.read(`${folder}/mysql/${id}.json`)));
      expect(receipt).to.deep.equal({ format: 1, id, bytes: content.length, sha256: sha256(content) });

      await empty();
      await through({}, async (env, requests) => {
        expect(await succeeds(load(id, env))).to.equal(id);
        expect(requests).to.include(`GET /${s3.bucket}/${folder}/mysql/${id}.sql.gz`);
        expect(requests.filter((line) => !/^(GET|HEAD) /.test(line))).to.deep.equal([]);
      });
      expect(await checksums())
        .to.equal(before)
        .and.not.include("NULL");
      const usesAll =
        "CALL nothing(); INSERT INTO transfers VALUES (1, 1, -5); SELECT amount, sum FROM transfers, total";
      expect(await sql(usesAll)).to.equal("5\t0");
    });

    it("is of one moment, while transactions write to the first table and the last", async () => {
      await sql(`CREATE TABLE go (id INT); INSERT INTO go VALUES (1);
DELIMITER //
CREATE PROCEDURE churn() WHILE EXISTS (SELECT * FROM go) DO
  START TRANSACTION;
  UPDATE accounts SET balance = balance + 7;
  INSERT INTO transfers (account, amount) VALUES (1, 7);
  COMMIT;
END WHILE //`);
      const transfers = async () => Number(await sql("SELECT COUNT(*) FROM transfers"));
      const writing = sql("CALL churn()");
      await until("writes began", async () => (await transfers()) > 0);
      const id = await succeeds(dump()).finally(() => Promise.all([sql("DELETE FROM go"), writing]));
      const written = await transfers();

      await succeeds(load(id, { LOAD_MODE: "replace" }));
      expect(await transfers()).to.be.within(1, written - 1);
      expect(await sql("SELECT (SELECT SUM(amount) FROM transfers) - balance FROM accounts")).to.equal("0");
    });

    it("prunes to the newest of each reason, and clears only old leftovers", async () => {
      const [, , scheduled = ""] = await plantDays("scheduled", 1, 2, 3);
      const [spared = "", , ...manual] = await plantDays("manual", 1, 2, 3, 4);
      const upgrade = await plantDays("upgrade", 1);
      const young = `${new Date(Date.now() - 3_600_000).toISOString().replace(/[-:]|\.\d+/g, "")}-scheduled.sql.gz`;
      const halves = ["20200108T000000Z-scheduled.sql.gz", "20200109T000000Z-scheduled.json"];
      for (const name of [young, "notes.txt", ...halves]) await s3.write(`${folder}/mysql/${name}`, "x");
      const neighbour = `${folder}/mysql-other/20200101T000000Z-scheduled.sql.gz`;
      await s3.write(neighbour, "x");

      // As if a day had passed, so that the sweep of unfinished uploads would show if it took finished ones too.
      const mc = `for a; do shift; [ "$a" = 1d ] && a=1ms; set -- "$@" "$a"; done; exec "$REAL/mc" "$@"`;
      const id = await succeeds(dump({ DUMP_SPARE: spared }, { programs: { mc } }));
      expect(await stored()).to.have.members([
        ...filesOf(id, scheduled, spared, ...manual, ...upgrade),
        young,
        "notes.txt",
      ]);
      expect(String(await s3.read(neighbour))).to.equal("x");
    });

    it("stays although others are dated later, and counts although the keys cannot delete", async () => {
      const future = [await plant("29990101T000000Z-manual"), await plant("29990102T000000Z-manual")];
      const id = await succeeds(dump({ DUMP_REASON: "manual" }));
      expect(await stored()).to.deep.equal(filesOf(id, ...future.slice(1)));
      const old = await plantDays("scheduled", 1, 2);
      const next = await through({ refuse: /^(DELETE|POST) / }, (env) => succeeds(dump(env)));
      expect(await stored()).to.include.members(filesOf(next, ...old));
    });

    it("is not made of an empty database, which stops no upgrade", async () => {
      await empty();
      await fails(dump(), "the database has no tables");
      expect(await succeeds(dump({ DUMP_REASON: "upgrade" }))).to.equal("skipped: the database has no tables");
      expect(await stored()).to.deep.equal([]);
    });
  });

  describe("with a key", () => {
    const VOLUME_KEY = "the volumes' key";
    const KEY = { DUMP_KEY: dumpKeyOf(VOLUME_KEY) };
    const REPLACE = { LOAD_MODE: "replace" };

    it("a dump is encrypted, opens by the documented commands, and loads only with that key", async () => {
      const before = await checksums();
      const { message: id, commandLines, log } = await dump(KEY);
      expect(await stored(), log).to.deep.equal([`${id}.json`, `${id}.sql.gz.enc`]);
      expect(commandLines + log).not.to.include(KEY.DUMP_KEY);
      const content = await s3.read(`${folder}/mysql/${id}.sql.gz.enc`);
      expect(() => gunzipSync(content)).to.throw("incorrect header");

      const manual = readFileSync(path.join(CHECKOUT, "docs/backups.md"), "utf8");
      const commands = /^export DUMP_KEY=[^`]*/m.exec(manual)?.[0] ?? "false";
      const cwd = scratchDirectory();
      writeFileSync(path.join(cwd, "20261225T060000Z-scheduled.sql.gz.enc"), content);
      const byHand = await capture("bash", ["-eo", "pipefail", "-c", commands], {
        cwd,
        env: { ...process.env, VOLUME_KEY },
      });
      expect(byHand.code, byHand.stderr).to.equal(0);
      expect(readFileSync(path.join(cwd, "dump.sql"), "utf8")).to.include("CREATE TABLE `accounts`");

      await sql("UPDATE accounts SET balance = 42");
      for (const DUMP_KEY of ["", dumpKeyOf("another key")])
        await fails(
          load(id, { ...REPLACE, DUMP_KEY }),
          "is encrypted with another key, so the database was not touched",
        );
      expect(await sql("SELECT balance FROM accounts")).to.equal("42");
      expect(await succeeds(load(id, { ...REPLACE, ...KEY }))).to.equal(id);
      expect(await checksums()).to.equal(before);
    });

    it("an old plain dump still loads, and both kinds are pruned alike", async () => {
      const before = await checksums();
      const plain = await succeeds(dump({ DUMP_REASON: "manual" }));
      await empty();
      expect(await succeeds(load(plain, KEY))).to.equal(plain);
      expect(await checksums()).to.equal(before);

      await plantDays("manual", 1);
      for (const ending of ["json", "sql.gz.enc"])
        await s3.write(`${folder}/mysql/20200102T000000Z-manual.${ending}`, "x");
      const id = await succeeds(dump({ ...KEY, DUMP_REASON: "manual" }));
      expect(await stored()).to.have.members([...filesOf(plain), `${id}.json`, `${id}.sql.gz.enc`]);
    });

    it("nothing is uploaded if the encryption fails", async () => {
      await fails(dump(KEY, { programs: { openssl: "echo No cipher >&2; exit 1" } }), "No cipher");
      expect(await stored()).to.deep.equal([]);
    });
  });

  describe("a dump that fails neither counts nor prunes", () => {
    let old: string[];
    beforeEach(async () => (old = filesOf(...(await plantDays("scheduled", 1, 2, 3)))));

    async function leavesNoReceipt(running: Promise<PodResult>, reason: string): Promise<void> {
      await fails(running, reason);
      const now = await stored();
      expect(now).to.include.members(old);
      expect(now.filter((name) => name.endsWith(".json") && !old.includes(name))).to.deep.equal([]);
    }

    const settings: [string, Variables, string][] = [
      ["a wrong secret key", { S3_SECRET_KEY: `${MARK}-wrong` }, "The keys for bucket claw at http://127.0.0.1"],
      ["an unknown access key", { S3_ACCESS_KEY: "nobody" }, "are wrong; check accessKey and secretKey"],
      ["a missing bucket", { S3_BUCKET: "absent" }, "There is no bucket absent at http://127.0.0.1"],
      ["a wrong database password", { DB_PASSWORD: "wrong" }, "Access denied for user"],
      ["an unknown reason", { DUMP_REASON: "../fun" }, "DUMP_REASON is '../fun'"],
      ["keeping none", { DUMP_KEEP: "0" }, "DUMP_KEEP is '0'"],
    ];
    for (const [what, env, reason] of settings) it(`with ${what}`, () => leavesNoReceipt(dump(env), reason));

    it("when mysqldump fails, or stops early without saying so", async () => {
      const half = `"$REAL/mysqldump" "$@" | /usr/bin/head -c 200000`;
      await leavesNoReceipt(dump({}, { programs: { mysqldump: `${half}; echo Lost it >&2; exit 2` } }), "Lost it");
      await leavesNoReceipt(dump({}, { programs: { mysqldump: half } }), "cut short");
    });

    it("when the connection breaks during the upload", () =>
      through({ cut: /^PUT .*gz$/ }, (env) => leavesNoReceipt(dump(env), "Cannot write to bucket claw")));

    it("when the receipt is refused", () =>
      through({ refuse: /^PUT .*json$/ }, (env) => leavesNoReceipt(dump(env), "Cannot write the receipt")));

    for (const ending of ["gz", "json"]) {
      it(`when the store confirms the .${ending} file but keeps only a part`, () => {
        const after = async (line: string) => {
          const key = new RegExp(`^PUT /claw/(.*${ending})$`).exec(line)?.[1];
          if (key) await s3.write(key, (await s3.read(key)).subarray(0, -10));
        };
        return through({ after }, (env) => leavesNoReceipt(dump(env), "arrived damaged"));
      });
    }
  });

  describe("a load", () => {
    const REPLACE = { LOAD_MODE: "replace" };
    const nowhere = async () => ({ S3_URL: `http://127.0.0.1:${await freePort()}` });

    it("leaves a database that has tables alone, and needs no S3 for that", async () => {
      const before = await sql("SHOW TABLES");
      const message = await succeeds(load("20200101T000000Z-manual", await nowhere()));
      expect(message).to.equal("skipped: the database has tables");
      expect(await sql("SHOW TABLES")).to.equal(before);
    });

    it("replaces everything, once for each token, whatever is loaded in between", async () => {
      const before = await checksums();
      const id = await succeeds(dump());
      await sql(
        "DELETE FROM filler; CREATE TABLE later (id INT); CREATE VIEW newer AS SELECT 1; CREATE PROCEDURE p() DO 1",
      );
      expect(await succeeds(load(id, REPLACE))).to.equal(id);
      expect(await checksums()).to.equal(before);
      expect(await sql("SHOW TABLES; SHOW PROCEDURE STATUS WHERE name = 'p'")).not.to.match(/later|newer|PROCEDURE/);

      const second = await succeeds(dump({ DUMP_REASON: "replaced" }));
      expect(String(gunzipSync(await s3.read(`${folder}/mysql/${second}.sql.gz`)))).not.to.include("clawfleet_loads");
      expect(await succeeds(load(id, { ...REPLACE, LOAD_TOKEN: "second" }))).to.equal(id);
      await sql("UPDATE accounts SET balance = 42");
      expect(await succeeds(load(id, { ...REPLACE, ...(await nowhere()) }))).to.include("done before");
      expect(await sql("SELECT balance FROM accounts")).to.equal("42");
    });

    it("touches nothing unless the dump is whole and has its receipt", async () => {
      const before = await checksums();
      const content = gzipSync("DROP TABLE filler;");
      const id = await plant("20200101T000000Z-manual", content);
      const key = `${folder}/mysql/${id}`;
      await s3.write(`${key}.sql.gz`, content.subarray(0, -1));
      await fails(load(id, REPLACE), `it has ${content.length - 1} bytes, not ${content.length}`);
      await s3.write(`${key}.sql.gz`, gzipSync("DROP TABLE fillex;"));
      await fails(load(id, REPLACE), "its SHA-256 is not the receipt's");
      await plant(id, content.subarray(0, -4));
      await fails(load(id, REPLACE), "cannot be unpacked");
      await s3.write(`${key}.json`, JSON.stringify({ format: 2, id }));
      await fails(load(id, REPLACE), "from a later version");
      await s3.client.removeObject(s3.bucket, `${key}.json`);
      await fails(load(id, REPLACE), `There is no finished dump ${id}`);
      await fails(load(id, { ...REPLACE, S3_SECRET_KEY: "wrong-secret" }), "are wrong");
      await fails(load("'; DROP", REPLACE), "DUMP_ID is");
      await fails(load(id, { LOAD_MODE: "Replace" }), "LOAD_MODE is 'Replace'");
      await fails(load(id, { ...REPLACE, LOAD_TOKEN: "" }), "LOAD_TOKEN is empty");
      expect(await checksums()).to.equal(before);
    });

    it("that was killed is finished by the next run, and its half is never dumped", async () => {
      const before = await checksums();
      const id = await succeeds(dump());
      await empty();
      const stalls = `[ "$1" = -dc ] || exit 0; /bin/gzip "$@" | /usr/bin/head -c 200000; /bin/sleep 600`;
      const pod = new AbortController();
      const killed = load(id, {}, { signal: pod.signal, programs: { gzip: stalls } });
      await until("it had begun", async () => (await sql("SHOW TABLES")).includes("filler"));
      pod.abort();
      expect(await killed).to.include({ container: "load", code: 137 });
      expect(await sql("SHOW TABLES")).not.to.include("transfers");

      await fails(dump(), "a load into the database has not finished");
      expect(await succeeds(dump({ DUMP_REASON: "replaced" }))).to.match(/^skipped: /);
      expect(await succeeds(load(id))).to.equal(id);
      expect(await checksums()).to.equal(before);
    });

    it("that MySQL refuses is not taken for done", async () => {
      const id = await plant("20200101T000000Z-manual", gzipSync("CREATE TABLE a (id INT); NONSENSE;"));
      await empty();
      await fails(load(id), "NONSENSE");
      await fails(load(id), "NONSENSE");
    });

    it("is done by only one of two pods that run at once", async () => {
      const id = await plant("20200101T000000Z-manual", gzipSync("CREATE TABLE a (id INT); DO SLEEP(2);"));
      const messages = await Promise.all([succeeds(load(id, REPLACE)), succeeds(load(id, REPLACE))]);
      expect(messages).to.have.members([id, "skipped: this load has been done before"]);
    });
  });
});
