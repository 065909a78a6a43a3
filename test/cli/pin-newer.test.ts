import { expect } from "chai";
import { pin } from "../../cli/pin/commands";
import { newer } from "../../cli/pin/newer";
import { clusterPath } from "../../cli/pin/newer-cluster";
import { checkPath } from "../../cli/promote/target";
import { CSI_IMAGES } from "../../config/schema/csi";
import { DEFAULT_IMAGES, DEFAULT_K3S, LONGHORN_RELEASES, UPSTREAM_DESKTOPS } from "../../config/schema/release";
import { configOf } from "../support/stack";
import { useFiles } from "./pin/files";
import { Registry } from "./pin/registry";

const { app, mysql, redis, traefik, objectStore, kured } = DEFAULT_IMAGES;
const tagged = (image: string, tag: string): string => image.replace(/[^:]+$/, tag);
const stackWith = (...lines: string[]): string =>
  ["config:", ...lines.map((line) => `  clawfleet:${line}`), ""].join("\n");
const OLD = stackWith("release: { k3s: v1.34.1+k3s1 }");
const CHANNELS = "/v1-release/channels";

describe("pin --newer", () => {
  const files = useFiles();
  let registry: Registry;
  before(async () => (registry = await Registry.start()));
  after(() => registry.stop());

  const publish = (path: string, body: unknown) =>
    registry.content.set(path, { status: 200, body: JSON.stringify(body) });
  function publishK3s(...versions: string[]): void {
    publish(CHANNELS, { data: [{ id: "empty" }, ...versions.map((latest) => ({ id: latest.slice(0, 5), latest }))] });
    for (const version of versions) registry.releaseK3s(version);
  }
  const publishAtGithub = (name: string, tags: string[], candidates: string[] = []) =>
    publish(
      `/repos/${name}/${name}/releases`,
      [...tags, ...candidates].map((tag) => ({ tag_name: tag, prerelease: candidates.includes(tag) })),
    );
  const push = (image: string, ...tags: string[]) => tags.forEach((tag) => registry.push(tagged(image, tag)));
  const listed = async (text = stackWith("protect: true")) =>
    (await newer(files.open(text), registry.mirrors)).lines.join("\n");

  beforeEach(() => {
    registry.reset();
    publishK3s(DEFAULT_K3S);
    publishAtGithub("longhorn", ["v1.12.0", "v1.11.9"]);
  });

  it("says so if there is nothing, and writes nothing", async () => {
    expect(await newer(files.open(OLD.replace("v1.34.1+k3s1", DEFAULT_K3S)), registry.mirrors)).to.deep.equal({
      lines: ["There is nothing newer that dev can take."],
      isComplete: true,
    });
    expect(files.read()).to.equal(OLD.replace("v1.34.1+k3s1", DEFAULT_K3S));
  });

  describe("with newer releases of everything", () => {
    beforeEach(() => {
      publishK3s("v1.37.1+k3s1", "v1.36.10+k3s1", "v1.36.11-rc1+k3s1", "v1.35.7+k3s2", "v1.34.9+k3s1", "v1.33.9+k3s1");
      publishAtGithub("longhorn", ["v1.13.0", "v1.12.10", "v1.12.9", "v1.12.11-rc1", "v1.12.0"], ["v1.12.12"]);
      registry.releaseK3s("v1.34.1+k3s1");
      registry.releaseLonghorn("v1.12.10");
      push(app, "v2027.1.4", "v2027.1.4.1", "v2026.10.1", "latest", "sha-1234567");
      push(mysql, "8.4.10", "8.4.9", "8.4.11-oraclelinux9", "8.5", "9.7.0");
      push(redis, "7.4.8-alpine", "7.4.9", "7.4.9-alpine3.22", "8.2.0-alpine", "8.4.0-alpine");
      push(objectStore, "RELEASE.2027-01-02T00-00-00Z", "RELEASE.2026-01-30T00-00-00Z");
      push(traefik, "v3.8.0-rc1", "v3.7", "3.7.14");
    });

    it("lists them in the order to take them, and holds back what would be refused or is untried", async () => {
      expect((await listed(OLD)).split("\n").slice(3)).to.deep.equal([
        "1. Longhorn",
        "     release.longhorn: v1.12.10 (now v1.12.0)",
        "2. k3s",
        "     release.k3s: v1.34.9+k3s1 (now v1.34.1+k3s1)",
        "3. k3s",
        "     release.k3s: v1.35.7+k3s2 (now v1.34.9+k3s1)",
        "4. k3s",
        "     release.k3s: v1.36.10+k3s1 (now v1.35.7+k3s2)",
        "5. The platform's images",
        "     release.images.mysql: docker.io/library/mysql:8.4.10 (now 8.4.8)",
        "     release.images.redis: docker.io/library/redis:7.4.8-alpine (now 7.4.7-alpine)",
        "     release.images.objectStore: docker.io/pgsty/silo:RELEASE.2027-01-02T00-00-00Z (now RELEASE.2026-09-16T00-00-00Z)",
        "6. ClawManager, whose migrations cannot be undone",
        "     release.images.app: ghcr.io/yuan-lab-llm/clawmanager:v2027.1.4.1 (now v2026.9.11)",
        "",
        "Newer, but not to be taken yet:",
        "  release.longhorn: v1.13.0, since this clawfleet does not know that minor version; upgrade clawfleet first.",
        "  release.k3s: v1.37.1+k3s1, since Longhorn v1.12.10 supports Kubernetes only up to 1.36.",
        "  release.images.mysql: docker.io/library/mysql:9.7.0, since it is another series of MySQL, which converts the data for good.",
        "  release.images.redis: docker.io/library/redis:8.4.0-alpine, since it is a new major version, and clawfleet's settings are for this one.",
      ]);
    });

    it("gives steps that can each be pinned and taken, after which nothing is left", async () => {
      const steps = (await listed(OLD)).split(/^\d\. .*/m).slice(1);
      expect(steps).to.have.length(6);
      for (const step of steps) {
        const file = files.open();
        const { k3s, longhorn } = configOf(file.settings).release;
        for (const [, key = "", value] of step.matchAll(/^ +(\S+): (\S+) \(now/gm)) file.set(key, value);
        file.save();
        await pin(files.open(), { mirrors: registry.mirrors });
        const running = { k3s: [k3s], longhorn: [longhorn], images: { app: [], mysql: [] } };
        checkPath("dev", running, configOf(files.open().settings).release, "");
      }
      expect(await listed(files.read()))
        .to.match(/^There is nothing newer that dev can take\./)
        .and.match(/no version in their tag.*\n {2}release\.images\.openclawDesktop\n/);
    });

    it("lists the rest when sources fail, and says which did", async () => {
      registry.content.set(CHANNELS, { status: 200, body: "<html>Log in</html>" });
      registry.content.set("/repos/longhorn/longhorn/releases", { status: 403 });
      registry.privateRepositories.add("ghcr.io/yuan-lab-llm/clawmanager");
      const endless = { status: 200, headers: { link: '<?last=a>; rel="next"' }, body: '{"tags":null}' };
      registry.content.set("docker.io/library/redis/tags/list", endless);
      const { lines, isComplete } = await newer(files.open(OLD), registry.mirrors);
      expect(isComplete).to.equal(false);
      expect(lines.join("\n"))
        .to.include("mysql:8.4.10")
        .and.match(
          /looked up:\n.*app: .*private or gone.*\n.*redis: .*without end.*\n.*k3s: .*not a list.*\n.*longhorn: .*403/,
        );
    });

    it("leaves out what a cluster of the user's own does not get from clawfleet", async () => {
      const own = "cluster: { kubeconfig: { secure: abc }";
      expect(await listed(stackWith(`${own} }`, "domain: claw.example.com")))
        .to.include("release.longhorn: v1.12.10")
        .and.not.match(/k3s|certManager/);
      const withClasses = stackWith(`${own}, storageClasses: { singleWriter: a, shared: b } }`);
      expect(await listed(withClasses)).not.to.include("longhorn");
    });
  });

  it("holds back an image that the fleet's nodes cannot run", async () => {
    registry.push(tagged(kured, "1.24.0"), { architectures: ["amd64"] });
    expect(await listed()).to.include("kured:1.24.0 (now");
    const arm = stackWith("nodePools: { arm: { serverType: cax31 } }");
    expect(await listed(arm)).to.include("kured:1.24.0, since it has no build for arm64");
  });

  it("covers cert-manager and an add-on's images, where the stack has them", async () => {
    publishAtGithub("cert-manager", ["v1.23.1", "v1.22.0", "v1.22.3", "v2.0.0"]);
    for (const image of Object.values({ ...CSI_IMAGES, ...UPSTREAM_DESKTOPS })) registry.push(image);
    const next = CSI_IMAGES.driver.replace(/\d+$/, "99");
    registry.push(next);
    expect(await listed()).not.to.match(/certManager|csi/);
    expect(await listed(stackWith("domain: claw.example.com", "csi: { volumes: [mysql] }")))
      .to.match(/certManager: v1\.22\.3 .*\n.*\n.*certManager: v1\.23\.1 /)
      .and.include("v2.0.0, since it is a new major version")
      .and.include(`csi.images.driver: ${next}`);
  });

  it("alternates between k3s and Longhorn where each needs the other, and skips no minor version", () => {
    const release = { k3s: "v1.33.1+k3s1", longhorn: "v1.12.1", certManager: "v1.21.1" };
    const k3s = [34, 35, 36, 37, 39].map((minor) => `v1.${minor}.0+k3s1`);
    LONGHORN_RELEASES["v1.13.0"] = { sha256: "", minors: [35, 39] };
    try {
      const { steps, heldBack } = clusterPath(release, { k3s, longhorn: ["v1.13.2"] }, true);
      const taken = steps.map(({ offers }) => offers[0]?.value.replace(".0+k3s1", ""));
      expect(taken).to.deep.equal(["v1.34", "v1.35", "v1.13.2", "v1.36", "v1.37"]);
      expect(heldBack.map((offer) => offer.heldBack)).to.deep.equal(["v1.38 must come first"]);
    } finally {
      delete LONGHORN_RELEASES["v1.13.0"];
    }
  });
});
