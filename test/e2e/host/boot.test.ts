import { readFileSync } from "node:fs";
import { expect } from "chai";
import { DEFAULT_K3S } from "../../../config/schema/release";
import { groupUserData, nodeUserData } from "../../../plan/boot/user-data";
import { emptyProject } from "../../../plan/fleet/project";
import { INSTANCE_ID } from "../../../sandbox/cluster/model/setup";
import { planOf } from "../../support/stack";
import { NETWORK, nodeOf, SECRETS, userDataOf } from "./fleet";
import type { Machine } from "./machine";
import { closeNamespaces, succeeded } from "./namespace";
import { k3sBinary, lastLine, PRIVATE_IP, sha256, Site } from "./site";

const TLS = "/var/lib/rancher/k3s/server/tls";
const BOOTED = "/var/lib/clawfleet/booted";

function expectJoiner(machine: Machine): void {
  expect(machine.k3s())
    .to.include({ server: `https://${NETWORK.apiAddress}:6443` })
    .and.not.have.property("cluster-init");
}

describe("a node's first boot", () => {
  afterEach(closeNamespaces);

  it("founds the cluster with the CAs that the token names", async () => {
    const { machine } = await Site.booted(await userDataOf("founder"));
    expect(machine.k3s())
      .to.include({ role: "server", version: DEFAULT_K3S, "cluster-init": true })
      .and.include({ "node-ip": PRIVATE_IP, "advertise-address": PRIVATE_IP, "flannel-iface": "enp7s0" })
      .and.not.have.property("server");
    const hash = sha256(readFileSync(machine.at(`${TLS}/server-ca.crt`)));
    expect(machine.k3s()?.token).to.match(new RegExp(`^K10${hash}::server:`));
    for (const [name, pem] of Object.entries((await SECRETS).tlsFiles)) {
      expect([machine.read(`${TLS}/${name}`), machine.mode(`${TLS}/${name}`)], name).to.deep.equal([pem, "0600"]);
    }
    expect(machine.has("/etc/clawfleet/found")).to.equal(false);
    expect(machine.has(BOOTED)).to.equal(true);
  });

  it("joins a later server, also before the first one answers", async () => {
    const { machine } = await Site.booted(await userDataOf("joiner"));
    expectJoiner(machine);
    expect(machine.k3s()).to.include({ role: "server", "advertise-address": PRIVATE_IP });
    expect(machine.has(TLS)).to.equal(false);
  });

  it("gives an autoscaled node its server's provider id and its labels, and starts no k3s without that id", async () => {
    const burst = { labels: { tier: "burst" }, autoscale: { max: 1 } };
    const { boot, fleet } = planOf({ nodePools: { workers: { count: 3 }, burst } });
    const secrets = await SECRETS;
    const { machine } = await Site.attached(fleet.groups.map((group) => groupUserData(boot, group, secrets)).join());
    machine.write(INSTANCE_ID, "4711\n");
    succeeded(await machine.start());
    expect(machine.k3s())
      .to.deep.include({ "kubelet-arg+": ["provider-id=hcloud://4711"] })
      .and.not.have.property("node-name");
    expect(machine.k3s()?.["node-label"]).to.include("tier=burst");
    machine.write(INSTANCE_ID, "iid-datasource-none\n");
    await machine.run("systemctl start k3s.service");
    expect(machine.k3s()).to.equal(undefined);
    expect(machine.read("/run/test/k3s.log")).to.include("is not the id of a Hetzner server");
  });

  it("prepares an agent, loads the host rules before k3s, and tries a failed join again", async () => {
    const { machine } = await Site.attached(await userDataOf("agent"));
    machine.inject("fail", "systemctl start k3s");
    succeeded(await machine.start());
    expectJoiner(machine);
    expect(machine.k3s()).to.include({ role: "agent", "node-ip": PRIVATE_IP }).and.not.have.property("agent-token");
    expect(machine.read("/run/test/rules")).to.include("table inet clawfleet");
    const packages = ["open-iscsi", "nfs-common", "cryptsetup", "dmsetup", "nftables", "unattended-upgrades"];
    expect(machine.read("/run/test/packages").split("\n")).to.include.members(packages);
    expect(machine.takeCalls().join("\n"))
      .to.match(/enable --now .*iscsid/)
      .and.match(/enable --now .*clawfleet-certificates.timer/)
      .and.match(/enable --now .*apt-daily-upgrade.timer/)
      .and.match(/mask --now .*multipathd.service/)
      .and.include("systemctl enable k3s.service");
  });

  it("waits for a private card that comes late", async () => {
    const site = await Site.create(await userDataOf("founder"));
    site.machine.inject("pause", "sleep");
    const boot = site.machine.start();
    await site.machine.paused();
    expect(site.machine.k3s()).to.equal(undefined);
    await site.attach();
    site.machine.resume();
    succeeded(await boot);
    expect(site.machine.k3s()).to.include({ "node-ip": PRIVATE_IP });
  });

  it("starts DHCP on a card that the image missed, also after networkd refused once", async () => {
    const site = await Site.create(await userDataOf("agent"));
    await site.attach({ noticed: false });
    site.machine.inject("fail", "networkctl");
    expect((await site.machine.start()).code).to.equal(1);
    expect(succeeded(await site.machine.start()).stderr).to.include("starting DHCP on 86:00:00:12:34:56");
    expect(site.machine.k3s()).to.include({ "node-ip": PRIVATE_IP, "flannel-iface": "enp7s0" });
  });

  /** Boots a machine whose private card comes after a minute, and gets its lease from the image if `leasedAt` is given. */
  async function bootWithLateCard(leasedAt?: number): Promise<string> {
    const site = await Site.create(await userDataOf("agent"));
    const { machine } = site;
    await site.attach({ noticed: false });
    await machine.net.ip("link set enp7s0 address 02:00:00:00:00:01");
    machine.write("/run/test/at-60", "ip link set enp7s0 address 86:00:00:12:34:56");
    if (leasedAt) machine.write(`/run/test/at-${leasedAt}`, "ip -batch lease");
    succeeded(await machine.start());
    return machine.takeCalls().join("\n");
  }

  // hc-utils starts dhclient on every private card that appears (81-hc-network-interfaces.rules).
  it("leaves a late card to the image's own DHCP client, which takes ten seconds", async () => {
    expect(await bootWithLateCard(70)).not.to.match(/networkctl|hc-net-ifup/);
  });

  it("stops the image's DHCP client before it starts its own", async () => {
    expect(await bootWithLateCard()).to.match(/mask --now hc-net-ifup@enp7s0.service\nnetworkctl reload/);
  });

  // containerd's shim takes one of root's 128 instances for each container (internal/oom/utils.go in 2.3.4).
  it("has inotify instances for a node full of pods, now and after a reboot", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    const limits = ["fs.inotify.max_user_instances = 8192", "fs.inotify.max_user_watches = 524288"];
    for (const file of ["/run/test/sysctls", "/etc/sysctl.d/90-clawfleet.conf"]) {
      expect(machine.has(file) && machine.read(file).trim().split("\n"), file).to.deep.equal(limits);
    }
  });

  // Of the host's four name servers the kubelet keeps three, two of them IPv6, which pods cannot reach.
  it("gives the kubelet two name servers that pods can reach", async () => {
    const { machine } = await Site.booted(await userDataOf("agent"));
    expect(machine.k3s()).to.have.property("resolv-conf");
    expect(machine.read(String(machine.k3s()?.["resolv-conf"]))).to.match(/^(nameserver (\d+\.){3}\d+\n){2}$/);
  });

  it("reports a failed download, and finishes when systemd tries again", async () => {
    const site = await Site.attached(await userDataOf("founder"));
    site.releasesAreDown = true;
    const { code, stderr } = await site.machine.start();
    expect([code, site.machine.k3s(), site.machine.has(BOOTED)]).to.deep.equal([1, undefined, false]);
    expect(lastLine(stderr)).to.include(`could not download sha256sum-amd64.txt of k3s ${DEFAULT_K3S}`);
    site.releasesAreDown = false;
    succeeded(await site.machine.start());
    expect(site.machine.k3s()).to.include({ "cluster-init": true });
  });

  const forgeries = {
    "the pinned checksum": { pin: sha256("another build"), asset: "k3s", content: k3sBinary(DEFAULT_K3S) },
    "its release's checksum": { pin: undefined, asset: "k3s", content: `${k3sBinary(DEFAULT_K3S)}# changed\n` },
    "a release that lists no checksum": { pin: undefined, asset: "sha256sum-amd64.txt", content: "" },
  };
  for (const [name, { pin, asset, content }] of Object.entries(forgeries)) {
    it(`never installs a k3s that fails ${name}`, async () => {
      const site = await Site.attached(await userDataOf("agent", { release: { k3sSha256: { amd64: pin } } }));
      site.replace(DEFAULT_K3S, asset, content);
      const { code, stderr } = await site.machine.start();
      expect(lastLine(stderr)).to.include("wrong checksum");
      expect([code, site.machine.k3s(), site.machine.has("/usr/local/bin/k3s")]).to.deep.equal([1, undefined, false]);
    });
  }

  it("takes the Arm build on Arm, by its own pinned checksum", async () => {
    const binary = k3sBinary(DEFAULT_K3S, "k3s-arm64");
    const k3sSha256 = { amd64: sha256("another build"), arm64: sha256(binary) };
    const site = await Site.attached(await userDataOf("agent", { release: { k3sSha256 } }));
    site.machine.write("/run/test/architecture", "aarch64");
    succeeded(await site.machine.start());
    expect(site.downloads).to.deep.equal(["k3s-arm64"]);
    expect(site.machine.read("/usr/local/bin/k3s")).to.equal(binary);
  });

  it("joins from a rebuilt first server whose peers are up, and installs no CA", async () => {
    const site = await Site.attached(await userDataOf("founder"));
    await site.startPeers();
    succeeded(await site.machine.start());
    expectJoiner(site.machine);
    expect([site.machine.has(TLS), site.machine.has("/etc/clawfleet/found")]).to.deep.equal([false, false]);
  });

  it("never founds from a first server that is rebuilt later, with its peers unreachable", async () => {
    const project = emptyProject();
    const { machine } = await Site.booted(await userDataOf("founder", {}, { ...project, now: project.now - 7200 }));
    expectJoiner(machine);
    expect(machine.has(TLS)).to.equal(false);
  });

  const losses = {
    "has lost its etcd data": "rm -r /var/lib/rancher/k3s/server/db",
    // On finding this file, k3s itself moves the data away.
    "was removed from etcd": "touch /var/lib/rancher/k3s/server/db/etcd/tombstone",
  };
  for (const [name, loss] of Object.entries(losses)) {
    it(`does not found again from a founder that ${name}`, async () => {
      const { machine } = await Site.booted(await userDataOf("founder"));
      succeeded(await machine.run(`${loss}; systemctl start k3s.service`));
      expectJoiner(machine);
    });
  }

  it("keeps hostile text as text, even if it gets past validation", async () => {
    const text = `'; touch /run/hit; ' $(touch /run/hit) \`touch /run/hit\` "\\ #: {a}`;
    const { boot, node } = nodeOf("agent", { k3s: { "kubelet-arg": [`a=${text}`] } });
    const lines = `${text}\nruncmd:\n  - touch /run/hit`;
    const host = { ...boot.host, sshKeys: [lines], k3sSha256: { arm64: lines } };
    const { machine } = await Site.booted(nodeUserData({ ...boot, host }, node, await SECRETS));
    expect(machine.k3s()?.["kubelet-arg"]).to.include(`a=${text}`);
    expect(machine.read("/etc/clawfleet/authorized_keys")).to.equal(`${lines}\n`);
    const { stdout } = await machine.run('source /etc/clawfleet/node.env; printf %s "$K3S_SHA256_ARM64"');
    expect(stdout).to.equal(lines);
    expect(machine.has("/run/hit")).to.equal(false);
  });
});
