import { createHash } from "node:crypto";
import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { cacheDir } from "../../config/environment/cache";
import { messageOf, SandboxError, type Log } from "../system/log";
import { spawnOwned } from "../system/process";

/** The directory for a tool. A change to anything in `recipe` gives a new one. */
export function cacheEntry(name: string, recipe: readonly string[]): string {
  const hash = createHash("sha256")
    .update(JSON.stringify([process.arch, ...recipe]))
    .digest("hex");
  return path.join(cacheDir(), "tools", `${name}-${hash.slice(0, 12)}`);
}

const completeMarker = (entry: string) => path.join(entry, ".complete");

export const isInstalled = (entry: string): boolean => existsSync(completeMarker(entry));

/**
 * Fills `entry` unless that has been done. `install` gets a path that does not exist yet, and works in place
 * because a conda environment cannot be moved; a marker written last tells a finished entry from a broken one.
 */
export async function installOnce(entry: string, log: Log, install: (dir: string) => Promise<void>): Promise<void> {
  if (isInstalled(entry)) return;
  const lock = openLock(entry);
  try {
    if (!(await flock(lock, "-n"))) {
      log(`Waiting for another sandbox to finish installing ${path.basename(entry)}`);
      if (!(await flock(lock)))
        throw new SandboxError(`Cannot lock ${entry}.lock. Set CLAWFLEET_CACHE to a local disk.`);
    }
    if (isInstalled(entry)) return;
    rmSync(entry, { recursive: true, force: true });
    await install(entry);
    writeFileSync(completeMarker(entry), "");
  } finally {
    closeSync(lock);
  }
}

function openLock(entry: string): number {
  try {
    mkdirSync(path.dirname(entry), { recursive: true });
    return openSync(`${entry}.lock`, "a");
  } catch (error) {
    throw new SandboxError(`Cannot write to the tool cache (${messageOf(error)}). Set CLAWFLEET_CACHE to move it.`);
  }
}

/** The lock stays with our descriptor after flock(1) exits, and the kernel drops it however we die. */
async function flock(fd: number, ...flags: string[]): Promise<boolean> {
  const { exited } = spawnOwned("flock", [...flags, "0"], { stdio: [fd, "ignore", "ignore"] }, () => undefined);
  return (await exited) === 0;
}
