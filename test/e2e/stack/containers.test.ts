import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { V1Lease, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { parse, stringify } from "yaml";
import type { Report } from "../../../cli/verify/check";
import { DEFAULT_IMAGES } from "../../../config/schema/release";
import { startSandbox } from "../../../sandbox/sandbox";
import { fixtureFile, FIXTURES } from "../../support/fixtures";
import { BACKUPS, namespaced } from "../../support/stack";
import { itExplainsItself } from "../containers/explained";
import { MONITORING, monitoringCases } from "../containers/monitoring";
import { publish, startRegistry } from "../containers/registry";
import { itHoldsTheTrafficMatrix } from "../containers/traffic";
import { referencePath } from "../reference";
import { scratchDirectory } from "../services/support/servers";
import { APP, eventually, Stack } from "./harness";

describe("the dev stack in real containers", function () {
  this.bail(true);
  const { env } = process;
  const said: string[] = [];
  let stack: Stack;
  let shell: string;

  function node() {
    const [only] = stack.sandbox.containers?.clusters[0]?.running.values() ?? [];
    if (!only) throw new Error("no node is running");
    return only;
  }

  const exec = (app: string, ...command: string[]) =>
    stack.kubectl("exec", "-n", APP, `deploy/${app}`, "--", ...command);
  const sql = async (text: string) =>
    (
      await exec("mysql", "sh", "-c", 'MYSQL_PWD=$MYSQL_PASSWORD mysql -Nu clawmanager -e "$0" clawmanager', text)
    ).trim();
  const dumps = (reason: string) =>
    stack.s3.keys(BACKUPS.bucket).flatMap((key) => new RegExp(`/mysql/(\\w+-${reason})\\.json$`).exec(key)?.[1] ?? []);

  async function login(password: string): Promise<string> {
    const { url, webCa } = await stack.outputs();
    const options = [
      "--silent",
      "--output",
      "/dev/null",
      "--write-out",
      "%{http_code}",
      "--cacert",
      stack.file("ca", webCa),
    ];
    const body = JSON.stringify({ username: "admin", password });
    return (await stack.sandbox.run("curl", [...options, "--json", body, `${url}/api/v1/auth/login`])).stdout;
  }

  async function upWithoutRestarts(changes?: Record<string, unknown>): Promise<void> {
    await stack.up(changes);
    await stack.expectFleet({ control: 1 });
    const troubled = (await stack.list<V1Pod>("pods")).filter(({ status }) => {
      const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
      return status?.phase === "Failed" || containers.some(({ restartCount }) => restartCount > 0);
    });
    expect(troubled.map(({ metadata }) => metadata?.name)).to.deep.equal([]);
  }

  async function verify() {
    const { code, stdout, stderr } = await stack.npm("verify", "--json");
    expect(stdout, stderr).to.not.equal("");
    const { checks } = JSON.parse(stdout) as Report;
    const named = (wanted: string) => checks.flatMap(({ name, result }) => (result === wanted ? [name] : []));
    return { code, text: stdout, passed: named("passed"), failed: named("failed"), unchecked: named("unchecked") };
  }

  before(async () => {
    const [registry, dir] = [await startRegistry(), scratchDirectory()];
    shell = `${registry.host}/busybox:1`;
    await publish("shell", "a registry", `docker://${shell}`);
    await publish("hermes", "an archive", `oci-archive:${dir}/hermes.tar:${DEFAULT_IMAGES.hermes}`);
    const manifest = referencePath("longhorn-v1.12.0.yaml");
    process.env = { ...env, CLAWFLEET_PULL: "false", CLAWFLEET_IMAGES: dir, LONGHORN_MANIFEST: manifest };

    const dev = parse(readFileSync(fixtureFile("dev"), "utf8")) as { config: object };
    const config = {
      ...dev.config,
      ...namespaced({ backups: BACKUPS, monitoring: MONITORING, release: { images: { shell } } }),
    };
    const stackFile = path.join(dir, "Pulumi.dev.yaml");
    writeFileSync(stackFile, stringify({ config }));
    const sandbox = await startSandbox({
      settings: FIXTURES,
      stackFile,
      containers: true,
      log: (line) => said.push(line),
    });
    stack = new Stack(sandbox, sandbox.stack);
    await registry.stop();
  });
  after(async () => {
    process.env = env;
    await stack.sandbox.stop();
  });

  it("says which images are real", () => {
    expect(said.join("\n"))
      .to.match(/clawmanager:\S+ +a stand-in/)
      .and.match(/hermes-lite:\S+ +real, from CLAWFLEET_IMAGES/)
      .and.match(/busybox:1 +real, from its registry/)
      .and.match(/mysql:\S+ +the real program, in an image assembled/);
  });

  it("comes up in one run, with no container restarting", () => upWithoutRestarts());

  it("runs the images of an archive and of a registry", async () => {
    expect(await exec("hermes-runtime", "cat", "/origin")).to.equal("an archive");
    await stack.kubectl("run", "origin", `--image=${shell}`, "--restart=Never", "--", "cat", "/origin");
    await eventually(async () => expect(await stack.kubectl("logs", "origin")).to.equal("a registry"));
  });

  it("passes verify, which leaves nothing behind", async () => {
    const inventory = () =>
      stack.kubectl("get", "namespaces,persistentvolumes,volumes.longhorn.io", "-A", "-o", "name");
    const before = await inventory();
    const { code, text, passed, failed, unchecked } = await verify();
    expect({ code, failed }, text).to.deep.equal({ code: 0, failed: [] });
    expect(unchecked, text).to.deep.equal(["shared storage longhorn-rwx from two nodes"]);
    expect(passed).to.include.members(["login", "storage longhorn", "data closed", "metadata closed"]);
    expect(await inventory()).to.equal(before);
    expect(await sql("SELECT username FROM users")).to.equal("admin");
  });

  it("upgrades the app after a dump, and the old pod hands over its lease", async () => {
    await upWithoutRestarts({ "release.images.app": "v2026.12.1" });
    expect(dumps("upgrade")).to.have.length(1);
    await eventually(async () => {
      const apps = (await stack.pods()).filter(({ metadata }) => metadata?.labels?.app === "clawmanager-app");
      expect(apps.map(({ spec }) => spec?.containers[0]?.image)).to.deep.equal([
        DEFAULT_IMAGES.app.replace(/[^:]+$/, "v2026.12.1"),
      ]);
      const holders = (await stack.list<V1Lease>("leases", APP)).map(({ spec }) => spec?.holderIdentity);
      expect(holders).to.deep.equal(Array(2).fill(apps[0]?.metadata?.name));
    });
  });

  it("rotates the database's password and the admin's", async () => {
    const old = (await stack.outputs()).adminPassword;
    await upWithoutRestarts({ "secretGenerations.mysql-password": 2, "secretGenerations.admin-password": 2 });
    const { adminPassword } = await stack.outputs();
    await eventually(async () => expect(await login(adminPassword)).to.equal("200"));
    expect(await login(old)).to.equal("401");
  });

  it("dumps the database, and loads the dump", async () => {
    await sql("CREATE TABLE notes (note TEXT); INSERT INTO notes VALUES ('before the dump')");
    const { code, stdout, stderr } = await stack.npm("backup");
    expect(code, stdout + stderr).to.equal(0);
    await sql("UPDATE notes SET note = 'after the dump'");
    await upWithoutRestarts({ "restore.database": dumps("manual")[0] });
    expect(await sql("SELECT note FROM notes")).to.equal("before the dump");
    expect(dumps("replaced")).to.have.length(1);
  });

  it("counts the users every hour, deleted ones too, and fails once their namespaces run low", async () => {
    const counter = ["-n", APP, "cronjob/clawmanager-user-count"];
    // Its own schedule must not report the shortage to the later cases.
    await stack.kubectl("patch", ...counter, "--patch", '{"spec":{"suspend":true}}');
    const limit = '{.spec.jobTemplate.spec.template.spec.containers[0].env[?(@.name=="LOW_ABOVE")].value}';
    const id = Number(await stack.kubectl("get", ...counter, "-o", `jsonpath=${limit}`)) + 1;
    await sql(
      `INSERT INTO users (id, username, password_hash) VALUES (${id}, 'gone', ''); DELETE FROM users WHERE id = ${id}`,
    );
    await stack.kubectl("create", "job", "count", "-n", APP, "--from=cronjob/clawmanager-user-count");
    await eventually(async () => {
      const [pod] = (await stack.pods()).filter(({ metadata }) => metadata?.labels?.["job-name"] === "count");
      expect(pod?.status?.containerStatuses?.[0]?.state?.terminated).to.include({ exitCode: 1, message: String(id) });
    });
    await stack.kubectl("delete", "job", "count", "-n", APP, "--cascade=foreground");
  });

  // Mocha runs suites after tests, and those below break the stack more and more.
  const monitoring = monitoringCases(() => stack, node);
  monitoring.whileAllIsWell();

  // The alert's wait passes while the traffic matrix is tried, which needs no database.
  describe("with the database down", () => {
    const scaleMysql = (replicas: number) =>
      stack.kubectl("scale", "-n", APP, "deploy/mysql", `--replicas=${replicas}`);

    before(async () => {
      await scaleMysql(0);
      await stack.kubectl("wait", "-n", APP, "pods", "-l", "app=mysql", "--for=delete", "--timeout=5m");
    });

    it("fails verify", async () => {
      const { code, text, failed } = await verify();
      expect(code, text).to.equal(1);
      expect(failed, text).to.include.members(["login", "databases"]);
    });

    itHoldsTheTrafficMatrix(() => stack, node);

    monitoring.whileMysqlIsDown(async () => {
      await scaleMysql(1);
      await stack.expectAllAvailable();
    });
  });

  describe("verify", () => {
    it("fails with the network policies removed", async () => {
      await stack.kubectl("delete", "networkpolicies", "-A", "--all");
      const { code, text, passed, failed } = await verify();
      expect(code, text).to.equal(1);
      expect(failed, text).to.include.members(["data closed", "Longhorn closed"]);
      expect(passed, text).to.include.members(["login", "metadata closed"]);
    });
  });

  describe("for its operator", () =>
    itExplainsItself(
      () => stack,
      () => shell,
    ));

  monitoring.atTheEnd();
});
