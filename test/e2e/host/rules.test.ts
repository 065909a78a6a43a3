import { expect } from "chai";
import { addressAt } from "../../../plan/fleet/network";
import { NETWORK, userDataOf } from "./fleet";
import { Machine } from "./machine";
import { closeNamespaces, Namespace, succeeded } from "./namespace";
import { ask, responder } from "./reach";

const METADATA = "198.51.100.254";
const OUTSIDE = "192.0.2.1";
const NODE_PUBLIC = "192.0.2.2";
const [NODE, OTHER_NODE] = [addressAt(NETWORK.nodesSubnet, 2), addressAt(NETWORK.nodesSubnet, 3)];
const pods = (offset: number) => addressAt(NETWORK.podCidr, offset);
const [BRIDGE, POD, NEIGHBOUR, OTHER_BRIDGE, FAR_POD] = [pods(1), pods(2), pods(3), pods(257), pods(258)];
/** Not a pod's address, but one whose replies find the pod. */
const FORGED = "203.0.113.9";

const CLOSED = [22, 2379, 2380, 5001];
const OPEN = [6443, 10250];

type Probe = [who: string, from: Namespace, address: string, prefix?: string[]];

async function reached(probes: Probe[]): Promise<string[]> {
  const answers = await Promise.all(probes.map(([, from, address, prefix]) => ask(from, address, prefix)));
  return names(probes.filter((_, i) => answers[i] !== undefined));
}

const names = (probes: Probe[]) => probes.map(([who, , address]) => `${who} to ${address}`);

describe("a node's host rules", () => {
  let machine: Machine;
  let allowed: Probe[];
  let forbidden: Probe[];

  async function addPod(host: Namespace, address: string, bridge: string, card: string): Promise<Namespace> {
    const pod = await Namespace.create();
    await host.link(card, pod, "eth0");
    await host.ip(`link set ${card} master cni0`);
    await pod.ip(`address add ${address}/24 dev eth0`, `route add default via ${bridge}`);
    await pod.serve(responder("pod"), address, [8080, 22]);
    return pod;
  }

  before(async () => {
    machine = await Machine.create(await userDataOf("joiner"));
    const addresses = machine.read("/etc/clawfleet/addresses.nft");
    expect(addresses).to.include("define METADATA = 169.254.169.254\n");
    machine.write("/etc/clawfleet/addresses.nft", addresses.replace("169.254.169.254", METADATA));

    const [node, other, outside] = [machine.net, await Namespace.create(), await Namespace.create()];
    await node.link("eth0", outside, "server");
    await node.link("enp7s0", other, "enp7s0");
    await node.ip(`address add ${NODE_PUBLIC}/24 dev eth0`, `route add default via ${OUTSIDE}`);
    await outside.ip(`address add ${OUTSIDE}/24 dev server`, `address add ${METADATA}/32 dev lo`);
    await outside.ip(`route add default via ${NODE_PUBLIC}`);
    const hosts = [
      [node, NODE, BRIDGE, `${pods(256)}/24 via ${OTHER_NODE}`],
      [other, OTHER_NODE, OTHER_BRIDGE, `default via ${NODE}`],
    ] as const;
    for (const [host, address, bridge, route] of hosts) {
      await host.ip(`address add ${address}/24 dev enp7s0`, `route add ${route}`);
      await host.ip("link add name cni0 up type bridge", `address add ${bridge}/24 dev cni0`);
      await host.forward();
      await host.serve(responder("node"), "0.0.0.0", [...CLOSED, ...OPEN]);
    }
    await outside.serve(responder("outside"), "0.0.0.0", [80, 22]);
    const [pod, , farPod, forger] = await Promise.all([
      addPod(node, POD, BRIDGE, "veth0"),
      addPod(node, NEIGHBOUR, BRIDGE, "veth1"),
      addPod(other, FAR_POD, OTHER_BRIDGE, "veth0"),
      addPod(node, pods(4), BRIDGE, "veth2"),
    ]);
    await forger.ip(`address add ${FORGED}/32 dev eth0`, `route replace default via ${BRIDGE} src ${FORGED}`);
    await node.ip(`route add ${FORGED} dev cni0`);

    const each = (who: string, from: Namespace, targets: string[], ports: number[]) =>
      targets.flatMap((target) => ports.map((port): Probe => [who, from, `${target}:${port}`]));
    const nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"];
    allowed = [
      ...each("pod", pod, [NODE, OTHER_NODE], OPEN),
      ...each("pod", pod, [NEIGHBOUR, FAR_POD], [8080, 22]),
      ...each("pod", pod, [OUTSIDE], [80, 22]),
      ...each("far pod", farPod, [POD], [8080]),
      ...each("root", node, [METADATA], [80]),
      ...each("node", node, [POD, FAR_POD], [8080]),
      ...each("node", node, [BRIDGE, OTHER_NODE], [2379]),
      ...each("other node", other, [POD], [8080]),
      ...each("other node", other, [NODE], CLOSED),
      ["nobody", node, OUTSIDE, nobody],
    ];
    forbidden = [
      ...each("pod", pod, [NODE, OTHER_NODE], CLOSED),
      ...each("pod", pod, [BRIDGE, NODE_PUBLIC], [22]),
      ...each("pod", pod, [METADATA], [80]),
      ...each("far pod", farPod, [NODE], [2379]),
      ...each("forger", forger, [NODE, OTHER_NODE], [2379]),
      ["nobody", node, METADATA, nobody],
    ];
  });
  after(closeNamespaces);

  const load = async () => succeeded(await machine.run("nft -f /etc/clawfleet/node.nft; nft list ruleset")).stdout;

  it("are all that stands in the way", async () => {
    succeeded(await machine.run("nft flush ruleset"));
    expect(await reached(forbidden)).to.deep.equal(names(forbidden));
  });

  it("keep pods from the metadata service and the nodes' own ports", async () => {
    await load();
    expect(await reached(forbidden)).to.deep.equal([]);
  });

  it("leave open what the cluster needs", async () => {
    await load();
    expect(await reached(allowed)).to.deep.equal(names(allowed));
  });

  it("can be loaded again, and leave k3s's own rules alone", async () => {
    succeeded(await machine.run("nft add table ip kube"));
    const first = await load();
    expect(await load())
      .to.equal(first)
      .and.include("table ip kube");
  });
});
