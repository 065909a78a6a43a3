import { once } from "node:events";
import { expect } from "chai";
import { parseSelector } from "../../../sandbox/hetzner/core/labels";
import { simulators, type Api } from "./api";

describe("Hetzner simulator: the API as a whole", () => {
  const start = simulators();
  const group = (name: string, labels = {}) => ({ name, type: "spread", labels });

  it("wants a token, and lets the read-only one only read", async () => {
    const api = await start();
    const { token, readOnlyToken } = api.hetzner;
    expect(token).to.have.length(64);
    expect(await api.outcome("GET", "/servers", undefined, "x".repeat(64))).to.equal("401 unauthorized");
    expect(await api.outcome("GET", "/servers", undefined, readOnlyToken)).to.equal("ok");
    expect(await api.outcome("POST", "/placement_groups", group("a"), readOnlyToken)).to.equal("401 token_readonly");
    expect(api.hetzner.requests.at(-1)).to.eql({ method: "POST", path: "/placement_groups", status: 401 });
  });

  it("limits the rate, and says how much is left", async () => {
    const api = await start({ rateLimit: 2 });
    const { headers } = await api.send("GET", "/locations");
    expect([headers.get("RateLimit-Limit"), headers.get("RateLimit-Remaining")]).to.eql(["2", "1"]);
    const full = Number(headers.get("RateLimit-Reset")) - Date.parse(headers.get("Date") ?? "") / 1000;
    expect(full).to.be.closeTo(1800, 5);
    expect(await api.outcome("GET", "/locations")).to.equal("ok");
    expect(await api.outcome("GET", "/locations")).to.equal("429 rate_limit_exceeded");
  });

  it("pages and filters lists", async () => {
    const api = await start();
    const first = await api.send("GET", "/server_types");
    expect([first.server_types.length, first.meta?.pagination.next_page]).to.eql([25, 2]);
    expect((await api.send("GET", "/server_types?page=2")).meta?.pagination.next_page).to.equal(null);
    expect((await api.send("GET", "/server_types?per_page=500")).meta?.pagination).to.include({ per_page: 50 });

    await api.must("POST", "/placement_groups", group("a", { stack: "dev" }));
    await api.must("POST", "/placement_groups", group("b", { stack: "prod" }));
    const names = async (query: string) =>
      (await api.send("GET", `/placement_groups?${query}`)).placement_groups.map(({ name }) => name);
    expect(await names("label_selector=stack%3Dprod")).to.eql(["b"]);
    expect(await names("name=a")).to.eql(["a"]);
    expect(await api.outcome("GET", "/servers?label_selector=a%20b")).to.equal("422 invalid_input");
  });

  it("understands every form of label selector", () => {
    const matches = (selector: string) => parseSelector(selector)({ labels: { a: "1", "x.io/b": "" } });
    const yes = ["a", "!c", "a=1", "a==1", "a!=2", "c!=1", "x.io/b=", "a in (0, 1)", "a notin (2,3),x.io/b"];
    const no = ["c", "!a", "a=2", "a!=1", "c=", "a in (2)", "a notin (1,2)", "a=1,c"];
    expect([...yes, ...no].filter(matches)).to.eql(yes);
  });

  it("enforces unique names, label syntax and quotas", async () => {
    const api = await start({ quotas: { placementGroups: 2 } });
    const create = (name: string, labels = {}) => api.outcome("POST", "/placement_groups", group(name, labels));
    const { id } = (await api.must("POST", "/placement_groups", group("a"))).placement_group;
    expect(await create("a")).to.equal("409 uniqueness_error");
    expect(await create("b", { "hetzner.cloud/k": "v" })).to.equal("422 invalid_input");
    expect(await create("b")).to.equal("ok");
    expect(await api.outcome("PUT", `/placement_groups/${id}`, { name: "b" })).to.equal("409 uniqueness_error");
    expect(await create("c")).to.equal("403 resource_limit_exceeded");
  });

  it("has dropped what Hetzner has dropped", async () => {
    const api = await start();
    expect(await api.outcome("GET", "/datacenters")).to.equal("410 deprecated_api_endpoint");
    expect(await api.outcome("GET", "/actions")).to.equal("410 deprecated_api_endpoint");
    expect(await api.outcome("POST", "/servers", api.serverBody({ datacenter: "fsn1-dc14" }))).to.match(/^422/);
  });

  it("locks an object while an action runs on it", async () => {
    const api = await start({ delays: { default: 60_000 } });
    const [server, network] = [await api.server(), await api.network()];
    expect(await api.outcome("POST", `/servers/${server}/actions/poweroff`)).to.equal("423 locked");
    const protect = () => api.outcome("POST", `/networks/${network}/actions/change_protection`, { delete: true });
    expect([await protect(), await protect()]).to.eql(["ok", "409 conflict"]);
  });

  it("makes a change only when its action ends", async () => {
    const api = await start({ delays: { default: 0, create_server: 30 } });
    const started = once(api.hetzner.events, "server.started");
    const { server, action } = await api.must("POST", "/servers", api.serverBody());
    expect([server.status, action?.status]).to.eql(["initializing", "running"]);
    await started;
    expect((await api.send("GET", `/actions?id=${action?.id ?? 0}`)).actions?.[0]?.status).to.equal("success");
    expect((await api.send("GET", `/servers/${server.id}`)).server.status).to.equal("running");
  });

  it("gives each simulator loopback addresses of its own", async () => {
    const address = async (api: Api) => (await api.must("POST", "/servers", api.serverBody())).server.public_net;
    const [a, b] = [await address(await start()), await address(await start())];
    expect(a.ipv4?.ip).to.match(/^127\.(?!0\.|43\.)/);
    expect(a.ipv6?.ip).to.match(/^2001:db8:/);
    expect(a.ipv4?.ip).not.to.equal(b.ipv4?.ip);
  });

  describe("faults", () => {
    it("answers with an error so many times, or until cleared", async () => {
      const api = await start();
      const get = () => api.outcome("GET", "/servers");
      api.hetzner.faults.add({ method: "POST", path: "/servers", code: "conflict" });
      api.hetzner.faults.add({ path: /^\/serv/, code: "locked", times: 1 });
      expect([await get(), await get()]).to.eql(["423 locked", "ok"]);
      const clear = api.hetzner.faults.add({ path: "/servers", code: "bad_gateway" });
      expect([await get(), await get()]).to.eql(["502 bad_gateway", "502 bad_gateway"]);
      clear();
      expect(await get()).to.equal("ok");
    });

    it("repeats its random faults for the same seed", async () => {
      const api = await start();
      const run = async (seed: number) => {
        api.hetzner.faults.random({ rate: 0.5, seed });
        const outcomes = [];
        for (let n = 0; n < 12; n++) outcomes.push(await api.outcome("GET", "/servers"));
        return outcomes;
      };
      const first = await run(1);
      expect(first.filter((outcome) => outcome === "ok").length).to.be.within(2, 10);
      expect(await run(1)).to.eql(first);
      expect(await run(2)).not.to.eql(first);
    });
  });
});
