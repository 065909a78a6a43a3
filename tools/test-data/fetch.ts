import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describeError } from "../../operations/base/wait";
import type { PublicFile } from "./files";

const TIMEOUT_MS = 60_000;

const sha256Of = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

async function fetchFile({ name, url, sha256, lastBytes }: PublicFile, dir: string): Promise<string> {
  const file = path.join(dir, name);
  if (existsSync(file) && sha256Of(readFileSync(file)) === sha256) return "is there already";
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer()).subarray(lastBytes ? -lastBytes : 0);
  if (sha256Of(bytes) !== sha256) throw new Error(`its SHA-256 is ${sha256Of(bytes)}, and not ${sha256}`);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, bytes);
  renameSync(`${file}.${process.pid}`, file);
  return "is fetched";
}

/** Writes only what has its checksum, goes on after a failure, and says whether all files are there. */
export async function fetchAll(files: PublicFile[], dir: string, say: (line: string) => void): Promise<boolean> {
  let complete = true;
  for (const file of files) {
    const outcome = await fetchFile(file, dir).catch((error: unknown) => {
      complete = false;
      // All that `fetch` itself says is "fetch failed".
      return `could not be had from ${file.url}: ${describeError((error as Error).cause ?? error)}`;
    });
    say(`${file.name} ${outcome}`);
  }
  return complete;
}
