import { expect } from "chai";
import { addressAt } from "../../../plan/fleet/network";
import { bundleOf, gatewayData, NETWORK, userDataOf } from "./fleet";
import type { Machine } from "./machine";
import { closeNamespaces, Namespace, succeeded } from "./namespace";
import { ask, responder } from "./reach";
import { PRIVATE_IP, PUBLIC_IP, Site } from "./site";
import { update } from "./updating";

const OUTSIDE = "192.0.2.1";
const METADATA = "198.51.100.254";
const ROUTER = addressAt(NETWORK.cidr, 1);
const PRIVATE = { nodePools: { workers: { count: 4, serverType: "cpx42", private: true } } };

const routesOf = async (machine: Machine) =>
  succeeded(await machine.run("ip route show proto 177"))
    .stdout.split("\n")
    .flatMap((line) => /^\S+ via \S+/.exec(line) ?? []);

describe("a private node", () => {
  afterEach(closeNamespaces);

  /** A gateway, and a node whose only card is in the gateway's network, which has Hetzner's default route. */
  async function behindGateway() {
    const site = await Site.create(gatewayData());
    await site.attach({ address: NETWORK.gatewayAddress });
    const addresses = site.machine.read("/etc/clawfleet/addresses.nft");
    expect(addresses).to.include("define METADATA = 169.254.169.254\n");
    site.machine.write("/etc/clawfleet/addresses.nft", addresses.replace("169.254.169.254", METADATA));
    await site.network.forward();
    await site.network.ip(`route add default via ${NETWORK.gatewayAddress}`);
    await site.outside.ip(`address add ${METADATA}/32 dev lo`);
    await site.outside.serve(responder("outside"), "0.0.0.0", [80]);
    return { site, node: await site.addPrivateMachine(await userDataOf("agent", PRIVATE)) };
  }

  it("downloads k3s through the gateway's NAT, and only once that is up", async () => {
    const { site, node } = await behindGateway();
    succeeded(await node.start("clawfleet-routes.service"));
    expect(await ask(node.net, OUTSIDE)).to.equal(undefined);
    await node.net.ip("route del default");

    succeeded(await site.machine.start());
    succeeded(await node.start());
    expect(node.k3s()).to.include({ role: "agent", "node-ip": PRIVATE_IP });
    expect(site.downloads).to.include("k3s");
    expect(await ask(node.net, OUTSIDE)).to.equal(`outside ${PUBLIC_IP}`);
    expect(node.takeCalls().join("\n")).to.match(
      /restart systemd-resolved.*enable --now clawfleet-routes.timer.*apt-get/s,
    );
    expect(node.read("/etc/systemd/resolved.conf.d/clawfleet.conf")).to.match(/^DNS=185\.12\.64\.1 /m);
    succeeded(await node.run("systemd-analyze verify --man=no /etc/systemd/system/clawfleet-routes.*"));

    // As after a reboot, and after a new lease.
    for (const again of [() => node.run("systemctl start k3s.service"), () => node.start("clawfleet-routes.service")]) {
      await node.net.ip("route del default");
      succeeded(await again());
      expect(await routesOf(node)).to.deep.equal([`default via ${ROUTER}`]);
    }
  });

  it("gets neither the gateway's metadata nor callers from outside, and cannot be impersonated", async () => {
    const { site, node } = await behindGateway();
    succeeded(await site.machine.start());
    succeeded(await node.start("clawfleet-routes.service"));
    await node.net.serve(responder("node"), PRIVATE_IP, [10_250]);
    await site.outside.ip(`route add ${NETWORK.cidr} via ${PUBLIC_IP}`);
    const passing = () => Promise.all([ask(node.net, METADATA), ask(site.outside, `${PRIVATE_IP}:10250`)]);
    expect(await passing()).to.deep.equal([undefined, undefined]);

    // A neighbour on the public side, with a node's address. Whatever is forwarded for it shows in the counter.
    const forged = addressAt(NETWORK.nodesSubnet, 77);
    const forger = await Namespace.create();
    await site.machine.net.link("eth1", forger, "eth0");
    await site.machine.net.ip("address add 203.0.113.1/24 dev eth1");
    await forger.ip(`address add ${forged}/32 dev eth0`, "address add 203.0.113.2/24 dev eth0");
    await forger.ip(`route add default via 203.0.113.1 src ${forged}`);
    const watch = `add table ip watch; add chain ip watch out { type filter hook postrouting priority 0; }; add rule ip watch out ip saddr ${forged} counter`;
    succeeded(await site.machine.run(`sysctl -qw net.ipv4.conf.{all,eth1}.rp_filter=0; nft '${watch}'`));
    const forwarded = async () => {
      await ask(forger, OUTSIDE);
      return !succeeded(await site.machine.run("nft list table ip watch")).stdout.includes("packets 0 ");
    };
    expect(await forwarded()).to.equal(false);

    succeeded(await site.machine.run("nft delete table ip clawfleet"));
    expect(await passing()).to.not.include(undefined);
    expect(await forwarded()).to.equal(true);
  });
});

describe("a node's routes to other networks", () => {
  afterEach(closeNamespaces);

  const routed = (...routes: object[]) => ({
    network: { routes: routes.map((route) => ({ gateway: "10.0.2.2", ...route })) },
  });

  it("come, change and go with updates, and are closed to pods unless opened", async () => {
    const first = routed({ destination: "192.168.0.0/24" }, { destination: "172.16.0.9", pods: true });
    const { machine } = await Site.booted(await userDataOf("agent", first));
    expect(await routesOf(machine)).to.deep.equal([`172.16.0.9 via ${ROUTER}`, `192.168.0.0/24 via ${ROUTER}`]);
    const rules = succeeded(await machine.run("nft list chain inet clawfleet forward")).stdout;
    expect(rules).to.include(`daddr { ${NETWORK.cidr}, 192.168.0.0/24 } jump from_pods`);

    succeeded(await update(machine, bundleOf("agent", routed({ destination: "172.16.0.9" }))));
    expect(await routesOf(machine)).to.deep.equal([`172.16.0.9 via ${ROUTER}`]);
    succeeded(await update(machine, bundleOf("agent")));
    expect(await routesOf(machine)).to.deep.equal([]);
    expect(machine.takeCalls()).to.include("systemctl disable --now clawfleet-routes.timer");
  });
});
