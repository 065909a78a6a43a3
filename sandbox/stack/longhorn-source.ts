// Decides which Longhorn manifest the program gets, so that it never has to download one itself.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { cacheDir } from "../../config/environment/cache";
import { userPath } from "../../config/environment/invocation";
import { DEFAULT_LONGHORN, LONGHORN_RELEASES, longhornMinors } from "../../config/schema/release";
import { cachedManifest, fetchManifest } from "../../operations/longhorn/manifest";
import { writeStandInManifest } from "../cluster/longhorn/manifest";
import { messageOf, type Log } from "../system/log";
import { setting } from "../system/paths";
import type { StackFile } from "./file";
import { configText } from "./needs";

const RETRY_AFTER_MS = 24 * 3_600_000;

type Download = (version: string, checksum: string) => Promise<unknown>;

async function isAvailable(version: string, checksum: string, log: Log, download: Download): Promise<boolean> {
  if (cachedManifest(version, checksum)) return true;
  const failure = path.join(cacheDir(), `longhorn-${version}.unavailable`);
  const failedAt = statSync(failure, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (Date.now() - failedAt < RETRY_AFTER_MS) return false;
  try {
    log(`Downloading the manifest of Longhorn ${version} ...`);
    await download(version, checksum);
    return true;
  } catch (error) {
    mkdirSync(cacheDir(), { recursive: true });
    writeFileSync(failure, `${messageOf(error)}\n`);
    return false;
  }
}

/** The variables to add to the program's environment. A stand-in, if one is needed, is written to `dir`. */
export async function longhornEnvironment(
  stack: StackFile,
  dir: string,
  log: Log,
  download: Download = fetchManifest,
): Promise<Record<string, string>> {
  const chosen = setting("LONGHORN_MANIFEST");
  if (chosen) return { LONGHORN_MANIFEST: userPath(chosen) };
  if (configText(stack, "storage", "manifest")) return {};

  const version = (configText(stack, "release", "longhorn") ?? DEFAULT_LONGHORN).replace(/^v?/i, "v");
  const checksum = LONGHORN_RELEASES[version]?.sha256 ?? configText(stack, "release", "longhornSha256")?.toLowerCase();
  // The program refuses an unknown version, with a better message than a failed download would give.
  if (!checksum || !longhornMinors(version) || (await isAvailable(version, checksum, log, download))) return {};

  log(`The manifest of Longhorn ${version} could not be downloaded; using a stand-in. LONGHORN_MANIFEST names a copy.`);
  const file = writeStandInManifest(dir);
  return {
    LONGHORN_MANIFEST: file,
    LONGHORN_MANIFEST_SHA256: createHash("sha256").update(readFileSync(file)).digest("hex"),
  };
}
