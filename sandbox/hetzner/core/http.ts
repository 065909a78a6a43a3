import { createServer, type IncomingMessage, type Server } from "node:http";
import { text } from "node:stream/consumers";
import type { Cloud } from "./cloud";
import type { LoggedRequest } from "./controls";
import { ApiError, notFound } from "./errors";
import type { FaultList } from "./faults";
import { Reply, type Routes } from "./routes";

export interface Api {
  cloud: Cloud;
  routes: Routes;
  faults: FaultList;
  requests: LoggedRequest[];
  token: string;
  readOnlyToken: string;
  rateLimit: number;
}

/** A bucket that holds an hour's requests and refills evenly. */
class RateLimit {
  private left: number;
  private at = Date.now();

  constructor(private readonly limit: number) {
    this.left = limit;
  }

  take(): void {
    const now = Date.now();
    this.left = Math.min(this.limit, this.left + ((now - this.at) * this.limit) / 3_600_000);
    this.at = now;
    if (this.left < 1) throw new ApiError("rate_limit_exceeded", `limit of ${this.limit} requests an hour reached`);
    this.left--;
  }

  headers(): Record<string, number> {
    return {
      "RateLimit-Limit": this.limit,
      "RateLimit-Remaining": Math.floor(this.left),
      "RateLimit-Reset": Math.ceil(this.at / 1000 + (1 - this.left / this.limit) * 3600),
    };
  }
}

function parseBody(body: string): unknown {
  try {
    return body === "" ? {} : JSON.parse(body);
  } catch {
    throw new ApiError("json_error", "the body is not JSON");
  }
}

export function createApiServer(api: Api): Server {
  const { cloud } = api;
  const rateLimit = new RateLimit(api.rateLimit);
  const routes = Object.entries(api.routes).map(([key, handler]) => ({
    pattern: new RegExp(`^${key.replace(" ", " /v1").replaceAll("*", "([^/]+)")}$`),
    handler,
  }));

  function answer({ method = "GET", url = "", headers }: IncomingMessage, body: string): Reply | undefined {
    const token = /^Bearer (.+)$/.exec(headers.authorization ?? "")?.[1];
    if (token !== api.token && token !== api.readOnlyToken)
      throw new ApiError("unauthorized", "unable to authenticate");
    if (token !== api.token && method !== "GET") throw new ApiError("token_readonly", "the token is read-only");
    rateLimit.take();

    const { pathname, searchParams: query } = new URL(url, "http://127.0.0.1");
    const fault = api.faults.take(method, pathname.replace(/^\/v1/, ""));
    const injected = fault && new ApiError(fault.code, "injected fault", null, fault.status);
    if (injected && !fault.inReply) throw injected;

    for (const { pattern, handler } of routes) {
      const params = pattern.exec(`${method} ${pathname}`)?.slice(1).map(decodeURIComponent);
      if (!params) continue;
      cloud.actions.failWith = undefined;
      const result = handler({ params, query, body: parseBody(body) });
      if (method !== "GET") cloud.changed();
      if (injected) throw injected;
      return result === undefined || result instanceof Reply
        ? result
        : new Reply(method === "POST" ? 201 : 200, result);
    }
    return notFound(`${method} ${pathname}`);
  }

  function answerOrRefuse(request: IncomingMessage, body: string): Reply | undefined {
    try {
      return answer(request, body);
    } catch (error) {
      const { status, code, message, details } =
        error instanceof ApiError ? error : new ApiError("server_error", `the simulator failed: ${String(error)}`);
      return new Reply(status, { error: { code, message, details } });
    }
  }

  const server = createServer((request, response) => {
    text(request).then(
      (body) => {
        const reply = answerOrRefuse(request, body);
        const status = reply?.status ?? 204;
        api.requests.push({ method: request.method ?? "", path: (request.url ?? "").replace(/^\/v1/, ""), status });
        response.writeHead(status, { ...rateLimit.headers(), ...(reply && { "Content-Type": "application/json" }) });
        response.end(reply && JSON.stringify(reply.body));
      },
      () => response.destroy(),
    );
  });
  // Closing idle connections would race with a client's next request on a busy machine.
  server.keepAliveTimeout = 0;
  return server;
}
