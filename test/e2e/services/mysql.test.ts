import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { declaredBy } from "../../support/stack";
import { which, type Running } from "./support/container";
import { Mysql, type Passwords } from "./support/mysql";
import { AWKWARD } from "./support/servers";
import { fillUp, mountSmallVolume } from "./support/small-volume";

/** Every password here holds it, so that one search finds any of them, however it was escaped. */
const MARK = "Hush4711";
const passwords = (name: string): Passwords => ({ root: `root${MARK}${name}`, app: `app${MARK}${name}` });

describe("MySQL's container, through the life of one volume", () => {
  let mysql: Mysql;
  let current = passwords("First");
  const runs: Running[] = [];

  const start = (given: Passwords): Running => {
    const running = mysql.container(given).start();
    runs.push(running);
    return running;
  };

  async function restartWith(next: Passwords): Promise<void> {
    await runs.at(-1)?.end("SIGTERM");
    await start(next).until("it was ready", () => mysql.container(next).passes("readiness"));
    current = next;
  }

  /** From the next start on, has sed change the script's statements before MySQL reads them. */
  function editStatements(program: string): void {
    const edit = `"${which("sed")}" -i "${program}" "$MYSQL_SCRATCH/accounts.sql"`;
    mysql.image.add("mysqld", `${edit}\nexec "${which("mysqld", mysql.packages)}" "$@"`);
  }

  async function expectOnly(accepted: Passwords, ...refused: Passwords[]): Promise<void> {
    for (const account of ["root", "app"] as const) {
      const kept = await mysql.query(account, accepted[account], "SELECT note FROM notes");
      expect(kept, account).to.include({ code: 0, stdout: "kept\n" });
      for (const old of [...refused.map((one) => one[account]), ""]) {
        expect((await mysql.query(account, old, "DO 1")).stderr, account).to.include("Access denied");
      }
    }
  }

  before(async () => {
    mysql = await Mysql.create(await declaredBy());
  });
  after(() => Promise.all(runs.map((run) => run.end("SIGKILL"))));

  it("passes no probe before it runs", async () => {
    for (const probe of ["startup", "readiness", "liveness"] as const) {
      expect(await mysql.container(current).passes(probe), probe).to.equal(false);
    }
  });

  it("initialises next to lost+found, after a first start that was killed", async () => {
    const first = start(current);
    await first.until("it had written files", () => existsSync(path.join(mysql.volume, "data.new/mysql.ibd")));
    await first.end("SIGKILL");
    expect(readdirSync(mysql.volume)).to.have.members(["data.new", "lost+found"]);

    await restartWith(current);
    expect(readdirSync(mysql.volume)).to.have.members(["data", "lost+found"]);
    const sql = "CREATE TABLE notes (note TEXT); INSERT INTO notes VALUES ('kept')";
    expect(await mysql.query("app", current.app, sql)).to.include({ code: 0 });
    await expectOnly(current);
  });

  it("opens only the app's account to the network, and only its database to that", async () => {
    const remote = await mysql.query("root", current.root, "SELECT user FROM mysql.user WHERE host <> 'localhost'");
    expect(remote.stdout).to.equal("clawmanager\n");
    expect((await mysql.query("app", current.app, "SELECT * FROM mysql.user")).stderr).to.include("denied");
  });

  it("is alive but not ready when the app's password does not open it", async () => {
    const wrong = mysql.container(passwords("Wrong"));
    expect(await wrong.passes("readiness")).to.equal(false);
    expect(await wrong.passes("startup")).to.equal(true);
    expect(await wrong.passes("liveness")).to.equal(true);
  });

  it("is probed with a real login, since a refused one may put a warning in the log", async () => {
    const refused = async () => (await mysql.query("root", current.root, "SHOW STATUS LIKE 'Aborted_connects'")).stdout;
    const before = await refused();
    expect(await mysql.container(current).passes("liveness")).to.equal(true);
    expect(await refused())
      .to.equal(before)
      .and.match(/\d/);
  });

  it("shuts down cleanly, and keeps its data over a second start", async () => {
    expect(await runs.at(-1)?.end("SIGTERM")).to.equal(0);
    await restartWith(current);
    await expectOnly(current);
  });

  it("rotates both passwords", async () => {
    const old = current;
    await restartWith(passwords("Second"));
    await expectOnly(current, old);
  });

  it("finishes a rotation that was killed between the two accounts", async () => {
    const [old, next] = [current, passwords("Third")];
    await runs.at(-1)?.end("SIGTERM");
    editStatements("/^ALTER USER 'root'/a CREATE DATABASE halfway;\\nDO SLEEP(600);");
    const stalled = start(next);
    await stalled.until("it was halfway", () => existsSync(path.join(mysql.volume, "data/halfway")));
    await stalled.end("SIGKILL");

    editStatements("");
    await restartWith(next);
    await expectOnly(next, old);
  });

  it("takes any password as text", async () => {
    const old = current;
    await restartWith({ root: `${MARK}${AWKWARD}`, app: `${MARK}'; DROP TABLE clawmanager.notes; -- ${AWKWARD};` });
    await expectOnly(current, old);
  });

  it("leaves the app's account with a password if its statements break off", async () => {
    await mysql.query("root", current.root, "DROP USER clawmanager");
    await runs.at(-1)?.end("SIGTERM");
    editStatements("/^CREATE USER/q");
    const count = (where: string) =>
      mysql.query("root", current.root, `SELECT COUNT(*) FROM mysql.user WHERE ${where}`);
    await start(current).until("it had the account", async () => (await count("host = '%'")).stdout === "1\n");
    expect((await count("authentication_string = ''")).stdout).to.equal("0\n");
    expect(await mysql.container(current).passes("readiness")).to.equal(false);
  });

  it("has shown no password on a command line, in its log or to another user", () => {
    expect(mysql.image.commandLines()).to.include("--init-file").and.not.include(MARK);
    expect(runs.map((run) => run.log()).join(""))
      .to.include("ready for connections")
      .and.not.include(MARK);
    expect(statSync(path.join(mysql.scratch, "accounts.sql")).mode & 0o077).to.equal(0);
  });
});

describe("MySQL's container, on a volume that has filled up", () => {
  it("starts again after a crash, with its data", async () => {
    const [mysql, given] = [await Mysql.create(await declaredBy()), passwords("Full")];
    const volume = await mountSmallVolume(mysql.volume, 250);
    mysql.image.add("bash", `exec ${volume.enter} "${which("bash")}" "$@"`);
    let running: Running | undefined;
    try {
      running = await mysql.container(given).serve();
      await mysql.query("app", given.app, "CREATE TABLE notes AS SELECT 'kept' AS note");
      await running.end("SIGKILL");
      // A start deletes this file and needs the room again, which the spare files of the redo log may take first.
      rmSync(path.join(volume.path, "data/ibtmp1"), { force: true });
      fillUp(path.join(volume.path, "tables"));
      running = await mysql.container(given).serve();
      expect(await mysql.query("app", given.app, "SELECT note FROM notes")).to.include({ stdout: "kept\n" });
    } finally {
      await running?.end("SIGKILL");
      await volume.stop();
    }
  });
});
