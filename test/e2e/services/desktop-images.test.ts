import { readFileSync } from "node:fs";
import { expect } from "chai";
import { parseAllDocuments } from "yaml";
import type { Declared } from "../../../cli/render/declare";
import { UPSTREAM_DESKTOPS } from "../../../config/schema/release";
import { declaredBy } from "../../support/stack";
import { referencePath } from "../reference";
import { Container, type Running } from "./support/container";
import { containerOf, podOf, type Variables } from "./support/kubelet";
import { admittedLate } from "./support/late-network";
import { Mysql } from "./support/mysql";
import { AWKWARD } from "./support/servers";

const JOB = "clawmanager-bootstrap";
const OPENCLAW = `${UPSTREAM_DESKTOPS.openclawDesktop}@sha256:${"a".repeat(64)}`;
const HERMES = "registry.example.com:5000/hermes:V2";

/** Upstream's statements that make the table and seed it. */
function upstreamSettings(): string {
  const objects = parseAllDocuments(readFileSync(referencePath("clawmanager.yaml"), "utf8"));
  const scripts = objects.flatMap((object) =>
    Object.values((object.toJS() as { data?: Variables } | null)?.data ?? {}),
  );
  const statements = scripts
    .flatMap((script) => script.split(";\n"))
    .filter((sql) => /^\s*(CREATE TABLE IF NOT EXISTS|INSERT INTO) system_image_settings /.test(sql));
  expect(statements).to.have.length(4);
  // As the server does at each start.
  const widen = "ALTER TABLE system_image_settings MODIFY runtime_type ENUM('desktop', 'shell', 'gateway') NOT NULL";
  return [...statements, widen].join(";\n");
}

