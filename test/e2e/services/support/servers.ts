/** The real servers, and the small things that every test of one needs. */
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { removeOnExit } from "../../../../sandbox/system/watchdog";

export { installServer as install } from "../../../../sandbox/tools/servers";

export function scratchDirectory(): string {
  const directory = mkdtempSync(path.join(tmpdir(), "clawfleet-"));
  removeOnExit(directory);
  return directory;
}

const handedOut = new Set<number>();

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  if (handedOut.has(port)) return freePort();
  handedOut.add(port);
  return port;
}

/** Polls until `condition` holds. What it throws ends the wait. */
export async function until(what: string, condition: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + 120_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}`);
    await sleep(100);
  }
}

/** What breaks a shell line, an SQL or JSON string, a URL or a kubelet that takes it for more than text. */
export const AWKWARD = `a'b"c\\d $HOME $(id) $$ \`e\` & ; -- # /* %s :@/ \\' z\\`;
