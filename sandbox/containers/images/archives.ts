// The images in the directory that CLAWFLEET_IMAGES names.
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { messageOf, SandboxError } from "../../system/log";
import { succeed } from "../../system/process";
import { canonical, repositoryOf, type Image } from "./image";

const annotations = z.record(z.string(), z.string()).default({});
const index = z.object({ manifests: z.array(z.object({ digest: z.string(), annotations })) });

async function unpack(archive: string, into: string): Promise<[string, Image][]> {
  mkdirSync(into, { recursive: true });
  await succeed("tar", "--no-same-owner", "-xf", archive, "-C", into);
  const { manifests } = index.parse(JSON.parse(readFileSync(path.join(into, "index.json"), "utf8")));
  const images = manifests.flatMap(({ digest, annotations: said }): [string, Image][] => {
    const name = said["io.containerd.image.name"] ?? said["org.opencontainers.image.ref.name"] ?? "";
    const image = { digest, blobs: path.join(into, "blobs/sha256") };
    // The second annotation may hold a tag alone.
    return /[/:]/.test(name) ? [canonical(name), `${repositoryOf(name)}@${digest}`].map((key) => [key, image]) : [];
  });
  if (images.length === 0) throw new Error("it names no image");
  return images;
}

/** By their canonical references. `scratch` gets their content. */
export async function readArchives(dir: string, scratch: string): Promise<Map<string, Image>> {
  const images = new Map<string, Image>();
  let place = dir;
  try {
    const archives = readdirSync(dir).filter((name) => /\.(tar(\.\w+)?|tgz|oci)$/.test(name));
    if (archives.length === 0) throw new Error("it holds no .tar file");
    for (const name of archives) {
      place = path.join(dir, name);
      for (const [key, image] of await unpack(place, path.join(scratch, name))) images.set(key, image);
    }
  } catch (error) {
    throw new SandboxError(
      `CLAWFLEET_IMAGES must name a directory of OCI archives, but ${place} cannot be used (${messageOf(error)}). ` +
        "Make one with `skopeo copy docker://IMAGE oci-archive:FILE.tar:IMAGE`.",
    );
  }
  return images;
}
