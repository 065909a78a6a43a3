import { text } from "node:stream/consumers";
import { expect } from "chai";
import { Client, CopyDestinationOptions, CopySourceOptions } from "minio";
import { type S3, startS3 } from "../../sandbox/s3";

describe("the sandbox's S3", () => {
  let s3: S3;
  const client = (accessKey = "key", secretKey = "secret") =>
    new Client({ endPoint: "127.0.0.1", port: Number(new URL(s3.endpoint).port), useSSL: false, accessKey, secretKey });
  const codeOf = (request: Promise<unknown>) =>
    request.then(String, (error: unknown) => (error as { code: string }).code);
  const list = async (prefix: string, recursive: boolean) =>
    ((await client().listObjectsV2("claw", prefix, recursive).toArray()) as { name?: string; prefix?: string }[]).map(
      (item) => item.name ?? item.prefix,
    );

  beforeEach(async () => {
    s3 = await startS3();
    s3.addBucket("claw");
    s3.addAccount("key", "secret");
  });
  afterEach(() => s3.stop());

  it("stores, copies and deletes objects, and records each change", async () => {
    const key = "a b/ü+&<1>.txt";
    await client().putObject("claw", key, "hello", 5, { "x-amz-meta-sum": "1" });
    await client().copyObject(
      new CopySourceOptions({ Bucket: "claw", Object: key }),
      new CopyDestinationOptions({ Bucket: "claw", Object: "copy" }),
    );
    expect(await text(await client().getObject("claw", "copy"))).to.equal("hello");
    expect(await text(await client().getPartialObject("claw", key, 1, 3))).to.equal("ell");
    expect((await client().statObject("claw", "copy")).metaData).to.include({ sum: "1" });
    expect(await list("", true)).to.deep.equal([key, "copy"]);

    await client().removeObjects("claw", [key]);
    await client().removeObject("claw", "copy");
    expect(s3.keys("claw")).to.deep.equal([]);
    expect(s3.writes.map(({ op }) => op)).to.deep.equal(["put", "put", "delete", "delete"]);
  });

  it("lists by prefix and delimiter, over several pages", async () => {
    for (let index = 0; index < 1002; index++) s3.write("claw", `many/${index}/file`, "");
    s3.write("claw", "top", "");
    expect(await list("", false)).to.have.members(["many/", "top"]);
    expect(new Set(await list("many/", false)).size).to.equal(1002);
  });

  it("refuses wrong keys, and what does not exist", async () => {
    expect(await codeOf(client("other").getObject("claw", "a"))).to.equal("InvalidAccessKeyId");
    expect(await codeOf(client("key", "wrong").putObject("claw", "a", "x"))).to.equal("SignatureDoesNotMatch");
    expect(await codeOf(client().getObject("none", "a"))).to.equal("NoSuchBucket");
    expect(await codeOf(client().getObject("claw", "a"))).to.equal("NoSuchKey");
    expect([await client().bucketExists("claw"), await client().bucketExists("none")]).to.deep.equal([true, false]);
    expect((await fetch(`${s3.endpoint}/claw`)).status).to.equal(403);
  });
});
