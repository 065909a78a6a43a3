import type { Server, Socket } from "node:net";
import { nodeCommand } from "../../system/paths";
import { spawnOwned, succeed } from "../../system/process";
import type { SocketReply, SocketRequest } from "./socket-maker";

/**
 * A network namespace with no route out. A socket keeps the namespace that it was made in, so a small process
 * inside (socket-maker.ts) makes sockets and passes them here. The sandbox thus listens and dials in the namespace
 * without any link to it.
 */
export class Network {
  private readonly socketMaker;
  private readonly waiting = new Map<number, (reply: SocketReply, handle: unknown) => void>();
  private readonly servers = new Set<Server>();
  private readonly sockets = new Set<Socket>();
  private requests = 0;

  private constructor() {
    const command = ["--net", ...nodeCommand(require.resolve("./socket-maker"))];
    const stdio = ["ignore", "ignore", "inherit", "ipc"] as const;
    this.socketMaker = spawnOwned("unshare", command, { detached: true, stdio: [...stdio] }, () => undefined);
    this.socketMaker.child.on("message", (reply: SocketReply, handle) => this.waiting.get(reply.id)?.(reply, handle));
    void this.socketMaker.exited.then(() => {
      for (const [id, settle] of this.waiting) settle({ id, error: "the network namespace has ended" }, undefined);
    });
  }

  static async create(): Promise<Network> {
    const network = new Network();
    await network.answer(0);
    await network.ip("link set lo up");
    return network;
  }

  /** A process that lives in it. */
  get pid(): number {
    return this.socketMaker.pid ?? NaN;
  }

  /** Runs `ip` in it, once for each line of arguments. */
  async ip(...lines: string[]): Promise<void> {
    for (const line of lines) await succeed("nsenter", `--net=/proc/${this.pid}/ns/net`, "ip", ...line.split(" "));
  }

  async listen(host: string, port: number, accept: (socket: Socket) => void): Promise<Server> {
    const server = await this.ask<Server>({ op: "listen", host, port });
    this.servers.add(server.on("close", () => this.servers.delete(server)));
    return server.on("connection", (socket) => accept(this.track(socket)));
  }

  async dial(host: string, port: number, from?: string): Promise<Socket> {
    return this.track(await this.ask<Socket>({ op: "dial", host, port, from }));
  }

  /** An open socket would keep the namespace alive. */
  async close(): Promise<void> {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
    await this.socketMaker.stop();
  }

  private track(socket: Socket): Socket {
    this.sockets.add(socket.setNoDelay());
    return socket.on("error", () => socket.destroy()).on("close", () => this.sockets.delete(socket));
  }

  private ask<Handle>(request: Omit<SocketRequest, "id">): Promise<Handle> {
    const id = ++this.requests;
    const answer = this.answer<Handle>(id);
    this.socketMaker.child.send({ id, ...request }, (error) => {
      if (error) this.waiting.get(id)?.({ id, error: error.message }, undefined);
    });
    return answer;
  }

  private answer<Handle>(id: number): Promise<Handle> {
    return new Promise((resolve, reject) => {
      this.waiting.set(id, ({ error }, handle) => {
        this.waiting.delete(id);
        if (error === undefined) resolve(handle as Handle);
        else reject(new Error(error));
      });
    });
  }
}
