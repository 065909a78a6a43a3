import { expect } from "chai";
import { type Api, simulators } from "./api";

describe("Hetzner simulator: networks, balancers and DNS", () => {
  const start = simulators();
  const attach = (api: Api, server: number, body: object) =>
    api.outcome("POST", `/servers/${server}/actions/attach_to_network`, body);

  it("keeps subnets and routes inside the network and apart", async () => {
    const api = await start();
    const path = `/networks/${await api.network("10.0.1.0/24")}/actions`;
    const subnet = (ip_range: string, network_zone = "eu-central") =>
      api.outcome("POST", `${path}/add_subnet`, { type: "cloud", ip_range, network_zone });
    const route = (destination: string, gateway = "10.0.1.9") =>
      api.outcome("POST", `${path}/add_route`, { destination, gateway });
    expect(await route("0.0.0.0/0")).to.equal("ok");
    const refused = [
      await api.outcome("POST", "/networks", { name: "public", ip_range: "192.0.2.0/24" }),
      await subnet("10.1.0.0/24"),
      await subnet("10.0.1.128/25"),
      await subnet("10.0.2.0/31"),
      await subnet("10.0.2.0/24", "us-east"),
      await route("10.0.1.0/25"),
      await route("10.9.0.0/24", "10.0.0.1"),
    ];
    expect(new Set(refused)).to.eql(new Set(["422 invalid_input"]));
    expect(await subnet("10.0.2.0/24")).to.equal("ok");
  });

  it("assigns addresses from the subnet asked for, or else the last", async () => {
    const api = await start();
    const network = await api.network("10.0.0.0/30", "10.0.5.0/24");
    const [a, b] = [await api.server(), await api.server()];
    expect(await attach(api, a, { network, ip_range: "10.0.0.0/30" })).to.equal("ok");
    expect(await attach(api, a, { network })).to.equal("422 server_already_attached");
    expect(await attach(api, b, { network, ip_range: "10.0.0.0/30" })).to.equal("422 no_subnet_available");
    for (const ip of ["10.0.0.1", "10.0.0.2", "10.0.5.255", "10.0.9.1"]) {
      expect(await attach(api, b, { network, ip }), ip).to.equal("422 ip_not_available");
    }
    expect(await attach(api, await api.server({ location: "sin" }), { network })).to.equal("422 no_subnet_available");
    await attach(api, b, { network });
    const ips = [a, b].map((id) => api.hetzner.project.servers.get(id)?.private_net[0]?.ip);
    expect(ips).to.eql(["10.0.0.2", "10.0.5.1"]);
    const removal = api.outcome("POST", `/networks/${network}/actions/delete_subnet`, { ip_range: "10.0.5.0/24" });
    expect(await removal).to.equal("422 service_error");
  });

  it("holds an address for an attachment that is still running", async () => {
    const api = await start({ delays: { default: 0, attach_to_network: 60_000 } });
    const body = { network: await api.network("10.0.1.0/24"), ip: "10.0.1.7" };
    expect(await attach(api, await api.server(), body)).to.equal("ok");
    expect(await attach(api, await api.server(), body)).to.equal("422 ip_not_available");
  });

  it("takes a hundred servers, and balancers beside them", async () => {
    const api = await start();
    const network = await api.network("10.0.1.0/24");
    await api.balancer({ network });
    for (let n = 0; n < 100; n++) await api.server({ networks: [network] });
    expect(await attach(api, await api.server(), { network })).to.equal("403 resource_limit_exceeded");
  });

  it("targets the servers that match and can be reached", async () => {
    const api = await start();
    const network = await api.network("10.0.1.0/24");
    const id = await api.balancer();
    const act = (action: string, body?: object) => api.outcome("POST", `/load_balancers/${id}/actions/${action}`, body);
    const target = { type: "label_selector", label_selector: { selector: "api" }, use_private_ip: true };
    expect(await act("add_target", target)).to.equal("422 load_balancer_not_attached_to_network");
    expect(await act("disable_public_interface")).to.equal("422 load_balancer_not_attached_to_network");
    await act("attach_to_network", { network });
    expect([await act("add_target", target), await act("add_target", target)]).to.eql([
      "ok",
      "422 target_already_defined",
    ]);

    const targeted = () => [...api.hetzner.project.loadBalancers.values()].flatMap((one) => api.hetzner.targetsOf(one));
    const server = await api.server({ labels: { api: "" } });
    await api.server({ networks: [network] });
    expect(targeted()).to.eql([]);
    await attach(api, server, { network });
    expect(targeted().map((one) => one.id)).to.eql([server]);
    await api.must("PUT", `/servers/${server}`, { labels: {} });
    expect(targeted()).to.eql([]);
  });

  it("holds a balancer to its type's limits", async () => {
    const api = await start();
    const path = `/load_balancers/${await api.balancer()}/actions`;
    const listen = (listen_port: number, extra = {}) =>
      api.outcome("POST", `${path}/add_service`, { protocol: "tcp", listen_port, destination_port: 80, ...extra });
    const health_check = { protocol: "tcp", port: 80, interval: 1, timeout: 1, retries: 1 };
    expect(await listen(1, { health_check })).to.equal("422 invalid_input");
    for (const port of [1, 2, 3, 4, 5]) expect(await listen(port)).to.equal("ok");
    expect([await listen(5), await listen(6)]).to.eql(["412 source_port_already_used", "403 resource_limit_exceeded"]);

    for (let n = 0; n < 26; n++) await api.server({ labels: { web: "" } });
    const target = () =>
      api.outcome("POST", `${path}/add_target`, { type: "label_selector", label_selector: { selector: "web" } });
    const retype = (load_balancer_type: string) => api.outcome("POST", `${path}/change_type`, { load_balancer_type });
    expect(await target()).to.equal("403 resource_limit_exceeded");
    expect([await retype("lb21"), await target(), await retype("lb11")]).to.eql([
      "ok",
      "ok",
      "422 invalid_load_balancer_type",
    ]);
  });

  it("keeps valid records in zones that exist", async () => {
    const api = await start();
    const record = { name: "@", type: "A", records: [{ value: "192.0.2.1" }] };
    const add = (extra = {}) => api.outcome("POST", "/zones/example.com/rrsets", { ...record, ...extra });
    expect(await add()).to.equal("404 not_found");
    api.hetzner.addZone("example.com");
    for (const flaw of [{ name: "UPPER." }, { ttl: 1 }, { type: "AAAA" }, { type: "TXT" }]) {
      expect(await add(flaw), JSON.stringify(flaw)).to.equal("422 invalid_input");
    }
    expect([await add(), await add()]).to.eql(["ok", "409 uniqueness_error"]);
    expect(api.hetzner.inventory()).to.eql(["rrset @/A"]);
  });
});
