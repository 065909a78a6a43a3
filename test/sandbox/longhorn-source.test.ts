import { createHash } from "node:crypto";
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import { readStackFile } from "../../sandbox/stack/file";
import { longhornEnvironment } from "../../sandbox/stack/longhorn-source";
import { isolated } from "./tools/support";

describe("the sandbox's choice of Longhorn manifest", () => {
  const inTemp = isolated();
  let asked: string[];
  let said: string[];

  beforeEach(() => {
    process.env.CLAWFLEET_CACHE = inTemp("cache");
    delete process.env.LONGHORN_MANIFEST;
    asked = [];
    said = [];
  });

  function choose(config = "clawfleet:protect: true", online = false) {
    writeFileSync(inTemp("stack.yaml"), `config: { ${config} }`);
    return longhornEnvironment(
      readStackFile(inTemp("stack.yaml"), "clawfleet", (line) => expect.fail(line)),
      inTemp(),
      (line) => said.push(line),
      (version) => {
        asked.push(version);
        return online ? Promise.resolve() : Promise.reject(new Error("offline"));
      },
    );
  }

  it("downloads nothing if the user names a copy", async () => {
    expect(await choose("clawfleet:storage: { manifest: own.yaml }")).to.deep.equal({});
    Object.assign(process.env, { LONGHORN_MANIFEST: "own.yaml", INIT_CWD: inTemp() });
    expect(await choose()).to.deep.equal({ LONGHORN_MANIFEST: inTemp("own.yaml") });
    expect(asked).to.deep.equal([]);
  });

  it("fetches the stack's version for the program to find in the cache", async () => {
    expect(await choose("clawfleet:release: { longhorn: 1.12.1 }", true)).to.deep.equal({});
    expect(asked).to.deep.equal(["v1.12.1"]);
  });

  it("falls back to the stand-in, says so, and tries again only after a day", async () => {
    const { LONGHORN_MANIFEST = "", LONGHORN_MANIFEST_SHA256 } = await choose();
    expect(createHash("sha256").update(readFileSync(LONGHORN_MANIFEST)).digest("hex")).to.equal(
      LONGHORN_MANIFEST_SHA256,
    );
    expect(said.join()).to.include("stand-in");

    await choose();
    expect(asked).to.have.length(1);
    const yesterday = new Date(Date.now() - 25 * 3_600_000);
    for (const file of readdirSync(inTemp("cache"))) utimesSync(inTemp("cache", file), yesterday, yesterday);
    await choose();
    expect(asked).to.have.length(2);
  });
});
