// Programs from the distribution's packages, unpacked into the cache so that nothing is installed or started.
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import path from "node:path";
import type { Log } from "../system/log";
import { cacheEntry, installOnce } from "./cache";
import { runStep } from "./step";

/** Older packages put files in /bin and /lib, which are links into /usr on every current system. */
const MERGED = ["bin", "sbin", "lib"];

const UNPACK = `set -o pipefail
for archive in "$1"/*.deb; do dpkg-deb --fsys-tarfile "$archive" | tar --keep-directory-symlink -xC "$2" || exit; done`;

/** Returns a directory with the files of these packages, and of those that they need and this machine lacks. */
export async function debianPackages(name: string, packages: readonly string[], log: Log): Promise<string> {
  const entry = cacheEntry(name, [readFileSync("/etc/os-release", "utf8"), ...packages]);
  await installOnce(entry, log, async (root) => {
    const scratch = path.join(root, "apt");
    const [lists, archives] = [path.join(scratch, "lists"), path.join(scratch, "archives")];
    for (const dir of [lists, archives]) mkdirSync(path.join(dir, "partial"), { recursive: true });
    for (const dir of MERGED) {
      mkdirSync(path.join(root, "usr", dir), { recursive: true });
      symlinkSync(`usr/${dir}`, path.join(root, dir));
    }
    const places = [`Dir::State::lists=${lists}`, `Dir::Cache=${scratch}`, `Dir::Cache::archives=${archives}`];
    const options = [...places, "Debug::NoLocking=1"].flatMap((option) => ["-o", option]);
    const download = ["install", "--download-only", "--reinstall", "--no-install-recommends", "--yes", ...packages];
    await runStep("Reading the distribution's package lists", ["apt-get", ...options, "update"], log);
    await runStep(`Downloading ${packages.join(", ")}`, ["apt-get", ...options, ...download], log);
    await runStep("Unpacking them", ["bash", "-c", UNPACK, "unpack", archives, root], log);
    rmSync(scratch, { recursive: true });
  });
  return entry;
}

/** What a program that was unpacked into `root` needs in order to find its libraries. */
export function librariesIn(root: string): NodeJS.ProcessEnv {
  const dirs = readdirSync(path.join(root, "usr/lib")).filter((name) => name.includes("-linux-"));
  return { LD_LIBRARY_PATH: dirs.map((name) => path.join(root, "usr/lib", name)).join(":") };
}
