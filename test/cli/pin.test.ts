import { expect } from "chai";
import { check, pin } from "../../cli/pin/commands";
import { parseMirrors } from "../../cli/pin/mirrors";
import { architecturesOf } from "../../cli/pin/resolve";
import { readAddOnImages } from "../../cli/stack-file/add-on-images";
import { readConfig } from "../../cli/stack-file/release";
import { CSI_IMAGES } from "../../config/schema/csi";
import { DEFAULT_IMAGES, DEFAULT_K3S, UPSTREAM_DESKTOPS } from "../../config/schema/release";
import { parseReference } from "../../plan/kubernetes/image-reference";
import type { AddOnSpec } from "../../plan/services/add-on";
import { configOf } from "../support/stack";
import { failure, useFiles } from "./pin/files";
import { keyOf, Registry, sha256, type Answer } from "./pin/registry";

const { app, redis, mysql, traefik } = DEFAULT_IMAGES;
const PLAIN = "# Ours.\nconfig:\n  clawfleet:protect: true # for now\n";
const ARM = "config:\n  clawfleet:nodePools: { arm: { serverType: cax31 } }\n";
const withImages = (images: object) => `config:\n  clawfleet:release:\n    images: ${JSON.stringify(images)}\n`;

describe("pin", () => {
  const files = useFiles();
  let registry: Registry;
  before(async () => (registry = await Registry.start()));
  beforeEach(() => registry.reset());
  after(() => registry.stop());

  const release = () => readConfig(files.open()).release;
  const pinned = async (text?: string, update = false) =>
    (await pin(files.open(text), { mirrors: registry.mirrors, update })).join("\n");
  async function checked(text?: string): Promise<string> {
    const config = readConfig(files.open(text));
    const request = { mirrors: registry.mirrors, architectures: architecturesOf(config) };
    return (await check("dev", config.release, request)).join("\n");
  }

  it("writes every image by digest and k3s's checksums, once, and touches nothing else", async () => {
    const [index, desktop] = [registry.push(app), registry.push(UPSTREAM_DESKTOPS.hermesDesktop)];
    const list = registry.push(mysql, { format: "docker" });
    const single = registry.push(redis, { format: "docker", single: true });
    expect(await pinned(PLAIN)).to.include(`    - ${app}\n    + ${app}@${index}`);
    expect(release().images).to.include({
      app: `${app}@${index}`,
      mysql: `${mysql}@${list}`,
      redis: `${redis}@${single}`,
      hermesDesktop: `${UPSTREAM_DESKTOPS.hermesDesktop}@${desktop}`,
    });
    expect(Object.values(release().images).filter((image) => image.includes("@sha256:"))).to.have.length(12);
    expect(release().k3sSha256).to.deep.equal({
      amd64: sha256(`${DEFAULT_K3S}k3s`),
      arm64: sha256(`${DEFAULT_K3S}k3s-arm64`),
    });
    expect(files.read().slice(0, PLAIN.length)).to.equal(PLAIN);
    expect(files.read()).to.include(`k3s: ${DEFAULT_K3S}`);
    expect(await pinned()).to.equal("Pulumi.dev.yaml is pinned already.");
  });

  it("covers the CSI driver's images where a stack has it", async () => {
    const text = "config:\n  clawfleet:csi:\n    volumes: [mysql]\n    token: { secure: abc }\n";
    expect(await failure(pinned(text))).to.include(`csi.images.driver is ${CSI_IMAGES.driver}, but`);
    const expected = Object.entries(CSI_IMAGES).map(([name, image]) => [
      `csi.images.${name}`,
      `${image}@${registry.push(image)}`,
    ]);
    await pinned(text);
    expect(Object.entries(readAddOnImages(files.open()))).to.deep.equal(expected);
    expect(await pinned()).to.equal("Pulumi.dev.yaml is pinned already.");
  });

  it("covers an add-on that it has never heard of, while that is on", async () => {
    const image = "ghcr.io/acme/meter:1";
    const digest = registry.push(image);
    const addOns: AddOnSpec[] = [
      { key: "protect", isOn: ({ protect }) => protect, images: () => ({ "meter.image": image }) },
    ];
    await pin(files.open("config:\n  clawfleet:protect: false\n"), { mirrors: registry.mirrors, addOns });
    expect(files.read()).not.to.include("meter");
    expect(await pin(files.open(PLAIN), { mirrors: registry.mirrors, addOns })).to.include("  meter.image");
    expect(files.open().settings.meter).to.deep.equal({ image: `${image}@${digest}` });
  });

  it("overlooks an unfinished section, unless an add-on's images are in it", async () => {
    expect(await pinned("config:\n  clawfleet:backups: { bucket: ours }\n")).to.include("Wrote");
    expect(await failure(pinned("config:\n  clawfleet:csi: { imagse: {} }\n"))).to.include("did you mean images?");
    const encrypted = "config:\n  clawfleet:csi: { images: { driver: { secure: abc } } }\n";
    expect(await failure(pinned(encrypted))).to.match(/csi\.images\.driver .*without --secret/);
  });

  it("takes a bare tag, Docker Hub's short names, and :latest", async () => {
    const [next, latest] = ["ghcr.io/yuan-lab-llm/clawmanager:v2026.10.1", "docker.io/library/redis:latest"];
    const digests = [registry.push(next), registry.push(latest)];
    await pinned(withImages({ app: "v2026.10.1", redis: "redis:latest" }));
    expect(release().images).to.include({
      app: `${next}@${digests[0] ?? ""}`,
      redis: `redis:latest@${digests[1] ?? ""}`,
    });
  });

  it("keeps a digest whose tag has moved or gone, until --update follows the tag", async () => {
    await pinned(PLAIN);
    const before = release().images;
    const moved = registry.push(app);
    registry.content.delete(keyOf(redis));
    for (const text of [await pinned(), await checked()]) {
      expect(text).to.include(`the tag v2026.9.11 now names ${moved}`).and.include("the tag 7.4.7-alpine is gone");
    }
    expect(release().images).to.deep.equal(before);
    await pinned(undefined, true);
    expect(release().images).to.deep.equal({ ...before, app: `${app}@${moved}` });
  });

  it("reports 401, 404, 429, a wrong digest and a missing k3s together, and writes nothing", async () => {
    registry.privateRepositories.add("ghcr.io/yuan-lab-llm/clawmanager");
    registry.content.delete(keyOf(redis));
    registry.content.set(keyOf(mysql), { status: 429, headers: { "retry-after": "3600" } });
    registry.content.set(keyOf(traefik), { ...registry.content.get(keyOf(traefik)), status: 200, body: "{}" });
    const text = "config:\n  clawfleet:release: { k3s: v1.36.99+k3s1 }\n";
    const [headline, ...problems] = (await failure(pinned(text))).split("\n");
    expect(headline).to.include("Pulumi.dev.yaml is unchanged");
    expect(problems).to.have.length(5);
    expect(problems[0]).to.match(/release\.k3s is v1\.36\.99\+k3s1, but .* has no such release/);
    expect(problems[1]).to.match(/images\.app is .* \(HTTP 401\), so it is private or gone/);
    expect(problems[2]).to.match(/images\.mysql is .* \(HTTP 429\); try again in 3600 seconds/);
    expect(problems[3]).to.match(/images\.redis is .* has no 7\.4\.7-alpine in library\/redis \(HTTP 404\)/);
    expect(problems[4]).to.include(`sent content with the digest sha256:${sha256("{}")}`);
    expect(files.read()).to.equal(text);
  });

  it("tries again when told to, but not for ever", async () => {
    const busy = (status: number, when = "0"): Answer => ({ status, headers: { "retry-after": when } });
    registry.mishaps.set(keyOf(app), [busy(429, new Date(0).toUTCString()), busy(503)]);
    registry.mishaps.set(keyOf(redis), [busy(429), busy(429), busy(429)]);
    expect(await failure(checked(PLAIN)))
      .to.match(/images\.redis .*HTTP 429/)
      .and.not.include("images.app");
  });

  it("wants the architectures of the fleet, in an index, behind it and in a single manifest", async () => {
    registry.push(app, { architectures: ["amd64"] });
    registry.push(redis, { architectures: ["amd64"], single: true });
    const { manifests } = JSON.parse(registry.content.get(keyOf(mysql))?.body ?? "") as {
      manifests: { digest: string }[];
    };
    registry.content.delete(`docker.io/library/mysql/manifests/${manifests[1]?.digest ?? ""}`);
    expect(await checked(PLAIN)).to.include("All 12 images can be pulled for amd64,");
    const lacking = (await failure(checked(ARM))).matchAll(/images\.(\w+) .* no build for linux\/arm64,/g);
    expect([...lacking].map(([, name]) => name)).to.deep.equal(["app", "mysql", "redis"]);
  });

  it("counts a single node's own type, and not the gateway's", () => {
    expect(architecturesOf(configOf({ nodes: { "control-1": { serverType: "cax31" } } }))).to.deep.equal(["arm64"]);
    const access = { apiCidrs: "192.0.2.1", gateway: { serverType: "cax11" } };
    expect(architecturesOf(configOf({ access }))).to.deep.equal(["amd64"]);
  });

  it("finds a pinned digest that is gone, though its tag is there", async () => {
    const digest = registry.push(app);
    await pinned(PLAIN);
    registry.push(app);
    registry.content.delete(`ghcr.io/yuan-lab-llm/clawmanager/manifests/${digest}`);
    expect(await failure(checked())).to.include(`has no ${digest}`);
  });

  it("finds checksums left over from another k3s, and replaces them", async () => {
    await pinned(PLAIN);
    registry.releaseK3s("v1.36.6+k3s1");
    const edited = files.read().replace(DEFAULT_K3S, "v1.36.6+k3s1");
    expect(await failure(checked(edited))).to.match(/k3sSha256\.amd64 .* `npm run pin -- dev`\n.*k3sSha256\.arm64/);
    await pinned();
    expect(await checked()).to.include("k3s v1.36.6+k3s1 is there");
  });

  it("writes the checksum of a Longhorn patch release that config has asked for, and keeps it up to date", async () => {
    const [second, third] = [registry.releaseLonghorn("v1.12.2"), registry.releaseLonghorn("v1.12.3")];
    const goingTo = (version: string) => files.read().replace(/longhorn: \S+/, `longhorn: ${version}`);
    const text = "config:\n  clawfleet:release:\n    longhorn: 1.12.2\n";
    expect(await failure(checked(text))).to.match(/longhornSha256 is not set, .* `npm run pin -- dev`/);
    expect(() => configOf(files.open().settings)).to.throw("`npm run pin -- STACK`");
    await pinned();
    expect(configOf(files.open().settings).release.longhornSha256).to.equal(second);

    expect(await failure(checked(goingTo("v1.12.3")))).to.include(`is ${second}, but the manifest of Longhorn v1.12.3`);
    await pinned();
    expect(release().longhornSha256).to.equal(third);
    expect(await checked()).to.include("can be pulled");

    expect(await failure(checked(goingTo("v1.12.1")))).to.include(`longhornSha256 is ${third}`);
    await pinned();
    expect(files.read()).not.to.include("longhornSha256");
  });

  it("takes no checksum of a Longhorn that is not there, or of another's manifest", async () => {
    const text = "config:\n  clawfleet:release: { longhorn: v1.12.2 }\n";
    expect(await failure(pinned(text))).to.match(/release\.longhorn is v1\.12\.2, but .* has no such release/);
    registry.releaseLonghorn("v1.12.2", "v1.12.20");
    expect(await failure(pinned())).to.include("does not install that version");
  });

  it("says so of a proxy's page, and of a registry that does not answer", async () => {
    registry.content.set(keyOf(app), { status: 200, body: "<html>Log in</html>" });
    expect(await failure(checked(PLAIN))).to.include("is not an OCI or Docker manifest");
    const gone = await Registry.start();
    gone.stop();
    expect(await failure(pin(files.open(), { mirrors: gone.mirrors }))).to.include("does not answer (ECONNREFUSED)");
  });

  it("refuses a release that is malformed or encrypted", async () => {
    expect(await failure(pinned(withImages({ ap: "redis:latest" })))).to.include("did you mean app?");
    expect(await failure(pinned(withImages({ app: { secure: "v1:a:b" } })))).to.include("without --secret");
  });

  it("reads names as a container runtime does", () => {
    const where = (image: string) => {
      const { registry: host, repository, tag } = parseReference(image);
      return [host, repository, tag];
    };
    expect(where("pgsty/silo:1")).to.deep.equal(["docker.io", "pgsty/silo", "1"]);
    expect(where("index.docker.io/redis:7")).to.deep.equal(["docker.io", "library/redis", "7"]);
    expect(where("example.com:5000/a/b@sha256:0")).to.deep.equal(["example.com:5000", "a/b", undefined]);
  });

  it("takes mirrors from flags over the environment, and plain http on loopback alone", () => {
    const mirrors = parseMirrors(["ghcr.io=https://b.example/"], "ghcr.io=https://a.example, *=http://127.0.0.1:5000");
    expect(Object.fromEntries(mirrors)).to.deep.equal({ "ghcr.io": "https://b.example", "*": "http://127.0.0.1:5000" });
    expect(() => parseMirrors(["*=http://mirror.example"], "")).to.throw("must use https");
    expect(() => parseMirrors(["https://mirror.example"], "")).to.throw("must be HOST=URL");
    expect(() => parseMirrors(["*=https://me:secret@mirror.example"], "")).to.throw(/^(?!.*secret).*a login/);
  });
});
