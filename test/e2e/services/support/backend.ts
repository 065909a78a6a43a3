/** Stands behind the edge in place of the app's nginx, and tells what reached it. */
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import type { KeyPair } from "../../../../sandbox/cluster/model/pki";

export interface Received {
  url: string;
  headers: http.IncomingHttpHeaders;
  /** Of its body, so far. */
  bytes: number;
}

export interface Backend {
  url: string;
  received: Received[];
  close(): void;
}

/** Headers with which an app may answer, and which must reach the browser as they are. */
export const OWN_HEADERS = { "referrer-policy": "no-referrer", "x-frame-options": "SAMEORIGIN" };

/** Answers with what it received, and echoes WebSocket messages. Speaks plain HTTP without a certificate. */
export async function startBackend(certificate?: KeyPair): Promise<Backend> {
  const received: Received[] = [];
  const server = certificate ? https.createServer(certificate) : http.createServer();
  server.on("request", (request: http.IncomingMessage, response: http.ServerResponse) => {
    const one = { url: request.url ?? "", headers: request.headers, bytes: 0 };
    received.push(one);
    request.on("data", (chunk: Buffer) => (one.bytes += chunk.length));
    request.on("end", () => response.writeHead(200, OWN_HEADERS).end(JSON.stringify(one)));
  });
  new WebSocketServer({ server }).on("connection", (socket) => socket.on("message", (data) => socket.send(data)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${certificate ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received,
    close: () => server.close().closeAllConnections(),
  };
}
