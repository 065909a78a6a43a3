import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import type { Declared } from "../../../cli/render/declare";
import { capture, type Output } from "../../../sandbox/system/process";
import { declaredBy } from "../../support/stack";
import { Container, Image, type Running } from "./support/container";
import { containerOf, type Variables } from "./support/kubelet";
import { admittedLate } from "./support/late-network";
import { AWKWARD, freePort, install, scratchDirectory } from "./support/servers";

interface Keys {
  access: string;
  secret: string;
}

/** Every secret key here holds it, so that one search finds any of them, however it was escaped. */
const MARK = "Hush4711";
const keys = (access: string, secret = access): Keys => ({ access, secret: `${MARK}${secret}` });

/** The declared store, and an S3 client of the test's own. */
class Store {
  private readonly home = scratchDirectory();
  private running?: Running;
  readonly image: Image;
  readonly url: string;

  constructor(
    private readonly declared: Declared[],
    private readonly packages: string,
    private readonly port: number,
  ) {
    // The image has no grep, sed or awk.
    this.image = new Image(["bash", "mktemp", "rm", "minio", "mc"], packages);
    this.url = `http://127.0.0.1:${port}`;
  }

  static create = async () => new Store(await declaredBy(), await install("minio"), await freePort());

  async start(root: Keys, env: Variables = {}): Promise<void> {
    await this.stop();
    const container = new Container(containerOf(this.declared, "minio"), this.image, {
      entryPoint: "minio",
      secrets: { "minio-root-user": root.access, "minio-root-password": root.secret },
      env: { MINIO_ADDRESS: `127.0.0.1:${this.port}`, ...env },
      args: (own) => own.map((arg) => arg.replace(/^\/data$/, path.join(this.home, "data"))),
    });
    this.running = await container.serve(this.port);
    expect(await container.passes("liveness", this.port)).to.equal(true);
  }

  stop = async () => this.running?.end("SIGKILL");

  /** Runs mc, with the store as `s3`, in a directory that holds the files given. */
  mc(as: Keys, command: string, files: Variables = {}): Promise<Output> {
    const s3 = { url: this.url, accessKey: as.access, secretKey: as.secret, api: "s3v4", path: "on" };
    const all = { ...files, "config.json": JSON.stringify({ version: "10", aliases: { s3 } }) };
    for (const [name, text] of Object.entries(all)) writeFileSync(path.join(this.home, name), text);
    const env = { MC_CONFIG_DIR: this.home, HOME: this.home };
    return capture(path.join(this.packages, "mc"), command.split(" "), { env, cwd: this.home });
  }

  async must(as: Keys, command: string, files?: Variables): Promise<string> {
    const { code, stdout, stderr } = await this.mc(as, command, files);
    expect(code, `${command}: ${stderr}`).to.equal(0);
    return stdout;
  }

  async runJob(declared: Declared[], app: Keys, root?: Keys, url = this.url): Promise<Output> {
    const secrets = {
      "minio-access-key": app.access,
      "minio-secret-key": app.secret,
      ...(root && { "minio-root-user": root.access, "minio-root-password": root.secret }),
    };
    const job = new Container(containerOf(declared, "clawmanager-bucket"), this.image, {
      secrets,
      env: { S3_URL: url },
    });
    const output = await job.run();
    expect(this.image.commandLines()).to.include("mc alias").and.not.include(MARK);
    expect(output.stdout + output.stderr).not.to.include(MARK);
    return output;
  }
}

