import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { expect } from "chai";
import { LONGHORN_RELEASES } from "../../config/schema/release";
import { cachedManifest, fetchManifest, localManifest } from "../../operations/longhorn/manifest";
import { problemsOf } from "../support/problems";
import { configOf } from "../support/stack";

const TEXT = "kind: Namespace\n";
const SHA256 = createHash("sha256").update(TEXT).digest("hex");

describe("Longhorn's manifest", () => {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
  const { env } = process;
  let served = 0;
  const server = createServer((request, response) => {
    served++;
    response
      .writeHead(request.url === "/missing" ? 404 : 200, { Connection: "close" })
      .end(request.url === "/good" ? TEXT : "other");
  });
  const from = (name: string) =>
    fetchManifest("v0", `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`);

  before(async () => {
    process.env = { ...env, CLAWFLEET_CACHE: dir };
    LONGHORN_RELEASES.v0 = { sha256: SHA256, minors: [0, 0] };
    await once(server.listen(0, "127.0.0.1"), "listening");
  });
  after(() => {
    process.env = env;
    delete LONGHORN_RELEASES.v0;
    server.close();
    rmSync(dir, { recursive: true });
  });

  it("is refused, and not cached, when the download fails or differs from the pin", async () => {
    expect(await from("missing").catch(String)).to.match(/HTTP 404.*LONGHORN_MANIFEST/);
    expect(await from("tampered").catch(String)).to.include("not the pinned one");
    expect(cachedManifest("v0")).to.equal(undefined);
  });

  it("is downloaded once, and again if the cache is damaged", async () => {
    served = 0;
    const file = await from("good");
    await from("good");
    expect(served).to.equal(1);
    writeFileSync(file, "damaged");
    await from("good");
    expect(served).to.equal(2);
  });

  it("may be a local copy, held to a checksum", () => {
    const manifest = path.join(dir, "copy.yaml");
    const check = (storage: object) => problemsOf(() => localManifest(configOf({ storage }))).join();
    expect(check({ manifest })).to.include("cannot be read");
    writeFileSync(manifest, TEXT);
    expect(check({ manifest })).to.include(`whose SHA-256 is ${SHA256}, not the one pinned`);
    expect(localManifest(configOf({ storage: { manifest, manifestSha256: SHA256 } }))).to.equal(manifest);
  });
});
