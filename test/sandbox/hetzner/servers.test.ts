import { expect } from "chai";
import { publicKey, simulators } from "./api";

describe("Hetzner simulator: servers and what they hold", () => {
  const start = simulators();
  const PRIVATE = { public_net: { enable_ipv4: false, enable_ipv6: false } };

  it("keeps user data without serving it", async () => {
    const api = await start();
    const made = await api.must("POST", "/servers", api.serverBody({ user_data: "join-token" }));
    const { id } = made.server;
    const served = [made, await api.send("GET", "/servers"), await api.send("PUT", `/servers/${id}`, {})];
    expect(JSON.stringify(served)).not.to.include("join-token");
    expect(api.hetzner.project.servers.get(id)?.user_data).to.equal("join-token");
  });

  it("announces a server's life in order, and leaves nothing behind", async () => {
    const api = await start();
    const seen: string[] = [];
    for (const event of ["started", "attached", "stopped", "rebuilt", "detached", "deleted"] as const) {
      api.hetzner.events.on(`server.${event}`, ({ user_data }) => seen.push(`${event} ${user_data}`));
    }
    const network = await api.network("10.0.1.0/24");
    const path = `/servers/${await api.server({ user_data: "a" })}`;
    await api.must("POST", `${path}/actions/attach_to_network`, { network });
    await api.must("POST", `${path}/actions/rebuild`, { image: "debian-13", user_data: "b" });
    await api.must("POST", `${path}/actions/poweroff`);
    expect(api.hetzner.inventory()).to.include.members(["server s2", "network n1"]);
    await api.must("DELETE", `/networks/${network}`);
    await api.must("DELETE", path);
    expect(seen.join()).to.equal("started a,attached a,stopped a,rebuilt b,started b,stopped b,detached b,deleted b");
    expect(api.hetzner.inventory()).to.eql([]);
  });

  it("refuses a server that Hetzner would refuse, and keeps nothing of it", async () => {
    const api = await start();
    const refusals: [object, string][] = [
      [{ server_type: "cx23" }, "412 resource_unavailable"],
      [{ server_type: "cpx11" }, "422 invalid_input"],
      [{ location: "ash" }, "422 invalid_input"],
      [{ image: "debian-11" }, "422 invalid_input"],
      [{ name: "Bad_Name" }, "422 invalid_input"],
      [{ user_data: "é".repeat(16 * 1024 + 1) }, "422 invalid_input"],
      [{ ssh_keys: ["nobody"] }, "422 invalid_input"],
      [PRIVATE, "422 invalid_input"],
    ];
    for (const [extra, outcome] of refusals) {
      expect(await api.outcome("POST", "/servers", api.serverBody(extra)), Object.keys(extra)[0]).to.equal(outcome);
    }
    expect(api.hetzner.inventory()).to.eql([]);
    expect(await api.outcome("POST", "/servers", api.serverBody({ user_data: "x".repeat(32 * 1024) }))).to.equal("ok");
  });

  it("sells what is in stock, with the image of its architecture", async () => {
    const api = await start();
    api.hetzner.setStock("cax11", "fsn1", true);
    const arm = (extra = {}) => api.send("POST", "/servers", api.serverBody({ server_type: "cax11", ...extra }));
    expect((await arm()).server.image.architecture).to.equal("arm");
    expect((await arm({ image: 161547269 })).error?.code).to.equal("invalid_input");
    expect((await arm({ location: "nbg1" })).error?.code).to.equal("resource_unavailable");
  });

  it("changes the type only of a stopped server, and never to a smaller disk", async () => {
    const api = await start();
    const path = `/servers/${await api.server()}`;
    const retype = (server_type: string) =>
      api.outcome("POST", `${path}/actions/change_type`, { server_type, upgrade_disk: true });
    expect(await retype("cpx32")).to.equal("422 server_not_stopped");
    await api.must("POST", `${path}/actions/poweroff`);
    expect([await retype("cpx12"), await retype("cpx32")]).to.eql(["422 invalid_server_type", "ok"]);
    expect((await api.send("GET", path)).server).to.include({ status: "running", primary_disk_size: 160 });
  });

  it("protects a server from deletion and rebuilding together", async () => {
    const api = await start();
    const path = `/servers/${await api.server()}`;
    expect(await api.outcome("POST", `${path}/actions/change_protection`, { delete: true })).to.match(/^422/);
    await api.must("POST", `${path}/actions/change_protection`, { delete: true, rebuild: true });
    expect(await api.outcome("DELETE", path)).to.equal("423 protected");
    expect(await api.outcome("POST", `${path}/actions/rebuild`, { image: "debian-13" })).to.equal("423 protected");
  });

  it("puts ten servers in a placement group", async () => {
    const api = await start();
    const { id } = (await api.must("POST", "/placement_groups", { name: "g", type: "spread" })).placement_group;
    for (let n = 0; n < 10; n++) await api.server({ placement_group: id });
    expect(await api.outcome("POST", "/servers", api.serverBody({ placement_group: id }))).to.equal(
      "422 placement_error",
    );
    expect(await api.outcome("DELETE", `/placement_groups/${id}`)).to.equal("422 resource_in_use");
  });

  it("takes a public key once, whatever its name", async () => {
    const api = await start();
    const add = (name: string, public_key: string) => api.outcome("POST", "/ssh_keys", { name, public_key });
    expect(await add("a", publicKey(1))).to.equal("ok");
    expect(await add("b", `${publicKey(1)} again`)).to.equal("409 uniqueness_error");
    expect(await add("b", ` ${publicKey(2)}`)).to.equal("422 invalid_input");
  });

  it("attaches a volume in its own location, and only grows it", async () => {
    const api = await start();
    const path = `/volumes/${(await api.must("POST", "/volumes", { name: "v", size: 20, location: "fsn1" })).volume.id}`;
    const [near, far] = [await api.server(), await api.server({ location: "hel1" })];
    expect(await api.outcome("POST", `${path}/actions/attach`, { server: far })).to.equal("422 invalid_input");
    await api.must("POST", `${path}/actions/attach`, { server: near });
    expect((await api.send("GET", path)).volume.assignee).to.eql({ id: near, type: "server" });
    expect(await api.outcome("POST", `${path}/actions/resize`, { size: 10 })).to.equal("422 invalid_input");
    expect(await api.outcome("DELETE", path)).to.equal("422 resource_in_use");
    await api.must("DELETE", `/servers/${near}`);
    expect(await api.outcome("DELETE", path)).to.equal("ok");
  });

  describe("firewalls", () => {
    const ssh = { direction: "in", protocol: "tcp", port: "22", source_ips: ["192.0.2.0/24"] };

    it("apply to the public servers that name them, and cannot go while they do", async () => {
      const api = await start();
      const { id } = (await api.must("POST", "/firewalls", { name: "f", rules: [ssh] })).firewall;
      for (const extra of [{ firewalls: [{ firewall: id }] }, {}]) await api.server(extra);
      const ports = [...api.hetzner.project.servers.values()].map((server) => api.hetzner.rulesFor(server)?.[0]?.port);
      expect(ports).to.eql(["22", undefined]);
      expect(await api.outcome("DELETE", `/firewalls/${id}`)).to.equal("422 resource_in_use");
      const hidden = api.serverBody({ ...PRIVATE, start_after_create: false, firewalls: [{ firewall: id }] });
      expect(await api.outcome("POST", "/servers", hidden)).to.equal("422 private_net_only_server");
    });

    it("refuse rules that make no sense", async () => {
      const api = await start();
      const flaws = [
        { port: null },
        { port: "99999" },
        { protocol: "icmp" },
        { source_ips: [] },
        { source_ips: ["192.0.2.1/24"] },
        { source_ips: ["x"] },
      ];
      for (const flaw of flaws) {
        const outcome = await api.outcome("POST", "/firewalls", { name: "f", rules: [{ ...ssh, ...flaw }] });
        expect(outcome, JSON.stringify(flaw)).to.equal("422 invalid_input");
      }
    });
  });
});