describe("the bucket Job, through the life of the built-in store", () => {
  const bucket = "s3/clawmanager-skills";
  let declared: Declared[];
  let store: Store;
  let root = keys("root");
  let app = keys("app");

  async function setUp(): Promise<void> {
    const { code, stderr } = await store.runJob(declared, app, root);
    expect(code, stderr).to.equal(0);
  }

  const reads = async (as: Keys): Promise<boolean> => (await store.mc(as, `cat ${bucket}/skills/a`)).stdout === "kept";

  async function accounts(): Promise<string[]> {
    const lines = (await store.must(root, "admin user list --json s3")).trim().split("\n");
    return lines.map((line) => (JSON.parse(line) as { accessKey: string }).accessKey);
  }

  before(async () => {
    store = await Store.create();
    declared = await declaredBy();
    await store.start(root);
  });
  after(() => store.stop());

  it("makes an empty bucket that the app can use, also for an upload in parts", async () => {
    await setUp();
    expect(await store.must(app, `ls --recursive ${bucket}`)).to.equal("");
    await store.must(app, `cp a ${bucket}/skills/a`, { a: "kept" });
    expect(await reads(app)).to.equal(true);
    await store.must(app, `put --part-size 5MiB large ${bucket}/skills/large`, { large: "x".repeat(11 * 2 ** 20) });
    expect(await store.must(app, `stat --json ${bucket}/skills/large`)).to.match(/"etag":"\w+-3"/);
  });

  it("gives the app no other bucket, no bucket policy and no admin API", async () => {
    await store.must(root, "mb s3/other");
    await store.must(root, "cp a s3/other/a");
    const others = ["ls s3/other", "cat s3/other/a", "cp a s3/other/b", "mb s3/third"];
    for (const command of [...others, `anonymous set public ${bucket}`, "admin user list s3"]) {
      const { code, stderr } = await store.mc(app, command);
      expect(code, command).to.equal(1);
      expect(stderr, command).to.match(/Access Denied|Insufficient permissions/);
    }
  });

  it("waits for a network that admits it late", async () => {
    const run = (port: number) => store.runJob(declared, app, root, `http://127.0.0.1:${port}`);
    const { code, stderr } = await admittedLate(Number(new URL(store.url).port), store.image, run);
    expect(code, stderr).to.equal(0);
  });

  it("changes nothing on a second run", async () => {
    await setUp();
    expect(await reads(app)).to.equal(true);
    expect(await accounts()).to.deep.equal(["app"]);
  });

  it("rotates the secret key", async () => {
    const old = app;
    app = keys("app", "rotated");
    await setUp();
    expect([await reads(old), await reads(app)]).to.deep.equal([false, true]);
  });

  it("rotates the access key, removing the old account and no one else's", async () => {
    await store.must(root, "admin user add s3 operator operator-password");
    const old = app;
    app = { ...app, access: "app.2@claw-fleet" };
    await setUp();
    expect([await reads(old), await reads(app)]).to.deep.equal([false, true]);
    expect(await accounts()).to.have.members([app.access, "operator"]);
  });

  it("goes on working after the root keys are rotated", async () => {
    const old = root;
    root = keys("root2");
    await store.start(root);
    expect(await reads(app), "before the Job").to.equal(true);
    await setUp();
    expect([await reads(old), await reads(root), await reads(app)]).to.deep.equal([false, true, true]);
  });

  it("takes the longest and most awkward keys as text", async () => {
    root = keys("root2", AWKWARD.padStart(128 - MARK.length, "r"));
    app = keys("a".repeat(128), AWKWARD.padStart(128 - MARK.length, "a"));
    await store.start(root);
    await setUp();
    expect(await reads(app)).to.equal(true);
  });
});

describe("the bucket Job, with the user's own S3", () => {
  const owner = keys("owner", AWKWARD);
  let store: Store;

  async function check(as: Keys, bucket: string, region = "fsn1"): Promise<Output> {
    const objectStorage = { endpoint: store.url, bucket, region, accessKey: as.access, secretKey: as.secret };
    return store.runJob(await declaredBy({ objectStorage }), as);
  }

  async function account(name: string, actions: string[]): Promise<Keys> {
    const made = keys(name);
    const Statement = [{ Effect: "Allow", Action: actions.map((one) => `s3:${one}`), Resource: ["arn:aws:s3:::*"] }];
    const policy = JSON.stringify({ Version: "2012-10-17", Statement });
    await store.must(owner, `admin policy create s3 ${name} policy`, { policy });
    await store.must(owner, `admin user add s3 ${name} ${made.secret}`);
    await store.must(owner, `admin policy attach s3 ${name} --user ${name}`);
    return made;
  }

  function expectFailure({ code, stderr }: Output, ...phrases: string[]): void {
    expect(code).to.equal(1);
    for (const phrase of [...phrases, store.url, "objectStorage"]) expect(stderr).to.include(phrase);
  }

  before(async () => {
    store = await Store.create();
    await store.start(owner, { MINIO_SITE_REGION: "fsn1" });
    await store.must(owner, "mb --region fsn1 s3/existing");
    await store.must(owner, "cp theirs s3/existing/theirs", { theirs: "theirs" });
  });
  after(() => store.stop());

  it("leaves an existing bucket as it was, with or without a region", async () => {
    expect(await check(owner, "existing")).to.include({ code: 0 });
    expect(await check(owner, "existing", "")).to.include({ code: 0 });
    expect(await store.must(owner, "find s3/existing")).to.equal("s3/existing/theirs\n");
  });

  it("creates a missing bucket", async () => {
    expect(await check(owner, "missing")).to.include({ code: 0 });
    await store.must(owner, "ls s3/missing");
  });

  it("accepts keys that cannot delete, which the app never does", async () => {
    const appender = await account("appender", ["ListBucket", "GetObject", "PutObject"]);
    expect(await check(appender, "existing")).to.include({ code: 0 });
  });

  it("refuses wrong keys", async () => {
    expectFailure(await check(keys("owner", "wrong"), "existing"), "neither open nor create", "signature");
  });

  it("refuses a wrong region, with which the app would sign its requests", async () => {
    expectFailure(await check(owner, "existing", "nbg1"), "region");
  });

  it("refuses read-only keys", async () => {
    const reader = await account("reader", ["ListBucket", "GetObject"]);
    expectFailure(await check(reader, "existing"), "cannot write to bucket existing");
    expectFailure(await check(reader, "absent"), "neither open nor create bucket absent");
  });

  it("refuses write-only keys", async () => {
    const writer = await account("writer", ["ListBucket", "PutObject", "DeleteObject"]);
    expectFailure(await check(writer, "existing"), "cannot read from bucket existing");
  });
});
