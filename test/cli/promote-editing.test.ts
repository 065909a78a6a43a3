import { chmodSync, lstatSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { writeFileSync } from "node:fs";
import { expect } from "chai";
import { describeOutcome } from "../../cli/promote";
import { StackFile, stackFrom } from "../../cli/stack-file";
import { difference, readConfig, writeRelease } from "../../cli/stack-file/release";
import { configOf } from "../support/stack";
import { useFiles } from "./pin/files";

const HEAD = `# Ours.
encryptionsalt:   v1:c2FsdA==:v1:bm9uY2U=:c2VhbGVk

config:
    hcloud:token:
        secure: v1:bm9uY2U=:${"c2VjcmV0".repeat(20)}
    clawfleet:reboots: {start: '02:30',days: [ sunday ]}
`;
const TAIL = `
    # Größe matters.
    clawfleet:protect: yes   # really
`;
const OWN = `    clawfleet:release: # promoted
        images:
            # Held back.
            redis: "redis:7.4.7"   # why
            app: v2026.9.11
            hermesDesktop: v1
        k3s: '1.35.8+k3s1'
`;

const NEXT = configOf({ release: { k3sSha256: { amd64: "1".repeat(64) }, images: { redis: "redis:7.4.8" } } }).release;

describe("writing a release into a stack file", () => {
  const files = useFiles();

  function promoted(content: string | Buffer, next = NEXT): string {
    const file = files.open(content);
    writeRelease(file, readConfig(file).release, next);
    file.save();
    expect(difference(readConfig(files.open()).release, next)).to.deep.equal([]);
    return files.read();
  }

  const shapes = {
    "its own block": OWN,
    "no release": "",
    "an empty key": "    clawfleet:release:\n",
    "an empty key with a comment": "    clawfleet:release: # later\n",
    "an empty flow map": "    clawfleet:release: {}\n",
    "a flow map": "    clawfleet:release: { k3s: v1.35.8+k3s1, images: { app: v1, hermesDesktop: v1 }, }\n",
    "JSON text": `    clawfleet:release: '{"k3s":"v1.35.8+k3s1","images":{"app":"v1"}}'\n`,
    "a folded value": "    clawfleet:release:\n      k3s: >-\n        v1.35.8+k3s1\n      images:\n",
    "no namespace": "    release:\n      k3s: v1.35.8+k3s1\n",
  };
  for (const [shape, release] of Object.entries(shapes)) {
    it(`keeps every byte around it, and Windows line endings, given ${shape}`, () => {
      const [head = "", own = "", tail = ""] = [HEAD, release, TAIL].map((text) => text.replaceAll("\n", "\r\n"));
      const text = promoted(head + own + tail);
      expect(text.slice(0, head.length)).to.equal(head);
      expect(release ? text.slice(-tail.length) : text.slice(head.length, head.length + tail.length)).to.equal(tail);
      expect(text).to.not.match(/[^\r]\n/);
    });
  }

  it("keeps comments, order and quotes within it, and spells out the defaults", () => {
    const text = promoted(HEAD + OWN + TAIL);
    expect(text).to.include(OWN.slice(0, OWN.indexOf("            hermesDesktop")).replace("7.4.7", "7.4.8"));
    expect(text).to.include(`k3s: '${NEXT.k3s}'`).and.include(`mysql: ${NEXT.images.mysql}`);
    expect(promoted(text)).to.equal(text);
  });

  it("drops the checksums of a k3s that the new release has none for", () => {
    expect(promoted(promoted(HEAD), configOf().release)).to.not.include("k3sSha256");
  });

  it("carries the checksum of a Longhorn patch release from the source's output, and drops it with that release", () => {
    const output = configOf({ release: { longhorn: "v1.12.2", longhornSha256: "2".repeat(64) } }).release;
    const deployed = configOf({ release: JSON.parse(JSON.stringify(output)) as unknown }).release;
    expect(promoted(HEAD, deployed)).to.match(/longhornSha256: "?2{64}/);
    expect(promoted(files.read())).to.not.include("longhornSha256");
  });

  it("fills a file that is empty, has no config or lacks its last newline", () => {
    for (const text of ["", "# Soon.", "config:", "encryptionsalt: x\n", "config:\n  a:b: c", '{"config": {}}']) {
      expect(promoted(text)).to.include(NEXT.k3s);
    }
  });

  it("keeps a byte order mark and UTF-16", () => {
    for (const encoding of ["utf8", "utf16le"] as const) {
      const bytes = Buffer.from(`\ufeff${HEAD}`, encoding);
      promoted(bytes);
      expect(readFileSync(files.path()).subarray(0, bytes.length)).to.deep.equal(bytes);
    }
  });

  it("refuses what would change other values, or bytes that it cannot read", () => {
    const shared = "config:\n  release:\n    k3s: &k3s v1.35.8+k3s1\n  other:version: *k3s\n";
    expect(() => promoted(shared)).to.throw("release.k3s cannot be changed by itself");
    expect(files.read()).to.equal(shared);
    expect(() => promoted(Buffer.from(HEAD + TAIL, "latin1"))).to.throw("not valid UTF-8");
  });

  it("does not overwrite an edit made meanwhile", () => {
    const file = files.open(HEAD);
    file.set("release.k3s", NEXT.k3s);
    writeFileSync(files.path(), HEAD + TAIL);
    expect(() => file.save()).to.throw("has changed since it was read");
    expect(files.read()).to.equal(HEAD + TAIL);
    const again = files.open();
    again.set("release.k3s", NEXT.k3s);
    again.save();
    expect(files.read()).to.include(TAIL).and.include(NEXT.k3s);
  });

  it("writes through a link, keeps the mode, and leaves nothing beside it", () => {
    files.open(HEAD);
    renameSync(files.path(), `${files.path()}.real`);
    symlinkSync(`${files.path()}.real`, files.path());
    chmodSync(files.path(), 0o600);
    promoted(HEAD);
    expect(lstatSync(files.path()).isSymbolicLink()).to.equal(true);
    expect(statSync(files.path()).mode & 0o777).to.equal(0o600);
    expect(readdirSync(files.dir())).to.have.length(2);
  });

  it("finds a stack's file by any of its names, and suggests one for a slip", () => {
    files.open(HEAD);
    for (const name of ["dev", "acme/clawfleet/dev", "./Pulumi.dev.yaml"]) {
      expect(StackFile.open(stackFrom(name), files.dir()).name).to.equal("Pulumi.dev.yaml");
    }
    expect(() => StackFile.open("deb", files.dir())).to.throw("did you mean dev?");
    expect(() => stackFrom("../dev")).to.throw("is not a stack's name");
  });
});

describe("what promote says of the file", () => {
  const said = (differs: boolean, written: boolean) =>
    describeOutcome({ name: "Pulumi.qa.yaml", stack: "qa" }, "the release of dev", { differs, written }).join("\n");

  it("asks for a deployment only if a version differs, and says why it wrote a file in which none does", () => {
    expect(said(true, true)).to.include("pulumi up --stack qa");
    expect(said(false, false)).to.match(/already\.\nNothing was written\.$/);
    expect(said(false, true))
      .to.match(/defaults[^]*changes nothing that runs/)
      .and.not.match(/already|pulumi up/);
  });
});
