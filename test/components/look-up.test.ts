import { expect } from "chai";
import { HetznerApi } from "../../operations/hetzner/api";
import { describeType, serverType } from "../../operations/hetzner/catalog";
import { lookUpProject } from "../../operations/hetzner/look-up";
import { planFleet } from "../../plan/fleet";
import { emptyProject, findType } from "../../plan/fleet/project";
import { startHetzner, type Hetzner } from "../../sandbox/hetzner";
import { configOf } from "../support/stack";

describe("the look-up of a Hetzner project", () => {
  let hetzner: Hetzner;
  before(async () => (hetzner = await startHetzner()));
  after(() => hetzner.stop());
  const lookUp = (token = hetzner.readOnlyToken) =>
    lookUpProject({ endpoint: hetzner.endpoint, token }, { name: "test", dns: undefined });

  it("reads prices and stock with a read-only token", async () => {
    const { catalog, fleet } = await lookUp();
    expect(catalog.serverPrices).to.deep.equal(emptyProject().catalog.serverPrices);
    expect(findType(catalog, "cpx11")?.stock).to.include({ fsn1: "retired", ash: "available" });
    expect(findType(catalog, "cax21")?.stock).to.deep.equal({ fsn1: "sold out", nbg1: "sold out", hel1: "sold out" });
    expect(fleet).to.deep.include({ servers: [], objects: [], founded: false });
  });

  it("takes ten requests for a hundred servers with volumes, a DNS zone and certificates", async () => {
    const full = await startHetzner({ delays: { default: 0 } });
    try {
      const listeners = [{ port: 443, protocol: "https", domains: "shop.example.com" }];
      const config = configOf({
        nodePools: { workers: { count: 98, private: true, volume: "10Gi" } },
        loadBalancers: { web: { type: "lb31" }, extra: { shop: { listeners } } },
        domain: "example.com",
        dns: { zone: full.addZone("example.com").name },
      });
      const api = new HetznerApi(full);
      const { nodes, gateway } = planFleet(config, emptyProject().fleet);
      await api.call("POST", "/firewalls", { name: "any" });
      const firewalls = [...full.project.firewalls.keys()].map((firewall) => ({ firewall }));
      for (const { name, serverType: type, serverLabels } of [...nodes, ...(gateway ? [gateway] : [])]) {
        const labels = { ...serverLabels, "clawfleet/cluster": "test" };
        await api.call("POST", "/servers", { name, labels, firewalls, server_type: type, image: "ubuntu-24.04" });
        await api.call("POST", "/volumes", { name, labels, size: 10, location: "fsn1" });
      }
      full.requests.length = 0;
      const { catalog, fleet } = await lookUpProject(full, config);
      expect([full.requests.length, fleet.servers.length]).to.deep.equal([10, 100]);
      expect(findType(catalog, "cpx32")).to.include({ cores: 4, diskGb: 160 });
      expect(fleet.objects.filter((key) => key.startsWith("Volume "))).to.have.length(98);
    } finally {
      await full.stop();
    }
  });

  it("takes a server type that does not say where it is in stock, as the one in a server may not", () => {
    const type = { name: "cpx32", architecture: "x86", cores: 4, memory: 8, disk: 160, locations: [{ name: "fsn1" }] };
    expect(describeType(serverType.parse(type), 0).stock).to.deep.equal({ fsn1: "unknown" });
  });

  it("tries again after the rate limit", async () => {
    hetzner.faults.add({ path: "/pricing", code: "rate_limit_exceeded", times: 1 });
    expect((await lookUp()).catalog.currency).to.equal("EUR");
  });

  it("never takes a failed look-up of the marker for a cluster that is not founded", async () => {
    hetzner.faults.add({ path: "/placement_groups", code: "forbidden", times: 1 });
    expect(await lookUp().catch(String)).to.match(/failed on GET \/placement_groups.*HTTP 403/);
  });

  it("says how to mend a wrong token, without showing it", async () => {
    const token = "w".repeat(64);
    expect(await lookUp(token).catch(String))
      .to.include("pulumi config set --secret hcloud:token")
      .and.not.include(token);
  });
});
