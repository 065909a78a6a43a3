// Makes sure that nothing this process started outlives it.
//
// Process groups are not enough, because Pulumi moves each plugin into its own. So every child gets a
// variable with a random name, which its descendants inherit and by which /proc finds them.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import type { Writable } from "node:stream";

const MARK = `CLAWFLEET_OWNER_${randomBytes(8).toString("hex")}`;

// Covers the deaths that run no handler: its stdin closes with us, even on SIGKILL. Until then it is told
// of directories to remove, one a line.
const WATCHDOG = `
mark=$1; shift
while IFS= read -r dir; do set -- "$@" "$dir"; done
for pass in 1 2 3; do
  kill -KILL $(grep -lsz "^$mark=" /proc/[0-9]*/environ | cut -d/ -f3)
done
rm -rf -- "$@"
`;

const directories = new Set<string>();
let watchdog: Writable | undefined;
let families = 0;

function watch(): Writable {
  if (watchdog) return watchdog;
  const child = spawn("/bin/sh", ["-c", WATCHDOG, "clawfleet-watchdog", MARK], {
    detached: true,
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` },
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.unref();
  watchdog = child.stdin.on("error", () => undefined);
  process.on("exit", () => {
    killMarked(`${MARK}=`);
    for (const dir of directories) removeDirectory(dir);
    child.kill("SIGKILL");
  });
  return watchdog;
}

function marked(entry: string): number[] {
  return readdirSync("/proc")
    .filter((pid) => {
      try {
        return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/environ`, "latin1").includes(entry);
      } catch {
        return false; // Gone, or another user's.
      }
    })
    .map(Number);
}

/** Signals a process, or a group if `pid` is negative, that may have ended already. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

function killMarked(entry: string): void {
  // Repeats, because a process may fork between the scan and the signal.
  for (let pass = 0; pass < 100; pass++) {
    const pids = marked(entry);
    if (pids.length === 0) return;
    for (const pid of pids) signalProcess(pid, "SIGKILL");
  }
}

/** A process and all its descendants. */
export interface Family {
  /** To be added to the environment of the first process. */
  env: Record<string, string>;
  kill(): void;
}

export function newFamily(): Family {
  watch();
  const id = String(++families);
  return { env: { [MARK]: id }, kill: () => killMarked(`${MARK}=${id}\0`) };
}

function removeDirectory(dir: string): void {
  rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  directories.delete(dir);
}

/** Removes `dir` when this process ends, however it ends. The result removes it earlier. */
export function removeOnExit(dir: string): () => void {
  directories.add(dir);
  if (!dir.includes("\n")) watch().write(`${dir}\n`);
  return () => removeDirectory(dir);
}
