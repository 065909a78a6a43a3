/** The driver's calls to the simulated Hetzner API, over HTTP and with the token that its pod was given. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Volume } from "../../hetzner";

/** What the driver reports in an event, and tries again later. */
export class DriverError extends Error {}

interface Reply {
  error?: { code: string; message: string };
  action?: { id: number; status: string; error: { message: string } | null };
  volume?: Volume;
  volumes?: Volume[];
}

export class VolumeApi {
  constructor(
    private readonly endpoint: string,
    private readonly token: string,
  ) {}

  /** Also waits for the action that the request starts. */
  async call(method: string, path: string, body?: object): Promise<Reply> {
    const reply = await this.send(method, path, body);
    let { action } = reply;
    while (action?.status === "running") {
      await sleep(200);
      ({ action } = await this.send("GET", `/actions/${action.id}`));
    }
    if (action?.error) throw new DriverError(action.error.message);
    return reply;
  }

  async named(name: string): Promise<Volume | undefined> {
    return (await this.call("GET", `/volumes?name=${name}`)).volumes?.[0];
  }

  private async send(method: string, path: string, body?: object): Promise<Reply> {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
    const reply = await fetch(this.endpoint + path, { method, headers, body: JSON.stringify(body) })
      .then(async (response) => JSON.parse((await response.text()) || "{}") as Reply)
      .catch((cause: unknown) => {
        throw new DriverError("Hetzner's API did not answer", { cause });
      });
    if (reply.error) throw new DriverError(`${reply.error.message} (${reply.error.code})`);
    return reply;
  }
}
