import type { V1Secret } from "@kubernetes/client-node";
import { expect } from "chai";
import { parse } from "yaml";
import { issue, newAuthority } from "../../../sandbox/cluster/model/pki";
import { expectNoLeaks } from "./expectations";
import { eventually, UP, useStack } from "./harness";

const [OLD_PASSWORD, NEW_PASSWORD] = ["first-registry-password", "second: 'registry' #password"];
const REGISTRY = "registry.example.com:5000";
const GIB = 2 ** 30;

const mqtt = { port: 1883, targetPort: 31_883 };
const plain = { port: 8080, protocol: "http", targetPort: 31_080, healthCheck: { path: "/healthz" } };
const secure = { port: 443, protocol: "https", targetPort: 31_080, certificates: "shop", domains: "shop.example.com" };
const spares = [{ port: 1000 }, { port: 9000 }];

interface LonghornNode {
  metadata: { name: string };
  spec: { disks: Record<string, { storageReserved: number }> };
  status: { diskStatus: Record<string, { storageMaximum: number }> };
}

describe("a fleet with every feature", () => {
  const stack = useStack("dev");
  const all = <T>(objects: Map<number, T>): T[] => [...objects.values()];
  const shop = () => all(stack().hetzner.project.loadBalancers).find(({ name }) => name.endsWith("-lb-shop"));
  const routes = () => all(stack().hetzner.project.networks).flatMap((network) => network.routes);
  const volumes = () => all(stack().hetzner.project.volumes).map(({ name, size, server }) => [name, size, server]);
  const volumeOf = (slot: string, size: number) => [stack().server(slot).name, size, stack().server(slot).id];
  const onHost = (slot: string, file: string) => stack().cluster.hostFile(stack().server(slot).name, file) ?? "";
  const registriesOn = (slot: string): unknown => parse(onHost(slot, "/etc/rancher/k3s/registries.yaml"));

  function balanced(): string[] {
    const balancer = shop();
    return (balancer ? stack().hetzner.targetsOf(balancer) : []).map(({ name }) =>
      name.split("-").slice(2, 4).join("-"),
    );
  }

  /** The requests that `work` causes, as method and path. */
  async function requestsOf(work: () => Promise<unknown>): Promise<string[]> {
    const { length } = stack().hetzner.requests;
    await work();
    return stack()
      .hetzner.requests.slice(length)
      .map(({ method, path }) => `${method} ${path}`);
  }

  const expectDisks = (gib: number, count: number) =>
    eventually(async () => {
      const disks = (await stack().list<LonghornNode>("nodes.longhorn.io")).flatMap(({ spec, status }) =>
        Object.entries(spec.disks).map(([name, disk]) => [
          status.diskStatus[name]?.storageMaximum,
          disk.storageReserved,
        ]),
      );
      expect(disks).to.deep.equal(Array(count).fill([gib * GIB, 1]));
    });

  before(async () => {
    stack().hetzner.addZone("example.com");
    const subject = { subject: "CN=shop", usage: "serverAuth" as const, names: ["shop.example.org"] };
    const { cert, key } = await issue(await newAuthority("shop"), subject);
    await stack().byHand("POST", "/certificates", { name: "shop", certificate: cert, private_key: key });
    stack().edit({
      "controlPlane.storage": false,
      nodePools: {
        vault: { count: 2, locations: "hel1", private: true, volume: "100Gi" },
        workers: { count: 1, locations: "hel1", storage: false, labels: { tier: "gold" } },
      },
      network: { routes: [{ destination: "192.168.0.0/24", gateway: "10.0.2.2" }] },
      loadBalancers: {
        extra: {
          shop: {
            listeners: [mqtt, plain, secure, ...spares],
            targets: { pools: "vault", labels: "tier=gold", addresses: "203.0.113.9" },
          },
        },
      },
      registries: { "docker.io": { mirrors: `${REGISTRY}/v2` }, [REGISTRY]: { username: "claw" } },
      k3s: { "nonroot-devices": true },
    });
    await stack().setSecret(`registries["${REGISTRY}"].password`, OLD_PASSWORD);
  });

  it("comes up in two runs while Hetzner refuses one request in twenty", async () => {
    const { hetzner } = stack();
    // With this seed a listener meets `locked`, which the provider does not retry.
    hetzner.faults.random({ rate: 0.05, seed: 45 });
    expect(await stack().upFails()).to.include("(locked");
    await stack().up();
    hetzner.faults.clear();
    expect(hetzner.requests.map(({ status }) => status)).to.include.members([409, 423, 429, 502]);
    await stack().expectAllAvailable();
    expect(stack().cluster.incidents).to.deep.equal([]);
    expect([(await stack().nodes()).length, stack().servers().length]).to.deep.equal([4, 5]);
  });

  it("keeps private nodes behind the gateway, and the API public", async () => {
    expect(stack().server("vault-1").public_net).to.deep.include({ ipv4: null, ipv6: null, firewalls: [] });
    expect(routes()).to.have.deep.members([
      { destination: "0.0.0.0/0", gateway: stack().server("gateway").private_net[0]?.ip },
      { destination: "192.168.0.0/24", gateway: "10.0.2.2" },
    ]);
    const rules = stack().hetzner.rulesFor(stack().server("gateway"));
    expect(rules?.map(({ protocol }) => protocol)).to.deep.equal(["icmp"]);
    const { kubeconfig, monthlyCost } = await stack().outputs();
    expect(kubeconfig).to.not.include(`//${stack().server("gateway").public_net.ipv4?.ip ?? ""}:`);
    expect(monthlyCost.items.map(({ item, quantity }) => `${quantity} ${item}`)).to.include.members([
      "3 IPv4 address in hel1",
      "2 vault: volume of 100 GB",
      "1 balancer shop: lb11 in hel1",
    ]);
  });

  it("has the balancer, the volumes and the logins", async () => {
    expect(balanced()).to.have.members(["vault-1", "vault-2", "workers-1"]);
    expect(shop()?.targets.map(({ type }) => type)).to.have.members(["label_selector", "label_selector", "ip"]);
    const https = shop()?.services.find(({ protocol }) => protocol === "https");
    expect(https?.http?.certificates)
      .to.have.members([...stack().hetzner.project.certificates.keys()])
      .and.length(2);
    expect(volumes()).to.have.deep.members([volumeOf("vault-1", 100), volumeOf("vault-2", 100)]);
    await expectDisks(100, 2);
    for (const slot of ["control-1", "vault-1"]) {
      expect(registriesOn(slot)).to.deep.equal({
        mirrors: { "*": null, "docker.io": { endpoint: [`https://${REGISTRY}/v2`] } },
        configs: { [REGISTRY]: { auth: { username: "claw", password: OLD_PASSWORD } } },
      });
    }
    expect(stack().cluster.events.filter(({ kind }) => kind === "host-updated")).to.deep.equal([]);
  });

  it("refuses what would power a node off or lose its data", async () => {
    const text = await stack().upFails({ "nodePools.workers.private": true, "nodePools.vault.volume": "90Gi" });
    expect(text).to.match(/nodePools.workers.private is true, .*raise nodePools.workers.generation/);
    expect(text).to.include('nodePools.vault.volume is "90Gi", but a volume only grows; use 100Gi');
    stack().edit({ "nodePools.workers.private": undefined, "nodePools.vault.volume": "100Gi" });
  });

  it("takes an edit of every feature in one run, and touches only what was edited", async () => {
    const leaver = stack().server("vault-2");
    const [volume] = leaver.volumes;
    // What was true when the leaver was cordoned, and when its volume was taken away.
    const seen: { balanced?: string[]; nodeDeleted?: boolean } = {};
    const happened = (kind: string) =>
      stack().cluster.events.some((one) => one.kind === kind && one.name === leaver.name);
    const watch = setInterval(() => {
      if (happened("node-cordoned")) seen.balanced ??= balanced();
      if (leaver.volumes.length === 0) seen.nodeDeleted ??= happened("node-deleted");
    }, 10);
    // Long enough for two changes of one balancer to collide.
    Object.assign(stack().hetzner.delays, { delete_service: 400, update_service: 400 });
    await stack().setSecret(`registries["${REGISTRY}"].password`, NEW_PASSWORD);
    stack().edit({
      "nodePools.vault.count": 1,
      "nodePools.vault.volume": "150Gi",
      "nodePools.workers.count": 2,
      "network.routes": [{ destination: "192.168.0.0/24", gateway: "10.0.2.3" }],
      "loadBalancers.extra.shop.listeners": [
        secure,
        { ...mqtt, protocol: "http" },
        { ...plain, healthCheck: { path: "/ready" } },
      ],
      k3s: { debug: true },
    });
    // With a preview, in which a part that is replaced must not pass for one that the state has lost.
    const requests = await requestsOf(() => stack().pulumi(["up", "--yes"])).finally(() => clearInterval(watch));

    const onBalancers = requests.flatMap((line) => /^POST \/load_balancers.*\/(\w+)$/.exec(line)?.[1] ?? []);
    expect(onBalancers).to.deep.equal([
      "delete_service",
      "add_service",
      "update_service",
      "delete_service",
      "delete_service",
    ]);
    expect(shop()?.services.find(({ listen_port }) => listen_port === 8080)?.health_check.http?.path).to.equal(
      "/ready",
    );
    expect(routes()).to.deep.include({ destination: "192.168.0.0/24", gateway: "10.0.2.3" }).and.have.length(2);
    expect(requests.filter((line) => line.includes("poweroff"))).to.deep.equal([
      `POST /servers/${leaver.id}/actions/poweroff`,
    ]);
    expect(seen.balanced).to.have.members(["vault-1", "workers-1", "workers-2"]);
    expect([seen.nodeDeleted, requests.includes(`DELETE /volumes/${volume ?? 0}`)]).to.deep.equal([true, true]);
    expect(volumes()).to.deep.equal([volumeOf("vault-1", 150)]);
    await expectDisks(150, 1);
    for (const slot of ["control-1", "vault-1", "workers-1", "workers-2"]) {
      expect(JSON.stringify(registriesOn(slot))).to.include(NEW_PASSWORD);
      expect(onHost(slot, "/etc/rancher/k3s/config.yaml")).to.include("debug: true").and.not.include("nonroot");
    }
    const reads = requests.filter((line) => line === `GET /servers/${stack().server("workers-2").id}`);
    expect(reads, "a new node costs no request but the provider's own").to.have.length(1);
    expect(stack().cluster.incidents).to.deep.equal([]);
  });

  it("brings back a node whose removal was killed after the power-off, and then undone", async () => {
    const leaver = stack().server("workers-2");
    const kill = new AbortController();
    stack().hetzner.events.once("server.stopped", () => kill.abort());
    stack().edit({ "nodePools.workers.count": 1 });
    expect((await stack().attempt(UP, { signal: kill.signal })).code).to.equal(137);
    await stack().pulumi(["cancel", "--yes"]);
    expect([leaver.status, balanced().includes("workers-2")]).to.deep.equal(["off", false]);

    await stack().up({ "nodePools.workers.count": 2 });
    expect([stack().server("workers-2").id, leaver.status]).to.deep.equal([leaver.id, "running"]);
    expect(leaver.labels).to.include({ "clawfleet/web": "true" }).and.not.have.property("clawfleet/removal");
    expect(balanced()).to.include("workers-2");
    const node = (await stack().nodes()).find(({ metadata }) => metadata?.name === leaver.name);
    expect(node?.spec?.unschedulable).to.not.equal(true);
    expect(node?.spec?.taints?.map(({ key }) => key) ?? []).to.not.include("clawfleet/leaving");
  });

  it("shows no changes after a refresh, in at most ten requests, and leaks no login", async () => {
    await stack().pulumi(["refresh", "--yes", "--skip-preview"]);
    const requests = await requestsOf(async () => expect(await stack().preview()).to.deep.equal([]));
    // At a hundred nodes, servers and volumes take a second page each, and a DNS zone takes one request.
    expect(requests).to.have.length.at.most(10 - 3);
    await expectNoLeaks(stack(), [OLD_PASSWORD, NEW_PASSWORD]);
    const secrets = (await stack().list<V1Secret>("secrets")).flatMap(({ data = {} }) => Object.values(data));
    expect(secrets.map((value) => Buffer.from(value, "base64").toString()).join()).to.not.include(NEW_PASSWORD);
  });

  it("leaves nothing but the user's own certificate", async () => {
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal(["certificate shop"]);
  });
});