describe("the bootstrap Job's containers that write ClawManager's image settings", () => {
  let declared: Declared[];
  let mysql: Mysql;
  let server: Running;

  async function sql(text: string): Promise<string> {
    const { code, stdout, stderr } = await mysql.query("app", AWKWARD, text);
    expect(code, stderr).to.equal(0);
    return stdout.trim();
  }

  const desktops = async (type: string, column = "image") =>
    (
      await sql(
        `SELECT ${column} FROM system_image_settings WHERE instance_type = '${type}' AND runtime_type = 'desktop' ORDER BY id`,
      )
    ).split("\n");

  const attempt = (env: Variables = {}, stack = declared, name = "desktop-images") =>
    new Container(containerOf(stack, JOB, name), mysql.image, {
      secrets: { "mysql-password": AWKWARD },
      env: { DB_HOST: "127.0.0.1", DB_PORT: String(mysql.port), ...env },
    }).run();

  async function job(env?: Variables, stack?: Declared[]): Promise<string> {
    const { code, stdout, stderr } = await attempt(env, stack);
    expect(code, stderr).to.equal(0);
    return stdout;
  }

  before(async () => {
    declared = await declaredBy({ release: { images: { openclawDesktop: OPENCLAW, hermesDesktop: HERMES } } });
    mysql = await Mysql.create(declared);
    server = await mysql.container({ root: "root-password", app: AWKWARD }).serve();
  });
  after(() => server.end("SIGKILL"));
  beforeEach(() => sql(`DROP TABLE IF EXISTS system_image_settings, clawfleet_desktop_images; ${upstreamSettings()}`));

  it("runs after the migrations, and only if an image is set", async () => {
    const names = (all: Declared[]) => podOf(all, JOB).initContainers?.map(({ name }) => name);
    expect(names(declared)).to.deep.equal(["migrate", "instance-types", "desktop-images"]);
    expect(names(await declaredBy())).to.deep.equal(["migrate", "instance-types"]);
  });

  for (const name of ["instance-types", "desktop-images"]) {
    it(`waits in ${name} for a network that admits it late`, async () => {
      const run = (port: number) => attempt({ DB_PORT: String(port) }, declared, name);
      const { code, stderr } = await admittedLate(mysql.port, mysql.image, run);
      expect(code, stderr).to.equal(0);
    });
  }

  describe("instance-types", () => {
    const add = (type: string, kind: string, title: string) =>
      sql(`INSERT INTO system_image_settings (instance_type, runtime_type, display_name, image)
        VALUES ('${type}', '${kind}', '${title}', 'image:1')`);

    async function run(): Promise<void> {
      const { code, stderr } = await attempt({}, declared, "instance-types");
      expect(code, stderr).to.equal(0);
    }

    /** As ClawManager's page has it: a type is offered, as Lite too, if it has an enabled row or, being built in, none. */
    async function offered(...types: string[]): Promise<string[]> {
      const hidden = await sql("SELECT instance_type FROM system_image_settings GROUP BY 1 HAVING NOT MAX(is_enabled)");
      return types.filter((type) => !hidden.split("\n").includes(type));
    }

    it("withdraws each Lite type that has no runtime here, seeded or only built in, and no other", async () => {
      for (const type of ["deepseek-harness", "later"]) {
        await add(type, "desktop", "Some Pro");
        await add(type, "gateway", "Some Lite");
      }
      await add("ubuntu", "gateway", "Own shell");
      await run();
      const kept = ["openclaw", "hermes", "ubuntu"];
      expect(await offered(...kept, "opencode", "deepseek-harness", "later")).to.deep.equal(kept);
    });

    it("keeps a desktop of such a type that an admin has added since, and changes nothing more", async () => {
      await run();
      await add("deepseek-harness", "desktop", "Wanted");
      const before = await sql("SELECT * FROM system_image_settings");
      await run();
      expect(await sql("SELECT * FROM system_image_settings")).to.equal(before);
      expect(await offered("deepseek-harness", "opencode")).to.deep.equal(["deepseek-harness"]);
    });
  });

  it("replaces the seeded desktop, adds the one that has no row, and leaves the Lite images", async () => {
    const lite = () => sql("SELECT * FROM system_image_settings WHERE runtime_type <> 'desktop'");
    const before = await lite();
    expect(await desktops("openclaw")).to.deep.equal([UPSTREAM_DESKTOPS.openclawDesktop]);
    expect(await job()).to.include(`Hermes Pro is set to ${HERMES}`);
    expect(await desktops("openclaw")).to.deep.equal([OPENCLAW]);
    expect(await desktops("hermes", "image, is_enabled")).to.deep.equal([`${HERMES}\t1`]);
    expect(await lite())
      .to.equal(before)
      .and.include("hermes-lite");
  });

  it("leaves a desktop whose image is not set", async () => {
    await job({}, await declaredBy({ release: { images: { hermesDesktop: HERMES } } }));
    expect(await desktops("openclaw")).to.deep.equal([UPSTREAM_DESKTOPS.openclawDesktop]);
    expect(await desktops("hermes")).to.deep.equal([HERMES]);
  });

  it("keeps an admin's later choice until the value changes, also back to an earlier one", async () => {
    await job();
    await sql("UPDATE system_image_settings SET image = 'chosen:1' WHERE instance_type = 'openclaw'");
    await sql("DELETE FROM system_image_settings WHERE instance_type = 'hermes' AND runtime_type = 'desktop'");
    expect(await job()).to.include("left as it is");
    expect([await desktops("openclaw"), await desktops("hermes")]).to.deep.equal([["chosen:1"], [""]]);
    for (const image of ["next:v2", "next:V2", OPENCLAW]) {
      await job({ OPENCLAW_IMAGE: image });
      expect(await desktops("openclaw")).to.deep.equal([image]);
    }
  });

  it("changes one of several desktops, and enables none that is disabled", async () => {
    await sql("UPDATE system_image_settings SET is_enabled = FALSE");
    await sql(
      "INSERT INTO system_image_settings (instance_type, display_name, image) VALUES ('openclaw', 'Own', 'own:1')",
    );
    await job();
    expect(await desktops("openclaw", "image, is_enabled")).to.deep.equal([`${OPENCLAW}\t0`, "own:1\t1"]);
    expect(await desktops("hermes", "is_enabled")).to.deep.equal(["0"]);
  });

  it("records nothing of a run that fails", async () => {
    await sql("ALTER TABLE system_image_settings MODIFY image VARCHAR(70)");
    expect((await attempt()).stderr).to.include("Data too long");
    await sql("ALTER TABLE system_image_settings MODIFY image VARCHAR(500)");
    await job();
    expect(await desktops("openclaw")).to.deep.equal([OPENCLAW]);
  });

  it("refuses what is no image reference, before it changes anything", async () => {
    for (const image of ["it's:1", "a:1\nb:2", `${"a".repeat(500)}:1`]) {
      const { code, stderr } = await attempt({ HERMES_IMAGE: image });
      expect(code).to.equal(1);
      expect(stderr).to.include("Not an image reference");
    }
    expect(await desktops("openclaw")).to.deep.equal([UPSTREAM_DESKTOPS.openclawDesktop]);
  });
});
