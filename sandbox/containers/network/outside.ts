// The network namespace that stands for the internet and Hetzner's network. No route leads out of it.
import { connect, type Socket } from "node:net";
import { splice } from "../../cluster/relay";
import { Network } from ".";
import { ADDRESSES, BUCKET_URL } from "./addresses";

export class Outside {
  private links = 0;
  private readonly senders = new Map<string, Promise<void>>();

  private constructor(readonly network: Network) {}

  static async create(s3Endpoint: string): Promise<Outside> {
    const network = await Network.create();
    await network.ip("link add lan type bridge", "link set lan up");
    await network.ip(...Object.values(ADDRESSES).map((address) => `address add ${address} dev lan`));
    const s3 = { host: "127.0.0.1", port: Number(new URL(s3Endpoint).port) };
    await network.listen(ADDRESSES.internet, Number(BUCKET_URL.port), (socket) => splice(socket, connect(s3)));
    await network.listen(ADDRESSES.metadata, 80, (socket) =>
      socket.once("data", () => socket.end("HTTP/1.0 200 OK\r\n\r\nA stand-in for the metadata service.\n")),
    );
    return new Outside(network);
  }

  /** Gives a node its private card, and a default route that ends here. */
  async attach(node: Network, address: string, subnet: string): Promise<void> {
    const link = `node${++this.links}`;
    await this.network.ip(
      `link add ${link} type veth peer name enp7s0 netns ${node.pid}`,
      `link set ${link} master lan up`,
      `route replace ${subnet} dev lan`,
      `neighbour flush to ${address}`,
    );
    await node.ip(
      `address add ${address} dev enp7s0`,
      "link set enp7s0 up",
      `route add ${subnet} dev enp7s0`,
      `route add default via ${ADDRESSES.router} dev enp7s0 onlink`,
    );
  }

  /** Dials as the load balancer with the private address `from` would. */
  async dial(from: string, host: string, port: number): Promise<Socket> {
    const assigned = this.senders.get(from) ?? this.network.ip(`address add ${from} dev lan`);
    this.senders.set(from, assigned);
    await assigned;
    return this.network.dial(host, port, from);
  }
}
