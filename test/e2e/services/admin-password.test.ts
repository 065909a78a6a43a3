import { readFileSync } from "node:fs";
import { compareSync, hashSync } from "bcryptjs";
import { expect } from "chai";
import { parseAllDocuments } from "yaml";
import type { Declared } from "../../../cli/render/declare";
import { declaredBy } from "../../support/stack";
import { referencePath } from "../reference";
import { Container, type Running } from "./support/container";
import { containerOf } from "./support/kubelet";
import { admittedLate } from "./support/late-network";
import { Mysql } from "./support/mysql";
import { AWKWARD, until } from "./support/servers";

const PASSWORDS = { root: "root-password", app: AWKWARD };
/** With Go's prefix, as the random provider gives it. */
const hashOf = (password: string): string => hashSync(password, 4).replace("$2b$", "$2a$");
const HASHES = { generated: hashOf("generated"), rotated: hashOf("rotated") };

/** Upstream's statements that make the users table and its first admin. */
function upstreamUsers(): string {
  const objects = parseAllDocuments(readFileSync(referencePath("clawmanager.yaml"), "utf8"));
  const [schema = ""] = objects.flatMap((object) => (object.getIn(["data", "001_init_schema.sql"]) ?? []) as string);
  const statements = schema
    .split(";\n")
    .filter((sql) => /^\s*(CREATE TABLE IF NOT EXISTS|INSERT INTO) users /.test(sql));
  expect(statements).to.have.length(2);
  return statements.join(";\n");
}

describe("the bootstrap Job's admin-password container", () => {
  let declared: Declared[];
  let mysql: Mysql;
  let server: Running;

  async function sql(text: string): Promise<string> {
    const { code, stdout, stderr } = await mysql.query("app", PASSWORDS.app, text);
    expect(code, stderr).to.equal(0);
    return stdout.trim();
  }

  const opensWith = async (password: string, user = "admin"): Promise<boolean> =>
    compareSync(password, await sql(`SELECT password_hash FROM users WHERE username = '${user}'`));

  const job = (hash: string, password = PASSWORDS.app, port = mysql.port): Container =>
    new Container(containerOf(declared, "clawmanager-bootstrap", "admin-password"), mysql.image, {
      secrets: { "mysql-password": password, "admin-password-hash": hash },
      env: { DB_HOST: "127.0.0.1", DB_PORT: String(port) },
    });

  before(async () => {
    declared = await declaredBy();
    mysql = await Mysql.create(declared);
    server = await mysql.container(PASSWORDS).serve();
  });
  after(() => server.end("SIGKILL"));
  beforeEach(() => sql(`DROP TABLE IF EXISTS users, clawfleet_admin_passwords; ${upstreamUsers()}`));

  it("replaces the published password, and no other user's", async () => {
    await sql(
      `INSERT INTO users (username, email, password_hash) VALUES ('ada', 'ada@example.com', '${hashOf("own")}')`,
    );
    expect(await opensWith("admin123")).to.equal(true);
    expect(await job(HASHES.generated).run()).to.include({ code: 0, stdout: "The admin's password is set\n" });
    expect(await opensWith("admin123")).to.equal(false);
    expect(await opensWith("generated")).to.equal(true);
    expect(await opensWith("own", "ada")).to.equal(true);
  });

  it("leaves a directory's user of the same name alone, which later releases allow", async () => {
    await sql(`ALTER TABLE users DROP INDEX username;
      INSERT INTO users (username, email, password_hash) VALUES ('admin', 'ldap@example.com', 'external')`);
    for (const [password, hash] of Object.entries(HASHES)) {
      expect(await job(hash).run()).to.include({ code: 0, stdout: "The admin's password is set\n" });
      const [own = "", theirs] = (await sql("SELECT password_hash FROM users ORDER BY id")).split("\n");
      expect([compareSync(password, own), theirs]).to.deep.equal([true, "external"]);
    }
  });

  it("waits for a network that admits it late", async () => {
    const { code, stderr } = await admittedLate(mysql.port, mysql.image, (port) =>
      job(HASHES.generated, PASSWORDS.app, port).run(),
    );
    expect(code, stderr).to.equal(0);
  });

  it("changes nothing on a second run", async () => {
    await job(HASHES.generated).run();
    const second = await job(HASHES.generated).run();
    expect(second.code).to.equal(0);
    expect(second.stdout).to.include("left as it is");
    expect(await opensWith("generated")).to.equal(true);
  });

  it("keeps a password that the admin has chosen since, until a rotation", async () => {
    await job(HASHES.generated).run();
    await sql(`UPDATE users SET password_hash = '${hashOf("chosen")}'`);
    expect(await job(HASHES.generated).run()).to.include({ code: 0 });
    expect(await opensWith("chosen")).to.equal(true);

    expect(await job(HASHES.rotated).run()).to.include({ code: 0 });
    expect(await opensWith("rotated")).to.equal(true);
  });

  it("finishes a run that was killed between its record and the password", async () => {
    const isRunning = async (start: string) =>
      (await sql(`SELECT COUNT(*) FROM information_schema.processlist WHERE info LIKE '${start}%'`)) !== "0";
    const lock = mysql.query("app", PASSWORDS.app, "BEGIN; SELECT * FROM users FOR SHARE; DO SLEEP(600)");
    await until("the admin's row was locked", () => isRunning("DO SLEEP"));
    const killed = job(HASHES.generated).start();
    try {
      await killed.until("it waited for the lock", () => isRunning("UPDATE users"));
    } finally {
      await killed.end("SIGKILL");
      await sql(`KILL ${await sql("SELECT id FROM information_schema.processlist WHERE info LIKE 'DO SLEEP%'")}`);
      await lock;
    }
    expect(await opensWith("admin123")).to.equal(true);

    expect(await job(HASHES.generated).run()).to.include({ code: 0 });
    expect(await opensWith("generated")).to.equal(true);
  });

  it("replaces the published password again when the users table is made anew", async () => {
    await job(HASHES.generated).run();
    await sql(`DROP TABLE users; ${upstreamUsers()}`);
    expect(await job(HASHES.generated).run()).to.include({ code: 0 });
    expect(await opensWith("admin123")).to.equal(false);
    expect(await opensWith("generated")).to.equal(true);
  });

  it("fails when there is no admin, and succeeds once there is one", async () => {
    await sql("UPDATE users SET username = 'renamed'");
    const { code, stderr } = await job(HASHES.generated).run();
    expect(code).to.equal(1);
    expect(stderr).to.include("no user named admin");

    await sql("UPDATE users SET username = 'admin'");
    expect(await job(HASHES.generated).run()).to.include({ code: 0 });
    expect(await opensWith("generated")).to.equal(true);
  });

  it("refuses what is not a bcrypt hash", async () => {
    const { code, stderr } = await job(`${HASHES.generated}', role = 'user`).run();
    expect(code).to.equal(1);
    expect(stderr).to.include("not a bcrypt hash");
    expect(await opensWith("admin123")).to.equal(true);
  });

  it("fails with MySQL's reason when it cannot log in", async () => {
    const { code, stderr } = await job(HASHES.generated, "wrong").run();
    expect(code).to.equal(1);
    expect(stderr).to.include("Access denied");
  });

  it("puts neither the hash nor the database's password on a command line", async () => {
    await job(HASHES.generated).run();
    expect(mysql.image.commandLines()).to.include("--batch").and.not.include(HASHES.generated).and.not.include(AWKWARD);
  });
});
