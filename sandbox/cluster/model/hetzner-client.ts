/** A simulated program's calls to the simulated Hetzner API, over HTTP and with the token that its pod was given. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Server, Volume } from "../../hetzner";

/** What such a program reports, and tries again later. */
export class ClientError extends Error {}

interface Reply {
  error?: { code: string; message: string };
  action?: { id: number; status: string; error: { message: string } | null };
  meta?: { pagination: { next_page: number | null } };
  server?: Server;
  volume?: Volume;
  volumes?: Volume[];
}

export class HetznerClient {
  constructor(
    private readonly endpoint: string,
    private readonly token: string,
    /** The pause before a look at an action, by the number of earlier ones. */
    private readonly pauseMs: (polls: number) => number = () => 200,
  ) {}

  /** Also waits for the action that the request starts. */
  async call(method: string, path: string, body?: object): Promise<Reply> {
    const reply = await this.send(method, path, body);
    let { action } = reply;
    for (let polls = 0; action?.status === "running"; polls++) {
      await sleep(this.pauseMs(polls));
      ({ action } = await this.send("GET", `/actions/${action.id}`));
    }
    if (action?.error) throw new ClientError(action.error.message);
    return reply;
  }

  async named(name: string): Promise<Volume | undefined> {
    return (await this.call("GET", `/volumes?name=${name}`)).volumes?.[0];
  }

  async list<T>(collection: string, page = 1): Promise<T[]> {
    const reply = await this.send("GET", `/${collection}?per_page=50&page=${page}`);
    const next = reply.meta?.pagination.next_page;
    return [...(Reflect.get(reply, collection) as T[]), ...(next ? await this.list<T>(collection, next) : [])];
  }

  async send(method: string, path: string, body?: object): Promise<Reply> {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
    const reply = await fetch(this.endpoint + path, { method, headers, body: JSON.stringify(body) })
      .then(async (response) => JSON.parse((await response.text()) || "{}") as Reply)
      .catch((cause: unknown) => {
        throw new ClientError("Hetzner's API did not answer", { cause });
      });
    if (reply.error) throw new ClientError(`${reply.error.message} (${reply.error.code})`);
    return reply;
  }
}
