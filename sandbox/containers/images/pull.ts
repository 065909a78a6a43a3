// Images from their registries, fetched by skopeo and kept in the cache.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { isLoopback } from "../../../config/values/loopback";
import type { Log } from "../../system/log";
import { capture } from "../../system/process";
import { cacheEntry, installOnce } from "../../tools/cache";
import { debianPackages, librariesIn } from "../../tools/debian";
import { runStep } from "../../tools/step";
import { sha256, writeBlob, type Image } from "./image";

export const isOnLoopback = (reference: string): boolean =>
  URL.canParse(`http://${reference}`) && isLoopback(new URL(`http://${reference}`));

export async function installSkopeo(log: Log): Promise<{ skopeo: string; env: NodeJS.ProcessEnv }> {
  const root = await debianPackages("skopeo", ["skopeo"], log);
  return { skopeo: path.join(root, "usr/bin/skopeo"), env: { ...process.env, ...librariesIn(root) } };
}

async function download(reference: string, dir: string, log: Log): Promise<void> {
  const { skopeo, env } = await installSkopeo(log);
  // As for Docker, a registry on loopback needs no certificate.
  const verify = `tls-verify=${String(!isOnLoopback(reference))}`;
  const source = `docker://${reference}`;

  // A download may take long, but a registry that is out of reach must not.
  const ask = ["--command-timeout=20s", "inspect", "--raw", `--${verify}`, source];
  const { code, stderr } = await capture(skopeo, ask, { env });
  if (code !== 0) throw new Error(stderr.replace(/^[^]*msg="|"\s*$/g, ""));

  // A digest may be that of the list of all platforms' images.
  const platforms = reference.includes("@") ? ["--all"] : [];
  const copy = ["--insecure-policy", "copy", ...platforms, `--src-${verify}`, source, `dir:${dir}`];
  await runStep(`Pulling ${reference}`, [skopeo, ...copy], log, { env });
  for (const name of readdirSync(dir).filter((file) => file.endsWith("manifest.json"))) {
    writeBlob(dir, readFileSync(path.join(dir, name)));
  }
}

/** Rejects, with the registry's answer, if it cannot be had. */
export async function pull(reference: string, log: Log): Promise<Image> {
  const blobs = cacheEntry("pulled", [reference]);
  await installOnce(blobs, log, (dir) => download(reference, dir, log));
  return { blobs, digest: `sha256:${sha256(readFileSync(path.join(blobs, "manifest.json")))}` };
}
