// Makes an image of one layer from programs on this machine and the libraries that they load.
import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { capture, succeed } from "../../system/process";
import { cacheEntry, installOnce } from "../../tools/cache";
import { writeBlob, type Image } from "./image";

export interface Recipe {
  /** Executables, by their path in the image. */
  programs: Record<string, string>;
  /** Files and directories that are copied as they are, by their path in the image. */
  copies?: Record<string, string>;
  /** Their content; one that starts with `#!` is executable. */
  files?: Record<string, string>;
  links?: Record<string, string>;
  /** Directories that anyone may write to, besides /tmp. */
  writable?: string[];
  config: { Entrypoint?: string[]; Cmd?: string[]; Env?: string[]; User?: string; StopSignal?: string };
}

const MEDIA = "application/vnd.oci.image";
const PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** By their path in the image. conda-forge's programs look for theirs in `../lib`. */
async function librariesOf(at: string, program: string): Promise<[string, string][]> {
  const own = path.resolve(program, "../../lib");
  // Some programs name the loader although ldd calls them static, so it comes with a shell's libraries in any case.
  const { stdout } = await capture("ldd", [program, "/bin/sh"]);
  return [...stdout.matchAll(/(\/\S+) \(0x/g)].map(([, found = ""]) => {
    const library = path.resolve(found);
    const isOwn = path.dirname(library) === own && !own.startsWith("/usr/");
    return [isOwn ? path.resolve(at, "../../lib", path.basename(library)) : library, library];
  });
}

async function layOut({ programs, copies, files = {}, links = {}, writable = [] }: Recipe, root: string) {
  const place = (at: string) => {
    mkdirSync(path.dirname(path.join(root, at)), { recursive: true });
    return path.join(root, at);
  };
  const sources = new Map(Object.entries({ ...programs, ...copies }));
  for (const [at, program] of Object.entries(programs)) {
    for (const [to, library] of await librariesOf(at, program)) sources.set(to, library);
  }
  for (const [at, source] of sources) cpSync(source, place(at), { recursive: true, dereference: true });
  for (const [at, text] of Object.entries(files)) {
    writeFileSync(place(at), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  for (const [at, target] of Object.entries(links)) symlinkSync(target, place(at));
  for (const dir of ["/tmp", ...writable]) {
    mkdirSync(place(dir));
    chmodSync(place(dir), 0o1777);
  }
}

async function build(recipe: Recipe, blobs: string): Promise<void> {
  const [root, archive] = [path.join(blobs, "root"), path.join(blobs, "layer.tar")];
  await layOut(recipe, root);
  await succeed("tar", "--owner=0", "--group=0", "--mode=a+rX", "-cf", archive, "-C", root, ".");
  const layer = writeBlob(blobs, readFileSync(archive));
  for (const scratch of [root, archive]) rmSync(scratch, { recursive: true });

  const config = {
    architecture: process.arch === "x64" ? "amd64" : process.arch,
    os: "linux",
    config: { ...recipe.config, Env: [PATH, ...(recipe.config.Env ?? [])] },
    rootfs: { type: "layers", diff_ids: [layer.digest] },
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: `${MEDIA}.manifest.v1+json`,
    config: { mediaType: `${MEDIA}.config.v1+json`, ...writeBlob(blobs, JSON.stringify(config)) },
    layers: [{ mediaType: `${MEDIA}.layer.v1.tar`, ...layer }],
  };
  writeFileSync(path.join(blobs, "digest"), writeBlob(blobs, JSON.stringify(manifest)).digest);
}

export async function assemble(recipe: Recipe): Promise<Image> {
  const blobs = cacheEntry("assembled", [JSON.stringify(recipe)]);
  // Two images may have one recipe, and the wait for the first is too short to mention.
  await installOnce(
    blobs,
    () => undefined,
    () => build(recipe, blobs),
  );
  return { blobs, digest: readFileSync(path.join(blobs, "digest"), "utf8") };
}
