import type * as api from "../../../hetzner/core/types";
import type { Settings } from "./config";

export type Sleep = (milliseconds: number) => Promise<unknown>;
type Query = Record<string, string>;

export class HcloudError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status?: number,
  ) {
    super(`${message} (${code})`);
  }
}

export const hasCode = (error: unknown, ...codes: string[]) =>
  error instanceof HcloudError && codes.includes(error.code);

/** Resolves to undefined if the work fails with one of these codes. */
export async function ignoring<T>(work: Promise<T>, ...codes: string[]): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}

/** Objects by the key under which a reply holds one; a list's key, and the path, add an `s`. */
export interface Objects {
  server: api.Server;
  network: api.Network;
  firewall: api.Firewall;
  placement_group: api.PlacementGroup;
  ssh_key: api.SshKey;
  volume: api.Volume;
  load_balancer: api.LoadBalancer;
  certificate: api.Certificate;
  rrset: api.Rrset;
  server_type: api.ServerType;
  image: api.Image;
}
type Noun = keyof Objects;

/** Which of the keys are there depends on the request. */
export type Reply = Objects & { [N in Noun as `${N}s`]: Objects[N][] } & {
  action?: api.Action | null;
  actions?: api.Action[];
  next_actions?: api.Action[];
  error?: { code: string; message: string };
};

const RETRIES = 5;

/** Sends what the official provider's API client sends, and retries and polls as it does. */
export class Client {
  constructor(
    private readonly settings: Settings,
    private readonly sleep: Sleep,
  ) {}

  async send(method: string, path: string, body?: object): Promise<Reply> {
    for (let retry = 0; ; retry++) {
      try {
        return await this.sendOnce(method, path, body);
      } catch (error) {
        const gateway = error instanceof HcloudError && (error.status === 502 || error.status === 504);
        if (retry === RETRIES || !(gateway || hasCode(error, "conflict", "rate_limit_exceeded", "timeout")))
          throw error;
        await this.sleep(1000 + Math.random() * 1000 * (2 ** retry - 1));
      }
    }
  }

  private async sendOnce(method: string, path: string, body?: object): Promise<Reply> {
    const response = await fetch(this.settings.endpoint + path, {
      method,
      redirect: "error",
      headers: { Authorization: `Bearer ${this.settings.token}`, ...(body && { "Content-Type": "application/json" }) },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
    const reply = JSON.parse(isJson ? text : "{}") as Reply;
    if (response.ok) return reply;
    const { code, message } = reply.error ?? { code: "unknown_error", message: `status ${response.status}` };
    throw new HcloudError(code, message, response.status);
  }

  /** Waits for the reply's actions, and only then for its next ones. */
  async settle(reply: Reply): Promise<Reply> {
    await this.waitFor(reply.action ? [reply.action] : (reply.actions ?? []));
    await this.waitFor(reply.next_actions ?? []);
    return reply;
  }

  private async waitFor(actions: api.Action[]): Promise<void> {
    for (let poll = 0; ; poll++) {
      const failure = actions.find(({ error }) => error)?.error;
      if (failure) throw new HcloudError(failure.code, failure.message);
      const ids = actions.filter(({ status }) => status === "running").map(({ id }) => `id=${id}`);
      if (ids.length === 0) return;
      await this.sleep(this.settings.pollDelay(poll));
      actions = (await this.send("GET", `/actions?${ids.join("&")}&page=1&sort=status&sort=id`)).actions ?? [];
      if (actions.length !== ids.length) throw new Error(`actions not found: ${ids.join(", ")}`);
    }
  }

  /** Starts an action on the object at `path` and waits for it; with `retryOn`, the start is retried. */
  async act(path: string, action: string, body?: object, retryOn?: string[]): Promise<void> {
    const start = () => this.send("POST", `${path}/actions/${action}`, body);
    await this.settle(await (retryOn ? this.retry(retryOn, start) : start()));
  }

  /** The provider's own retries, on top of the client's. It sleeps after the last try too. */
  async retry<T>(codes: string[], work: () => Promise<T>, tries = RETRIES): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (!hasCode(error, ...codes)) throw error;
        await this.sleep(Math.min(1000 * 2 ** (attempt - 1), 60_000));
        if (attempt === tries) throw error;
      }
    }
  }

  async get<N extends Noun>(noun: N, id: string | number): Promise<Objects[N]> {
    const reply: Objects = await this.send("GET", `/${noun}s/${id}`);
    return reply[noun];
  }

  find<N extends Noun>(noun: N, id: string | number): Promise<Objects[N] | undefined> {
    return ignoring(this.get(noun, id), "not_found");
  }

  async findByIdOrName<N extends Noun>(noun: N, key: string, query: Query = {}): Promise<Objects[N] | undefined> {
    const byId = /^\d+$/.test(key) ? await this.find(noun, key) : undefined;
    return byId ?? this.findByName(noun, { ...query, name: key });
  }

  private async findByName<N extends Noun>(noun: N, query: Query): Promise<Objects[N] | undefined> {
    const search = new URLSearchParams(query);
    search.sort();
    const reply = await this.send("GET", `/${noun}s?${search.toString()}`);
    return (reply[`${noun}s`] as Objects[N][])[0];
  }
}
