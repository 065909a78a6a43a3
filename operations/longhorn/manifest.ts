/** Fetches and checks Longhorn's manifest: the YAML file that installs it, which this repository does not contain. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { cacheDir } from "../../config/environment/cache";
import { commandLine } from "../../config/environment/invocation";
import type { Config } from "../../config/schema";
import { LONGHORN_RELEASES } from "../../config/schema/release";
import { ConfigError } from "../../config/values/problems";

const sha256 = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");
const pinned = (version: string): string | undefined => LONGHORN_RELEASES[version]?.sha256;
const cachePath = (version: string): string => path.join(cacheDir(), `longhorn-${version}.yaml`);

export const manifestUrl = (version: string): string =>
  `https://raw.githubusercontent.com/longhorn/longhorn/${version}/deploy/longhorn.yaml`;

/** @param checksum `release.longhornSha256`, for a release that we have none for */
export function cachedManifest(version: string, checksum = pinned(version)): string | undefined {
  const file = cachePath(version);
  return existsSync(file) && sha256(readFileSync(file)) === checksum ? file : undefined;
}

/** The path of the checked manifest, downloaded unless the cache has it. */
export async function fetchManifest(
  version: string,
  checksum = pinned(version),
  url = manifestUrl(version),
): Promise<string> {
  const file = cachePath(version);
  if (cachedManifest(version, checksum)) return file;
  let bytes: Uint8Array;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    bytes = new Uint8Array(await response.arrayBuffer());
    if (pinned(version) && sha256(bytes) !== checksum)
      throw new Error(`its SHA-256 is ${sha256(bytes)}, not the pinned one`);
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    const fix = `but ${url} could not be had (${reason}); name a copy in storage.manifest or LONGHORN_MANIFEST`;
    throw new ConfigError([{ key: "release.longhorn", value: version, fix }]);
  }
  if (sha256(bytes) !== checksum) {
    const fix = `but the manifest of Longhorn ${version} has ${sha256(bytes)}; if you changed release.longhorn, run \`${commandLine("pin", "STACK")}\``;
    throw new ConfigError([{ key: "release.longhornSha256", value: checksum, fix }]);
  }
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, bytes);
  renameSync(`${file}.${process.pid}`, file);
  return file;
}

/** For a component that is given no manifest: the copy that the environment names, or else the download. */
export async function defaultManifest(version: string): Promise<string> {
  const { LONGHORN_MANIFEST: manifest, LONGHORN_MANIFEST_SHA256: manifestSha256 } = process.env;
  const copy = manifest && localManifest({ storage: { manifest, manifestSha256 }, release: { longhorn: version } });
  return copy || fetchManifest(version);
}

interface ManifestSettings {
  storage: Pick<Config["storage"], "manifest" | "manifestSha256">;
  release: Pick<Config["release"], "longhorn" | "longhornSha256">;
}

/**
 * The user's own copy of the manifest, if config names one. It must have the released checksum, unless they pin
 * another.
 */
export function localManifest({ storage, release }: ManifestSettings): string | undefined {
  const { manifest } = storage;
  if (manifest === undefined) return undefined;
  const refusal = (fix: string) =>
    new ConfigError([{ key: "storage.manifest (or LONGHORN_MANIFEST)", value: manifest, fix }]);
  let actual: string;
  try {
    actual = sha256(readFileSync(manifest));
  } catch {
    throw refusal("which cannot be read; correct the path, or remove it to download the manifest");
  }
  if (actual === (storage.manifestSha256 ?? release.longhornSha256 ?? pinned(release.longhorn))) return manifest;
  throw refusal(
    `whose SHA-256 is ${actual}, not the one pinned for Longhorn ${release.longhorn}; use an exact copy, ` +
      "or accept this file with storage.manifestSha256 (or LONGHORN_MANIFEST_SHA256)",
  );
}
