import { expect } from "chai";
import { gatewayData, NETWORK } from "./fleet";
import { closeNamespaces, succeeded } from "./namespace";
import { ask, responder } from "./reach";
import { PUBLIC_IP, Site } from "./site";

describe("the gateway", () => {
  let site: Site;

  beforeEach(async () => {
    site = await Site.create(gatewayData());
    await site.attach({ address: NETWORK.gatewayAddress, noticed: false });
    await site.network.serve(responder("api"), NETWORK.apiAddress, [6443, 2379]);
  });
  afterEach(closeNamespaces);

  it("forwards its port 6443 to the API, and nothing else", async () => {
    const { machine, outside, network } = site;
    succeeded(await machine.start());
    expect(await ask(outside, `${PUBLIC_IP}:6443`)).to.equal(`api ${NETWORK.gatewayAddress}`);

    await outside.serve(responder("outside"), "192.0.2.1", [6443]);
    await outside.ip(`route add ${NETWORK.cidr} via ${PUBLIC_IP}`);
    await network.ip(`route add default via ${NETWORK.gatewayAddress}`);
    const passing = () =>
      Promise.all([
        ask(outside, `${NETWORK.apiAddress}:6443`),
        ask(outside, `${NETWORK.apiAddress}:2379`),
        ask(network, "192.0.2.1:6443"),
      ]);
    expect(await passing()).to.deep.equal([undefined, undefined, undefined]);
    expect(await ask(outside, `${PUBLIC_IP}:2379`)).to.equal(undefined);
    succeeded(await machine.run("nft flush ruleset"));
    expect(await passing()).not.to.include(undefined);
  });

  it("forwards while its updates cannot be set up, and then reboots by itself at night", async () => {
    const { machine, outside } = site;
    machine.write("/run/test/packages", "nftables\n");
    machine.inject("fail", "apt-get");
    expect((await machine.start()).code).to.equal(1);
    expect(await ask(outside, `${PUBLIC_IP}:6443`)).to.include("api");

    succeeded(await machine.start());
    expect(machine.read("/run/test/packages")).to.include("unattended-upgrades");
    expect(succeeded(await machine.run("apt-config dump")).stdout.split("\n")).to.include.members([
      'APT::Periodic::Unattended-Upgrade "1";',
      'Unattended-Upgrade::Automatic-Reboot "true";',
      'Unattended-Upgrade::Automatic-Reboot-Time "03:30";',
    ]);
  });
});
