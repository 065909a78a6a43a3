/** The few Hetzner calls that the provider does not offer: prices, and what exists before any resource does. */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { HetznerAccess } from "../../config/environment/hetzner";

const PASSING = ["rate_limit_exceeded", "conflict", "locked", "unreachable"];
const TRIES = 6;

const failure = z.object({ error: z.object({ code: z.string(), message: z.string() }) });
const paged = z.looseObject({
  meta: z.object({ pagination: z.object({ next_page: z.number().nullable() }) }).optional(),
});
const withAction = z.object({
  action: z.object({ id: z.number(), status: z.string(), error: z.object({ message: z.string() }).nullable() }),
});

export class HetznerError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export class HetznerApi {
  /** The time of the latest reply by Hetzner's clock, in seconds since 1970. */
  now = Math.floor(Date.now() / 1000);

  constructor(private readonly access: HetznerAccess) {}

  private async send(method: string, path: string, body?: unknown): Promise<unknown> {
    const { endpoint, token } = this.access;
    const fail = (code: string, reason: string) =>
      new HetznerError(code, `Hetzner's API at ${endpoint} failed on ${method} ${path}: ${reason}`);
    const response = await fetch(`${endpoint.replace(/\/$/, "")}${path}`, {
      method,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(30_000),
    }).catch(() => {
      throw fail("unreachable", "no answer; check your connection");
    });
    this.now = Date.parse(response.headers.get("date") ?? "") / 1000 || this.now;
    const reply: unknown = await response.json().catch(() => undefined);
    if (response.ok) return reply;
    const { code, message } = failure.safeParse(reply).data?.error ?? { code: "", message: response.statusText };
    throw fail(response.status >= 500 ? "unreachable" : code, `${message} (HTTP ${response.status})`);
  }

  async call(method: string, path: string, body?: unknown): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.send(method, path, body);
      } catch (error) {
        if (attempt === TRIES || !(error instanceof HetznerError && PASSING.includes(error.code))) throw error;
        await sleep(250 * 2 ** attempt);
      }
    }
  }

  /** The reply to a GET, or undefined if there is no such object. */
  find(path: string): Promise<unknown> {
    return this.call("GET", path).catch((error: unknown) => {
      if (error instanceof HetznerError && error.code === "not_found") return undefined;
      throw error;
    });
  }

  async list<T>(collection: string, item: z.ZodType<T>, labelSelector?: string): Promise<T[]> {
    const items: T[] = [];
    const query = new URLSearchParams({ per_page: "50", ...(labelSelector && { label_selector: labelSelector }) });
    for (let page: number | null | undefined = 1; page;) {
      const reply = paged.parse(await this.call("GET", `/${collection}?${query.toString()}&page=${page}`));
      items.push(...z.array(item).parse(reply[collection]));
      page = reply.meta?.pagination.next_page;
    }
    return items;
  }

  /** Starts an action and waits for its end. */
  async act(path: string, body?: unknown): Promise<void> {
    let { action } = withAction.parse(await this.call("POST", path, body));
    for (let poll = 1; action.status === "running" && poll <= 100; poll++) {
      await sleep(Math.min(250 * poll, 5000));
      ({ action } = withAction.parse(await this.call("GET", `/actions/${action.id}`)));
    }
    if (action.status === "success") return;
    throw new HetznerError("action", `POST ${path} did not succeed: ${action.error?.message ?? "it is still running"}`);
  }
}
