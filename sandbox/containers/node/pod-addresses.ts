// Gives a real node's simulated pods their addresses, so that policies and Services can be tried against them.
import type { Server } from "node:net";
import type { PodObject } from "../../cluster/kube/kinds";
import { nthAddress } from "../../cluster/model/addresses";
import { FIRST_SIMULATED_ADDRESS } from "../../cluster/model/real-nodes";
import { Network } from "../network";

/** One network namespace on the pods' bridge, which answers for the upper half of the node's pod range. */
export class PodAddresses {
  private readonly listeners = new Map<string, Server>();

  private constructor(readonly network: Network) {}

  static async create(node: Network, podRange: string): Promise<PodAddresses> {
    const network = await Network.create();
    const [bridge, first] = [nthAddress(podRange, 1), nthAddress(podRange, FIRST_SIMULATED_ADDRESS)];
    await node.ip(
      // A bridge would otherwise change its hardware address as pods come and go.
      "link add cni0 address 02:00:00:00:00:01 type bridge",
      `address add ${bridge}/24 dev cni0`,
      "link set cni0 up",
      `link add simulated type veth peer name eth0 netns ${network.pid}`,
      "link set simulated master cni0 up",
    );
    await network.ip(
      `address add ${first}/24 dev eth0`,
      "link set eth0 up",
      `route add local ${first}/25 dev lo`,
      `route add default via ${bridge}`,
    );
    return new PodAddresses(network);
  }

  /** Accepts connections on the ports that these pods declare, and on no others. */
  async show(pods: PodObject[]): Promise<void> {
    const wanted = pods.flatMap(({ spec, status }) =>
      (spec?.containers ?? []).flatMap(({ ports = [] }) =>
        ports.map(({ containerPort }) => `${status?.podIP ?? ""}:${containerPort}`),
      ),
    );
    for (const [place, server] of this.listeners) {
      if (!wanted.includes(place) && this.listeners.delete(place)) server.close();
    }
    for (const place of wanted) {
      if (this.listeners.has(place)) continue;
      const [host = "", port] = place.split(":");
      this.listeners.set(place, await this.network.listen(host, Number(port), (socket) => socket.end()));
    }
  }
}
