import { createServer } from "node:http";
import type { Namespace } from "./namespace";

/** Answers every request with its name and the address that the request came from. */
export const responder = (name: string) =>
  createServer(({ socket }, response) => response.end(`${name} ${socket.remoteAddress ?? ""}`));

/** A dropped packet shows only as silence. Between namespaces the kernel answers at once, however busy it is. */
export async function ask(from: Namespace, address: string, prefix: string[] = []): Promise<string | undefined> {
  const curl = ["curl", "--silent", "--connect-timeout", "1.5", "--max-time", "60", `http://${address}/`];
  const { code, stdout, stderr } = await from.enter([...prefix, ...curl]);
  const [refused, timedOut] = [7, 28];
  if (code !== 0 && code !== refused && code !== timedOut) throw new Error(`curl ended with ${code}: ${stderr}`);
  return code === 0 ? stdout : undefined;
}
