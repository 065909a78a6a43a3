import { existsSync } from "node:fs";
import { connect, createServer } from "node:net";
import path from "node:path";
import { pipeline } from "node:stream";
import { which, type Image } from "./container";
import { freePort, scratchDirectory } from "./servers";

/**
 * Gives `run` a port that refuses connections, as a network policy does with a pod that it does not know yet. It leads
 * to `target` only once the container has paused before another attempt.
 */
export async function admittedLate<T>(target: number, image: Pick<Image, "add">, run: (port: number) => Promise<T>) {
  const [port, paused] = [await freePort(), path.join(scratchDirectory(), "paused")];
  image.add("sleep", `: >"${paused}"; exec "${which("sleep")}" 0.1`);
  const relay = createServer((socket) => pipeline(socket, connect(target, "127.0.0.1"), socket, () => undefined));
  const watch = setInterval(() => {
    if (!existsSync(paused)) return;
    clearInterval(watch);
    relay.listen(port, "127.0.0.1");
  }, 20);
  try {
    return await run(port);
  } finally {
    clearInterval(watch);
    relay.close();
  }
}
