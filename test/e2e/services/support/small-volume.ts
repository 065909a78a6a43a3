/** Volumes that a test can fill up. */
import { appendFileSync, existsSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { startProcess } from "../../../../sandbox/system/process";
import { which } from "./container";
import { scratchDirectory, until } from "./servers";

/** Mounts a file system at `directory`, but only in a mount namespace of its own. */
export async function mountSmallVolume(directory: string, mib: number) {
  const mount = `mount -t tmpfs -o size=${mib}m volume "$0" && : >"$0/mounted" && exec sleep 600`;
  const logFile = path.join(scratchDirectory(), "log");
  const holder = startProcess("unshare", ["--map-root-user", "--mount", "sh", "-c", mount, directory], { logFile });
  const pid = String(holder.pid);
  const seen = `/proc/${pid}/root${directory}`;
  await until("the volume was mounted", () => existsSync(path.join(seen, "mounted")));
  return {
    /** Where it is seen from outside that namespace. */
    path: seen,
    /** Runs the command that follows inside it. */
    enter: `"${which("nsenter")}" --target ${pid} --user --mount --preserve-credentials`,
    stop: () => holder.stop(),
  };
}

export function fillUp(file: string): void {
  const block = Buffer.alloc(2 ** 20);
  expect(() => {
    for (let mib = 0; mib < 500; mib++) appendFileSync(file, block);
  }).to.throw("ENOSPC");
}
