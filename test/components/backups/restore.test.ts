import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { takeInventory } from "../../../operations/backups/inventory";
import { showClaim } from "../../../operations/backups/longhorn-store";
import type { StepContext } from "../../../operations/base/step";
import { foreignDumpKey, type KeySources } from "../../../operations/clawmanager/dump-key";
import { labelsOf } from "../../../operations/restore/claims";
import { copyBackup } from "../../../operations/restore/copy";
import { findSource, pickBackup } from "../../../operations/restore/pick";
import { origin } from "../../../operations/restore/source.step";
import { restoredVolumes } from "../../../operations/restore/volumes.step";
import { dumpKeyOf, fingerprintOf } from "../../../plan/names/bucket";
import type { OriginPlan, RestorePlan } from "../../../plan/services/backups";
import { failureOf, FOLDER, GIB, useShelf } from "./bucket";

const WORKSPACES = "clawmanager-system/clawmanager-workspaces";
const INSTANCE = "clawmanager-user-3/clawreef-17-pvc";
/** Made by release 0.2. Every later release must open it. */
const KIT = { kit: path.join(__dirname, "released-kit.age"), passphrase: "a released kit's passphrase" };

describe("a restore", () => {
  const shelf = useShelf();
  beforeEach(async () => {
    shelf().stack();
    for (const hour of ["00", "06", "12"]) {
      shelf().dump(`20261224T${hour}0005Z-scheduled`);
      shelf().volume("pvc-w", WORKSPACES, `2026-12-24T${hour}:03:00Z`, { gib: 50 });
      // The bucket tells their order by when they were written.
      await sleep(2);
    }
  });

  async function picked(at: string, lookBackDays = 7) {
    const { dump, volumes, skipped } = await pickBackup(await shelf().open(), FOLDER, { at, lookBackDays });
    return [
      dump.id,
      ...volumes.map(({ claim, volume, backup }) => `${showClaim(claim)} ${volume.name} ${backup.time.slice(5, 16)}`),
      ...skipped,
    ];
  }

  it("takes the newest, what is no later than a time, or what goes with a dump", async () => {
    const run = (dump: string, volume: string) => [
      `20261224T${dump}0005Z-scheduled`,
      `${WORKSPACES} pvc-w 12-24T${volume}:03`,
    ];
    expect(await picked("latest")).to.deep.equal(run("12", "12"));
    expect(await picked("2026-12-24T06:01:00.000Z")).to.deep.equal(run("06", "00"));
    expect(await picked("20261224T060005Z-scheduled")).to.deep.equal(run("06", "06"));
    expect(await failureOf(picked("2026-12-23T00:00:00.000Z"))).to.include(
      "its dumps go from 20261224T000005Z-scheduled",
    );
  });

  it("counts no dump without a receipt, and no volume backup that did not finish", async () => {
    const before = await picked("latest");
    shelf().put(`${FOLDER}/mysql/20261224T180005Z-scheduled.sql.gz`, "cut sho");
    shelf().volume("pvc-w", WORKSPACES, "2026-12-24T18:03:00Z", { finished: false });
    expect(await picked("latest")).to.deep.equal(before);
  });

  it("leaves out a volume that has long been deleted, and the first of two that one claim has had", async () => {
    shelf().volume("pvc-gone", "clawmanager-user-2/clawreef-1-pvc", "2026-11-01T00:00:00Z");
    shelf().volume("pvc-old", INSTANCE, "2026-12-23T00:00:00Z");
    shelf().volume("pvc-new", INSTANCE, "2026-12-24T12:04:00Z");
    expect((await picked("latest")).slice(1)).to.have.members([
      `${WORKSPACES} pvc-w 12-24T12:03`,
      `${INSTANCE} pvc-new 12-24T12:04`,
      "clawmanager-user-2/clawreef-1-pvc",
    ]);
    expect(await picked("latest", 90)).to.include("clawmanager-user-2/clawreef-1-pvc pvc-gone 11-01T00:00");
  });

  it("finds a stack by its prefix, and never guesses between two", async () => {
    const bucket = await shelf().open();
    shelf().stack("prod/ffffffff");
    expect(await findSource(bucket, "prod")).to.equal(FOLDER);
    shelf().dump("20261225T000000Z-manual", "prod/ffffffff");
    expect(await failureOf(findSource(bucket, "prod")))
      .to.include(`name one: ${FOLDER} (newest`)
      .and.include("prod/ffffffff");
    expect(await findSource(bucket, "prod", "20261225T000000Z-manual")).to.equal("prod/ffffffff");
    expect(await failureOf(findSource(bucket, "pro"))).to.include(
      'a backup in "pro", but the bucket claw has none there',
    );
  });

  it("copies one backup into the stack's own folder, on the same server or another, and writes nowhere else", async () => {
    const source = { bucket: await shelf().open(), folder: FOLDER };
    const [one] = (await pickBackup(source.bucket, FOLDER, { at: "20261224T060005Z-scheduled", lookBackDays: 7 }))
      .volumes;
    if (!one) throw new Error("nothing was picked");
    const otherName = shelf().settings.endpoint.replace("127.0.0.1", "localhost");
    for (const [folder, endpoint] of [
      ["new/1", shelf().settings.endpoint],
      ["new/2", otherName],
    ] as const) {
      const bucket = await shelf().open({ endpoint });
      await copyBackup(source, { bucket, folder }, one);
      expect(shelf().s3.keys("claw", folder)).to.have.length(3);
      expect((await takeInventory(bucket, folder)).volumes[0]?.newest?.time).to.equal("2026-12-24T06:03:00.000Z");
    }
    expect(shelf().s3.writes.filter(({ key }) => !key.startsWith("new/"))).to.deep.equal([]);

    shelf().s3.remove("claw", shelf().volume("pvc-w", WORKSPACES, "2026-12-24T06:03:00Z").block);
    expect(await failureOf(copyBackup(source, { ...source, folder: "new/3" }, one))).to.include(
      "name another backup in restore.at",
    );
    expect(shelf().s3.keys("claw", "new/3")).to.deep.equal([]);
  });

  describe("of many blocks", () => {
    const TIME = "2026-12-24T12:04:00Z";
    const blocksWritten = () => shelf().s3.writes.filter(({ key }) => key.endsWith(".blk")).length;
    async function copyTo(endpoint = shelf().settings.endpoint): Promise<void> {
      const source = { bucket: await shelf().open(), folder: FOLDER };
      const { volumes } = await pickBackup(source.bucket, FOLDER, { at: "latest", lookBackDays: 7 });
      const one = volumes.find(({ volume }) => volume.name === "pvc-i") ?? expect.fail("it was not picked");
      await copyBackup(source, { bucket: await shelf().open({ endpoint }), folder: "new/1" }, one);
    }

    it("copies only those that an earlier run did not", async () => {
      shelf().volume("pvc-i", INSTANCE, TIME, { blocks: 40 });
      await copyTo();
      // As a run leaves it that was killed after 30 blocks.
      for (const key of shelf()
        .s3.keys("claw", "new/1")
        .filter((key, index) => index > 30 || !key.endsWith(".blk"))) {
        shelf().s3.remove("claw", key);
      }
      await copyTo();
      expect([blocksWritten(), shelf().s3.keys("claw", "new/1").length]).to.deep.equal([50, 42]);
    });

    it("outlasts connections that break", async () => {
      shelf().volume("pvc-i", INSTANCE, TIME, { blocks: 5 });
      const seen = new Set<string>();
      // It breaks off each request the first time.
      const relay = createServer((incoming, reply) => {
        const { method = "", url = "", headers } = incoming;
        if (seen.size < seen.add(method + url).size) return void incoming.socket.destroy();
        const onward = request(new URL(url, shelf().settings.endpoint), { method, headers }, (answer) =>
          answer.pipe(reply.writeHead(answer.statusCode ?? 502, answer.headers)),
        );
        incoming.pipe(onward);
      }).listen(0, "127.0.0.1");
      await once(relay, "listening");
      const { port } = relay.address() as AddressInfo;
      await copyTo(`http://127.0.0.1:${port}`).finally(() => relay.close().closeAllConnections());
      expect([blocksWritten(), shelf().s3.keys("claw", "new/1").length]).to.deep.equal([5, 7]);
    });
  });

  it("gives users' claims the labels by which ClawManager keeps them", () => {
    const of = (name: string, namespace = "clawmanager-user-3") => labelsOf({ namespace, name });
    expect(of("clawreef-17-pvc")?.claim).to.deep.equal({
      app: "clawreef",
      "managed-by": "clawreef",
      "instance-id": "17",
    });
    expect(of("clawreef-team-4-shared")?.claim).to.include({ "team-id": "4" });
    expect(of("clawreef-17-pvc")?.namespace).to.include({ "user-id": "3" });
    expect(of("clawreef-17-pvc", "default")).to.equal(undefined);
  });

  it("finds an encrypted dump, and needs a kit for it only if another stack has made it", async () => {
    const id = "20261225T000005Z-manual";
    shelf().stack(FOLDER, { keyFingerprint: fingerprintOf("the key") });
    shelf().put(`${FOLDER}/mysql/${id}.sql.gz.enc`, "dump");
    shelf().put(`${FOLDER}/mysql/${id}.json`, { format: 1, id });
    expect(await picked("latest")).to.include(id);
    const keyOf = async (dump: string, sources: KeySources) =>
      foreignDumpKey(await shelf().open(), FOLDER, dump, sources);
    expect(await keyOf(id, { ownFingerprint: fingerprintOf("the key") })).to.equal(undefined);
    expect(await keyOf("20261224T060005Z-scheduled", {}), "an old plain one").to.equal(undefined);
    expect(await failureOf(keyOf(id, {}))).to.include("Set restore.kit and restore.passphrase");
    expect(await keyOf(id, KIT)).to.equal(dumpKeyOf("the key"));
    shelf().stack(FOLDER, { keyFingerprint: fingerprintOf("another key") });
    expect(await failureOf(keyOf(id, KIT))).to.include("restore.kit is another stack's");
  });

  describe("before anything is made", () => {
    function inputs(more: Partial<RestorePlan>, stack: Partial<OriginPlan> = {}): OriginPlan {
      const restore = {
        source: shelf().settings,
        section: "backups" as const,
        at: "latest",
        lookBackDays: 7,
        keepSecrets: true,
      };
      return {
        restore: { ...restore, ...more },
        encrypted: false,
        sizes: { mysql: 5, redis: 1, workspaces: 50 },
        ...stack,
      };
    }
    const check = (...args: Parameters<typeof inputs>) => origin.apply(inputs(...args), undefined, {} as StepContext);

    it("opens a released kit, as a path or as refolded text, and keeps it out of the state", async () => {
      const refolded = readFileSync(KIT.kit, "utf8").replaceAll("\n", " ");
      for (const kit of [KIT.kit, refolded]) {
        const state = await check({ ...KIT, kit });
        expect(state).to.deep.include({
          folder: FOLDER,
          secrets: { "jwt-secret": "the old one", "volume-key": "the key" },
        });
        expect(JSON.stringify(state)).to.not.match(/passphrase|AGE/);
      }
    });

    it("takes only the volumes' key for a clone", async () => {
      shelf().stack(FOLDER, { keyFingerprint: fingerprintOf("the key") });
      expect((await check({ ...KIT, keepSecrets: false }, { encrypted: true })).secrets).to.deep.equal({
        "volume-key": "the key",
      });
    });

    it("takes an encrypted volume's size without its header, and copies the recorded size as it is", async () => {
      const header = 16 * 2 ** 20;
      shelf().stack(FOLDER, { keyFingerprint: fingerprintOf("the key") });
      // Where the host's cryptsetup is older than 2.1, Longhorn adds no room for it.
      for (const extra of [0, header]) {
        shelf().volume("pvc-w", WORKSPACES, "2026-12-24T12:03:00Z", { gib: 50, encrypted: true, header: extra });
        expect(await failureOf(check(KIT, { encrypted: true }))).to.equal("it succeeded");
      }
      const bucket = await shelf().open();
      const { volumes } = await pickBackup(bucket, FOLDER, { at: "latest", lookBackDays: 7 });
      for (const one of volumes) await copyBackup({ bucket, folder: FOLDER }, { bucket, folder: "new/1" }, one);
      const copied = await bucket.readJson(`new/1/${volumes[0]?.volume.path ?? ""}/volume.cfg`);
      expect(copied).to.include({ Size: String(50 * GIB + header) });
    });

    it("says why it could not work", async () => {
      const from = "prod";
      const said = async (...args: Parameters<typeof inputs>) => failureOf(check(...args));
      expect(await said({ ...KIT, passphrase: "wrong" })).to.include("restore.passphrase does not open restore.kit");
      expect(await said({ ...KIT, kit: readFileSync(KIT.kit, "utf8").slice(0, 200) })).to.include(
        "is not a whole recovery kit",
      );
      expect(await said({ ...KIT, kit: "missing.age" })).to.include("nor a file that can be read");
      expect(await said({ from }, { sizes: { workspaces: 60 } })).to.include(
        'workspaces is "60Gi", but its backup is of 50Gi',
      );
      expect(await said({ from }, { sizes: { objectStore: 10 } })).to.include(
        "nothing of the claim clawmanager-system/minio-data",
      );
      expect(await said({ from }, { encrypted: true })).to.include("the backup's volumes are not encrypted");
      const source = { ...shelf().settings, accessKey: "other" };
      expect(await said({ from, source, section: "restore" })).to.include("restore.accessKey is unknown to");
      shelf().stack(FOLDER, { keyFingerprint: fingerprintOf("another key") });
      expect(await said(KIT, { encrypted: true })).to.include("restore.kit lacks the key");
      shelf().stack(FOLDER, { format: 2 });
      expect(await said({ from })).to.include("upgrade clawfleet");
    });

    it("does not run again for the same source or none, and refuses another source or time", () => {
      const state = { ...inputs({ from: "prod" }), folder: FOLDER, secrets: { "jwt-secret": "kept" } };
      const same = [
        inputs({ from: "prod" }),
        inputs({ from: FOLDER }),
        inputs(KIT),
        inputs({}, { restore: undefined }),
      ];
      expect(same.map((news) => origin.changed?.(state, news))).to.deep.equal([false, false, false, false]);
      expect(() => origin.changed?.(state, inputs({ from: "pro" }))).to.throw(`was restored from ${FOLDER}`);
      expect(() => origin.changed?.({ ...state, secrets: {} }, inputs(KIT))).to.throw("this one made its own secrets");
      type Volumes = Parameters<NonNullable<typeof restoredVolumes.changed>>[0];
      const at = (time: string) => ({ restore: { at: time }, report: { dump: "the dump" } }) as Volumes;
      expect(restoredVolumes.changed?.(at("latest"), at("the dump"))).to.equal(false);
      expect(() => restoredVolumes.changed?.(at("latest"), at("earlier"))).to.throw("was restored to the dump");
    });
  });
});
