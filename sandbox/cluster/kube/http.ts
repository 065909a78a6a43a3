import type { IncomingMessage } from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Kind } from "./kinds";

export interface Credentials {
  port: number;
  ca: string;
  cert: string;
  key: string;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function pathOf({ apiVersion, plural }: Kind, { namespace, name }: { namespace?: string; name?: string } = {}) {
  const root = apiVersion === "v1" ? "/api" : "/apis";
  return [root, apiVersion, namespace && `namespaces/${namespace}`, plural, name].filter(Boolean).join("/");
}

/**
 * JSON over HTTPS to an API server on loopback. The official client shakes hands anew for every request and takes a
 * second to load, which is too much for a process that simulates a hundred kubelets.
 */
export class ApiConnection {
  private readonly requests: https.Agent;
  private readonly watches: https.Agent;
  private closed = false;

  constructor(private readonly credentials: Credentials) {
    const { ca, cert, key } = credentials;
    this.requests = new https.Agent({ ca, cert, key, keepAlive: true, maxSockets: 8 });
    this.watches = new https.Agent({ ca, cert, key });
  }

  /** @param user whose rights count, in place of those of the connection */
  async request(method: string, path: string, body?: object, user?: string): Promise<unknown> {
    const response = await this.send(this.requests, method, path, body, user);
    const reply = await text(response);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(reply) : reply;
  }

  /** Hands over each event of a watch, until either side ends it. */
  async watch(path: string, onEvent: (event: unknown) => void): Promise<void> {
    const response = await this.send(this.watches, "GET", path);
    for await (const line of createInterface({ input: response })) onEvent(JSON.parse(line));
  }

  close(): void {
    this.closed = true;
    this.requests.destroy();
    this.watches.destroy();
  }

  private async send(
    agent: https.Agent,
    method: string,
    path: string,
    body?: object,
    user?: string,
  ): Promise<IncomingMessage> {
    if (this.closed) throw new ApiError(503, "the connection is closed");
    const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
    const payload = body ? JSON.stringify(body) : "";
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = https.request({ host: "127.0.0.1", port: this.credentials.port, agent, method, path, headers });
      request.setHeader("content-length", Buffer.byteLength(payload));
      if (user) request.setHeader("impersonate-user", user);
      request.on("response", resolve).on("error", (error) => reject(new ApiError(503, error.message)));
      request.end(payload);
    });
    const status = response.statusCode ?? 500;
    if (status >= 400) throw new ApiError(status, `${method} ${path}: ${await text(response)}`);
    return response;
  }
}
