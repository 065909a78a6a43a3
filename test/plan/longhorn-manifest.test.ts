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
  const from = (name: string, version = "v0", checksum?: string) =>
    fetchManifest(version, checksum, `http://127.0.0.1:${(server.address() as AddressInfo).port}/${name}`);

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

  it("is held to the stack's checksum, if it is of a patch release that we do not know", async () => {
    const [version, stale] = ["v1.12.99", "0".repeat(64)];
    expect(await from("good", version, stale).catch(String)).to.match(
      /longhornSha256 is .* has \w{64}; if you changed/,
    );
    const manifest = await from("good", version, SHA256);
    expect([cachedManifest(version, SHA256), cachedManifest(version, stale)]).to.deep.equal([manifest, undefined]);
    const copy = (longhornSha256: string) =>
      localManifest(configOf({ storage: { manifest }, release: { longhorn: version, longhornSha256 } }));
    expect(copy(SHA256)).to.equal(manifest);
    expect(() => copy(stale)).to.throw("not the one pinned");
  });

  it("needs a checksum for such a release, no other for ours, and a minor version that we know", () => {
    const problems = (release: object) => problemsOf(() => configOf({ release })).join();
    expect(problems({ longhorn: "1.12.99" })).to.include("no checksum for Longhorn v1.12.99");
    expect(problems({ longhornSha256: SHA256 })).to.include("not that of Longhorn v1.12.0");
    expect(problems({ longhornSha256: LONGHORN_RELEASES["v1.12.0"]?.sha256 })).to.equal("");
    for (const longhorn of ["v1.13.0", "v1.11.9", "v1.12", "v1.12.2-rc1", "v1.12.02", "v1.1.22", "constructor"])
      expect(problems({ longhorn, longhornSha256: SHA256 }), longhorn).to.include("or a later patch release");
    const tooNew = { longhorn: "v1.12.99", longhornSha256: SHA256, k3s: "v1.37.0+k3s1" };
    expect(problems(tooNew)).to.include("Longhorn v1.12.99 supports Kubernetes 1.33 to 1.36");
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
