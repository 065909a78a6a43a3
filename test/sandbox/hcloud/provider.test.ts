import { expect } from "chai";
import { hcloudProvider } from "../../../sandbox/plugins/hcloud/provider";
import { UNKNOWN, type Props } from "../../../sandbox/plugins/protocol/serve";
import { simulators } from "../hetzner/api";
import { Driver, failureOf, type Recorded } from "./driver";

describe("hcloud stand-in", () => {
  const start = simulators();

  async function setUp(config: Props = {}) {
    const api = await start();
    const driver = new Driver(api.hetzner, config);
    const subnetId = `${await api.network("10.0.1.0/24", "10.0.2.0/24")}-10.0.1.0/24`;
    const node = {
      name: "node",
      serverType: "cpx22",
      image: "ubuntu-24.04",
      location: "fsn1",
      userData: "text",
      networks: [{ subnetId, aliasIps: [] }],
    };
    const live = ({ id }: Recorded) => api.hetzner.project.servers.get(Number(id));
    const refreshed = async (old: Recorded) => (await driver.refresh(old)) ?? expect.fail(`${old.type} is gone`);
    return { api, hetzner: api.hetzner, driver, subnetId, node, live, refreshed };
  }

  describe("configuration", () => {
    const token = "t".repeat(64);
    const configure = (config: Props) => failureOf(() => hcloudProvider({ HCLOUD_TOKEN: token }).configure?.(config));

    it("refuses an endpoint that is missing or not loopback", async () => {
      for (const endpoint of [undefined, "nonsense", "http://192.0.2.1/v1", "http://127.0.0.1.invalid/v1"]) {
        expect(await configure({ endpoint })).to.include("must name a loopback address");
      }
      expect(await configure({ endpoint: "http://[::1]:1/v1" })).to.equal("no failure");
    });

    it("prefers the configured token, also a secret one, to the environment's", async () => {
      const { hetzner } = await start();
      const driver = new Driver({ ...hetzner, token }, { token: { value: hetzner.token } });
      expect((await driver.create("PlacementGroup", { type: "spread" })).outputs.name).to.match(/^demo-[0-9a-f]{7}$/);
    });
  });

  describe("waiting", () => {
    async function polls(config: Props): Promise<number[]> {
      const { hetzner, driver } = await setUp(config);
      hetzner.delays.create_volume = 60_000;
      driver.onSleep = () => (driver.sleeps.length < 9 ? Promise.resolve() : Promise.reject(new Error("enough")));
      await driver.create("Volume", { size: 10, location: "fsn1" });
      return driver.sleeps;
    }

    it("polls ever more slowly, or as configured", async () => {
      expect(await polls({})).to.eql([500, 1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
      expect(await polls({ pollInterval: "1m1.5s", pollFunction: "constant" })).to.eql(Array(9).fill(61_500));
    });

    it("retries a conflict five times, but not a lock", async () => {
      const { hetzner, driver } = await setUp();
      const tries = async (code: string) => {
        const [before, clear] = [hetzner.requests.length, hetzner.faults.add({ path: "/placement_groups", code })];
        expect(await failureOf(() => driver.create("PlacementGroup", { type: "spread" }))).to.include(`(${code})`);
        clear();
        return hetzner.requests.length - before;
      };
      expect([await tries("conflict"), await tries("bad_gateway"), await tries("locked")]).to.eql([6, 6, 1]);
    });
  });

  it("lets Hetzner choose an address in the subnet, and then sees no change", async () => {
    const { driver, node, subnetId, refreshed } = await setUp();
    const made = await driver.create("Server", node);
    expect((made.outputs.networks as Props[])[0]).to.include({ subnetId, ip: "10.0.1.1" });
    expect((await driver.diff(await refreshed(made), node)).changed).to.eql([]);
    const labelled = await driver.update(made, { ...node, labels: { a: "b" } });
    expect(labelled.outputs.networks).to.eql(made.outputs.networks);
    expect(await driver.diff(made, { ...node, userData: UNKNOWN })).to.deep.include({
      replaces: ["userData"],
      deleteBeforeReplace: true,
    });
  });

  it("builds a private balancer with a TLS health check, and removes it", async () => {
    const { hetzner, driver, subnetId, refreshed } = await setUp();
    const balancer = await driver.create("LoadBalancer", { loadBalancerType: "lb11", location: "fsn1" });
    const loadBalancerId = balancer.id;
    const http = { path: "/ping", tls: true, statusCodes: ["2??"] };
    const healthCheck = { protocol: "http", port: 6443, interval: 5, timeout: 3, retries: 2, http };
    const parts = {
      LoadBalancerNetwork: { loadBalancerId, subnetId, ip: "10.0.1.9", enablePublicInterface: false },
      LoadBalancerService: { loadBalancerId, protocol: "tcp", listenPort: 6443, destinationPort: 6443, healthCheck },
      LoadBalancerTarget: { loadBalancerId, type: "label_selector", labelSelector: "a=b", usePrivateIp: true },
    };
    const made = [balancer];
    for (const [type, inputs] of Object.entries(parts)) {
      const part = await driver.create(type, inputs);
      expect((await driver.diff(await refreshed(part), inputs)).changed, type).to.eql([]);
      made.unshift(part);
    }
    const live = hetzner.project.loadBalancers.get(Number(loadBalancerId));
    expect([live?.public_net.enabled, live?.private_net[0]?.ip, live?.services[0]?.health_check.http?.tls]).to.eql([
      false,
      "10.0.1.9",
      true,
    ]);
    for (const part of made) await driver.delete(part);
    expect(hetzner.inventory()).to.eql(["network n1"]);
  });

  describe("keeps the official provider's flaws:", () => {
    it("a half-created server is kept, and only a refresh gets it attached", async () => {
      const { hetzner, driver, node, live, refreshed } = await setUp();
      hetzner.faults.add({ path: /attach_to_network/, code: "locked" });
      const half = await driver.create("Server", node);
      expect(driver.sleeps).to.eql([1000, 2000, 4000, 8000, 16_000]);
      expect(half.initError).to.include("(locked)");
      expect(half.outputs).to.include({ status: null, ipv4Address: null });

      hetzner.faults.clear();
      const next = await driver.update(half, node);
      expect([next.initError, live(next)?.private_net]).to.eql([undefined, []]);
      expect((next.outputs.networks as Props[])[0]).to.include({ macAddress: "" });
      expect((await driver.diff(next, node)).changed).to.eql([]);

      await driver.update(await refreshed(next), node);
      expect(live(next)?.private_net).to.have.length(1);
    });

    it("a refused change of type leaves the server off, with its old type on record", async () => {
      const { driver, node, live } = await setUp();
      const failed = await driver.update(await driver.create("Server", node), { ...node, serverType: "cx33" });
      expect(failed.initError).to.include("(resource_unavailable)");
      expect([failed.outputs.serverType, live(failed)?.status]).to.eql(["cpx22", "off"]);
    });

    it("a preview shows user data in __meta, and the state only its hash", async () => {
      const { driver, node, refreshed } = await setUp();
      const inputs = { ...node, userData: "#cloud-config\n# v1\n" };
      expect((await driver.preview("Server", inputs)).__meta).to.include("# v1");
      const { outputs } = await refreshed(await driver.create("Server", inputs));
      expect(outputs.userData).to.equal("beuwmlzcyPfEcp2gCB9KlcP95W8=");
      expect(JSON.stringify(outputs)).not.to.include("# v1");
    });

    it("emptied firewall rules stay, and a rule with a bare IP is lost", async () => {
      const { hetzner, driver } = await setUp();
      const rule = (port: string, ip: string) => ({ direction: "in", protocol: "tcp", port, sourceIps: [ip] });
      const rules = [rule("22", "192.0.2.7"), rule("80", "0.0.0.0/0")];
      const made = await driver.create("Firewall", { rules });
      const ports = () => hetzner.project.firewalls.get(Number(made.id))?.rules.map(({ port }) => port);
      await driver.update(made, { rules: [] });
      expect(ports()).to.eql(["22", "80"]);
      const labelled = await driver.update(made, { rules, labels: { a: "b" } });
      expect(ports()).to.eql(["80"]);
      expect((await driver.diff(labelled, { rules, labels: { a: "b" } })).changed).to.eql([]);
    });

    it("deleting what has vanished fails, and a firewall takes the provider with it", async () => {
      const { api, driver, node } = await setUp();
      const [server, firewall] = [await driver.create("Server", node), await driver.create("Firewall", {})];
      await api.must("DELETE", `/servers/${server.id}`);
      await api.must("DELETE", `/firewalls/${firewall.id}`);
      expect(await driver.refresh(server)).to.equal(undefined);
      expect(await failureOf(() => driver.delete(server))).to.include("(not_found)");
      expect(await failureOf(() => driver.delete(firewall))).to.include("panic");
      expect(await failureOf(() => driver.refresh(server))).to.include("the provider has exited");
    });

    it("protection is not lifted for a delete", async () => {
      const { driver } = await setUp();
      const made = await driver.create("LoadBalancer", {
        loadBalancerType: "lb11",
        location: "fsn1",
        deleteProtection: true,
      });
      expect(await failureOf(() => driver.delete(made))).to.include("(protected)");
    });

    it("replacing an attachment create-first leaves the balancer with no network", async () => {
      const { api, hetzner, driver, subnetId } = await setUp();
      const loadBalancerId = await api.balancer();
      const old = await driver.create("LoadBalancerNetwork", { loadBalancerId, subnetId, ip: "10.0.1.5" });
      const next = await driver.create("LoadBalancerNetwork", { loadBalancerId, subnetId, ip: "10.0.1.6" });
      await driver.delete(old);
      expect([next.initError, hetzner.project.loadBalancers.get(loadBalancerId)?.private_net]).to.eql([undefined, []]);
    });
  });
});
