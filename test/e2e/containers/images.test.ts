import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { Catalog } from "../../../sandbox/containers/images/catalog";
import { acquireNodeTools } from "../../../sandbox/containers/tools";
import { messageOf } from "../../../sandbox/system/log";
import { scratchDirectory } from "../services/support/servers";
import { publish, quiet, startRegistry } from "./registry";

describe("the images of real nodes", () => {
  const { env } = process;
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  let shell: string;

  async function catalog(archives = "") {
    process.env = { ...env, CLAWFLEET_PULL: "false", CLAWFLEET_IMAGES: archives };
    return Catalog.open([["shell", `${shell}:1`]], await acquireNodeTools(quiet), scratchDirectory(), quiet);
  }
  const refusalOf = (work: Promise<unknown>) => work.then(() => "", messageOf);

  before(async () => {
    registry = await startRegistry();
    shell = `${registry.host}/shell`;
    await publish("shell", "registry", `docker://${shell}:1`);
  });
  afterEach(() => (process.env = env));
  after(() => registry.stop());

  it("come from their registry, by tag or by digest", async () => {
    const headers = { accept: "application/vnd.oci.image.manifest.v1+json" };
    const reply = await fetch(`http://${registry.host}/v2/shell/manifests/1`, { headers });
    const digest = reply.headers.get("docker-content-digest") ?? "";
    for (const reference of [`${shell}:1`, `${shell}:other@${digest}`]) {
      expect(await (await catalog()).find(reference)).to.include({ digest, origin: "real, from its registry" });
    }
  });

  it("come from CLAWFLEET_IMAGES first, under any spelling of the name in the archive", async () => {
    const dir = scratchDirectory();
    await publish("shell", "archive", `oci-archive:${dir}/one.tar:${shell}:1`);
    await publish("shell", "archive", `oci-archive:${dir}/two.tar:busybox:1.37.0`);
    const images = await catalog(dir);
    for (const reference of [`${shell}:1`, "docker.io/library/busybox:1.37.0"]) {
      expect((await images.find(reference)).origin).to.equal("real, from CLAWFLEET_IMAGES");
    }
  });

  it("are assembled when the registry refuses, with its reason", async () => {
    const { origin, refusal } = await (await catalog()).find(`${shell}:2`);
    expect(origin).to.include("assembled from packages");
    expect(refusal).to.include("manifest unknown");
  });

  it("are never made up for a digest, or for a name that the stack does not have", async () => {
    const images = await catalog();
    expect(await refusalOf(images.find(`${shell}@sha256:${"0".repeat(64)}`))).to.include("Take its digest off");
    expect(await refusalOf(images.find("nginx:1"))).to.equal(
      "docker.io/library/nginx:1 cannot be pulled (CLAWFLEET_PULL is false). Put it in CLAWFLEET_IMAGES.",
    );
  });

  it("name the archive that cannot be used", async () => {
    const dir = scratchDirectory();
    expect(await refusalOf(catalog(dir))).to.include(`${dir} cannot be used (it holds no .tar file)`);
    writeFileSync(path.join(dir, "broken.tar"), "not an archive");
    expect(await refusalOf(catalog(dir))).to.include(`${dir}/broken.tar cannot be used`);
  });
});
