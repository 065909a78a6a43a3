/** Connects to the edge as the load balancer does. Clients' addresses are only data in its PROXY header. */
import { once } from "node:events";
import { connect, isIPv4, type Socket } from "node:net";
import { proxyHeader } from "../../../../sandbox/cluster/proxy-protocol";

/** Linux answers for all of 127.0.0.0/8, so senders on one machine can differ. */
export const BALANCER = "127.0.0.2";
export const STRANGER = "127.0.0.3";

export interface Caller {
  /** The address in the PROXY header. Without one, no header is sent. */
  client?: string;
  /** @default 2 */
  version?: 1 | 2;
  /** @default the balancer */
  sender?: string;
}

function header(client: string, version: 1 | 2): Buffer {
  const isV4 = isIPv4(client);
  const target = isV4 ? "192.0.2.1" : "2001:db8::1";
  if (version === 1) return Buffer.from(`PROXY ${isV4 ? "TCP4" : "TCP6"} ${client} ${target} 40000 443\r\n`);
  return proxyHeader({ address: client, port: 40000 }, { address: target, port: 443 });
}

export async function dial(port: number, { client, version = 2, sender = BALANCER }: Caller): Promise<Socket> {
  const socket = connect({ host: "127.0.0.1", port, localAddress: sender });
  await once(socket, "connect");
  if (client) await new Promise((sent) => socket.write(header(client, version), sent));
  return socket;
}
