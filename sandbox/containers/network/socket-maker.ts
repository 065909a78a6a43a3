// Runs inside a network namespace, and hands sockets that belong to it to the sandbox. See index.ts.
import { connect, createServer, type Server, type Socket } from "node:net";

export interface SocketRequest {
  id: number;
  op: "listen" | "dial";
  host: string;
  port: number;
  /** The address to dial from. */
  from?: string;
}

export interface SocketReply {
  id: number;
  error?: string;
}

const DIAL_MS = 5000;

function reply(message: SocketReply, handle?: Server | Socket, sent?: () => void): void {
  process.send?.(message, handle, {}, sent);
}

process.on("message", ({ id, op, host, port, from }: SocketRequest) => {
  const fail = ({ message }: Error) => reply({ id, error: message });
  if (op === "listen") {
    const server = createServer().on("error", fail);
    server.listen(port, host, () => reply({ id }, server, () => server.close()));
    return;
  }
  // Paused, so that what a server says first is not read here.
  const socket = connect({ host, port, localAddress: from, timeout: DIAL_MS, noDelay: true }).pause();
  socket.on("error", fail).on("timeout", () => socket.destroy(new Error(`${host}:${port} does not answer`)));
  socket.on("connect", () => reply({ id }, socket.setTimeout(0)));
});
reply({ id: 0 });
