import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** Joins two connections until either fails or both have ended. */
export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on("error", () => to.destroy()).on("close", () => to.destroySoon());
    from.pipe(to);
  }
}

/** A TCP listener that passes each connection on to a port on loopback, or closes it when there is none. */
export class Relay {
  private readonly server = createServer({ noDelay: true }, (client) => this.accept(client));
  private readonly clients = new Map<Socket, number>();

  constructor(private readonly route: () => number | undefined) {}

  /** Resolves to the port that it listens on. */
  async listen(host: string, port: number): Promise<number> {
    if (!host.startsWith("127.")) throw new Error(`${host} is not a loopback address`);
    await once(this.server.listen(port, host), "listening");
    return (this.server.address() as AddressInfo).port;
  }

  /** Cuts the connections whose route is gone. */
  review(): void {
    if (this.clients.size === 0) return;
    const current = this.route();
    for (const [client, port] of this.clients) if (port !== current) client.destroy();
  }

  close(): void {
    this.server.close();
    for (const client of this.clients.keys()) client.destroy();
  }

  private accept(client: Socket): void {
    const port = this.route();
    if (port === undefined) {
      client.destroy();
      return;
    }
    const upstream = connect({ host: "127.0.0.1", port, noDelay: true });
    this.clients.set(client, port);
    client.on("close", () => this.clients.delete(client));
    splice(client, upstream);
  }
}
