import { expect } from "chai";
import { hostFiles, hostRevision } from "../../plan/boot/host-files";
import { LARGEST_SECRETS, nodeUserData, withEncryptedLogins } from "../../plan/boot/user-data";
import { emptyProject, type HetznerProject, type LiveFleet } from "../../plan/fleet/project";
import { problemsOf } from "../support/problems";
import { declaredBy, ofKind, planOf, type Settings } from "../support/stack";

const pool = (workers: object): Settings => ({ nodePools: { workers: { count: 2, ...workers } } });
const route = (...routes: object[]): Settings => ({
  network: { routes: routes.map((one) => ({ destination: "192.168.0.0/24", gateway: "10.0.2.2", ...one })) },
});
const MQTT = { listeners: [{ port: 1883 }], targets: { pools: "workers" } };
const balancer = (shop: object, workers: object = {}): Settings => ({
  ...pool(workers),
  loadBalancers: { web: { type: "lb31" }, extra: { shop: { ...MQTT, ...shop } } },
});
const listener = (one: object): Settings => balancer({ listeners: [{ port: 443, ...one }] });
const ports = (...all: number[]) => all.map((port) => ({ port }));
const https = { protocol: "https", domains: "shop.example.com" };

/** The project after an `up` of `settings`. */
function deployed(settings: Settings, more: Partial<LiveFleet> = {}): HetznerProject {
  const { nodes, gateway } = planOf(settings).fleet;
  const servers = [...nodes, ...(gateway ? [gateway] : [])].map(({ name, serverLabels: labels }, id) => ({
    id,
    name,
    labels,
  }));
  const volumesGib = Object.fromEntries(nodes.map(({ name, volumeGib = 0 }) => [name, volumeGib]));
  return { ...emptyProject(), fleet: { servers, objects: [], founded: true, volumesGib, ...more } };
}

const withoutNat = deployed({ access: { apiCidrs: "192.0.2.1" } });
for (const { labels } of withoutNat.fleet.servers) delete labels["clawfleet/nat"];

const LB = "loadBalancers.extra.shop";

/** Each is refused with exactly one problem, which begins so. */
const REFUSED: [Settings, string, HetznerProject?][] = [
  [pool({ private: true }), "nodePools.workers.private is true, but Hetzner would power", deployed(pool({}))],
  [pool({}), "nodePools.workers.private is false, but Hetzner would power", deployed(pool({ private: true }))],
  [pool({ private: true }), "nodePools.workers.private is true, but the gateway is from a release without", withoutNat],
  [pool({ volume: "5Gi" }), "nodePools.workers.volume is 5, but a Hetzner Volume holds from 10Gi"],
  [pool({ volume: 100 }), "nodePools.workers.volume is 100, but must be a size with a unit"],
  [pool({ volume: "50Gi", storage: false }), 'nodePools.workers.volume is "50Gi", but only a storage node'],
  [pool({ volume: "100Gi" }), 'nodePools.workers.volume is "100Gi", but its nodes keep', deployed(pool({}))],
  [pool({}), "nodePools.workers.volume is not set, but its nodes keep", deployed(pool({ volume: "100Gi" }))],
  [
    pool({ volume: "99Gi" }),
    'nodePools.workers.volume is "99Gi", but a volume only',
    deployed(pool({ volume: "100Gi" })),
  ],
  [
    { controlPlane: { volume: "100Gi" }, storage: { volumes: { mysql: "98Gi" } } },
    'storage.volumes.mysql is "98Gi", which does not fit the fleet: with storage.replicas at 1 there is room for 35Gi',
  ],
  [route({ destination: "8.8.8.0/24" }), 'network.routes[0].destination is "8.8.8.0/24", but Hetzner routes only'],
  [
    route({ destination: "10.0.1.128/25" }),
    'network.routes[0].destination is "10.0.1.128/25", which overlaps the nodes\'',
  ],
  [
    route({ destination: "10.42.1.0/24" }),
    'network.routes[0].destination is "10.42.1.0/24", which overlaps network.podCidr',
  ],
  [route({ destination: "172.16.0.0/12" }), 'network.routes[0].destination is "172.16.0.0/12", which overlaps every'],
  [
    route({}, { destination: "192.168.0.7" }),
    'network.routes[1].destination is "192.168.0.7/32", which overlaps network.routes[0]',
  ],
  [
    route({}),
    'network.routes[0].destination is "192.168.0.0/24", which overlaps the network\'s present',
    deployed({}, { routes: ["192.168.0.0/16"] }),
  ],
  [
    { ...route({ destination: "0.0.0.0/0" }), ...pool({ private: true }) },
    'network.routes[0].destination is "0.0.0.0/0", but nodePools.workers is private',
  ],
  [route({ gateway: "10.0.0.1" }), 'network.routes[0].gateway is "10.0.0.1", which Hetzner reserves'],
  [route({ gateway: "10.1.0.5" }), 'network.routes[0].gateway is "10.1.0.5", but must be a host within'],
  [route({ gateway: "10.0.0.12" }), 'network.routes[0].gateway is "10.0.0.12", which is clawfleet\'s own'],
  [route({ gateway: undefined }), "network.routes[0].gateway is not set, but must be one IPv4 address"],
  [route({ destination: "10.0.9.0/24", pods: true }), "network.routes[0].pods is true, but pods are kept"],
  [balancer({ listeners: [] }), `${LB}.listeners is not set, but it needs one`],
  [balancer({ targets: {} }), `${LB}.targets is not set, but it needs some`],
  [
    balancer({ targets: { pools: "worker" } }),
    `${LB}.targets.pools is "worker", but there is no such pool; did you mean workers?`,
  ],
  [balancer({ targets: { labels: "tier" } }), `${LB}.targets.labels[0] is "tier", but must be key=value`],
  [balancer({ public: false, targets: { addresses: "192.0.2.1" } }), `${LB}.targets.addresses is ["192.0.2.1"], but`],
  [balancer({ listeners: ports(1, 1) }), `${LB}.listeners[1].port is 1, which another listener has`],
  [
    balancer({ listeners: ports(1, 2, 3, 4, 5, 6) }),
    `${LB}.type is "lb11", which takes 5 listeners, but it would have 6; use lb21`,
  ],
  [
    balancer({ listeners: ports(1, 2, 3, 4, 5) }),
    `${LB}.type is "lb11", which takes 5 listeners, but it would have 6 until`,
    deployed(pool({}), { objects: ["LoadBalancerService test-lb-shop 6/tcp"] }),
  ],
  [balancer({}, { count: 26 }), `${LB}.type is "lb11", which takes 25 targets, but it would have 26`],
  [
    balancer({}, { count: 13, generation: 2 }),
    `${LB}.type is "lb11", which takes 25 targets, but it would have 26`,
    deployed(balancer({}, { count: 13 })),
  ],
  [balancer({ privateIp: "10.0.0.12" }), `${LB}.privateIp is "10.0.0.12", but must be from 10.0.0.32 to 10.0.0.126`],
  [
    balancer({ privateIp: "10.0.0.40" }),
    `${LB}.privateIp is "10.0.0.40", which balancer test-lb-old has`,
    deployed({}, { balancerAddresses: { "10.0.0.40": "test-lb-old" } }),
  ],
  [
    balancer({ privateIp: "10.0.0.40" }),
    `${LB}.privateIp is "10.0.0.40", but the balancer would lose`,
    deployed({}, { balancerAddresses: { "10.0.0.41": "test-lb-shop" } }),
  ],
  [listener({ targetPort: 22 }), `${LB}.listeners[0].targetPort is 22, which would open SSH`],
  [
    balancer({ listeners: ports(6443), targets: { labels: "clawfleet/role=server" } }),
    `${LB}.listeners[0].targetPort is 6443, which would open the Kubernetes API`,
  ],
  [listener({ protocol: "https" }), `${LB}.listeners[0].protocol is "https", which needs a certificate`],
  [listener({ certificates: "a" }), `${LB}.listeners[0].certificates is ["a"], but a tcp listener has no use`],
  [
    listener({ ...https, certificates: "shpo" }),
    `${LB}.listeners[0].certificates is "shpo", but the Hetzner project has no such certificate; did you mean shop?`,
    deployed({}, { certificates: { shop: 7 } }),
  ],
  [
    listener({ ...https, port: 8443, redirectHttp: true }),
    `${LB}.listeners[0].redirectHttp is true, but Hetzner redirects only`,
  ],
  [
    listener({ healthCheck: { protocol: "tcp", path: "/" } }),
    `${LB}.listeners[0].healthCheck.protocol is "tcp", which has no path`,
  ],
  [
    listener({ healthCheck: { timeoutSeconds: 20 } }),
    `${LB}.listeners[0].healthCheck.timeoutSeconds is 20, but a check must end`,
  ],
  [
    { registries: { "ghcr.io": { password: "hunter2" } } },
    "registries.ghcr.io.username is not set, but a username and a password",
  ],
  [{ registries: { "ghcr.io": "claw:hunter2" } }, "registries.ghcr.io is [secret], but must be a map"],
  [{ registries: { "*": { username: "a", password: "hunter2" } } }, "registries.*.password is set, but every registry"],
  [
    { registries: { "ghcr.io": { mirrors: "https://a:hunter2@m.example.com" } } },
    "registries.ghcr.io.mirrors[0] is an address with a password in it, but a login belongs",
  ],
  [
    { registries: { "ghcr.io": { rewrite: { a: "b" } } } },
    'registries.ghcr.io.rewrite is {"a":"b"}, but it applies only to mirrors',
  ],
  [{ k3s: { "kublet-arg": "v=2" } }, "k3s.kublet-arg is set, but there is no such key; did you mean kubelet-arg?"],
  [
    { k3s: { "etcd-s3-secret-key": "hunter2" } },
    "k3s.etcd-s3-secret-key is set, but clawfleet sets where snapshots go",
  ],
];

describe("the fleet's features", () => {
  for (const [settings, expected, project] of REFUSED) {
    it(`refuses: ${expected}`, () => {
      const problems = problemsOf(() => planOf(settings, project));
      expect(problems.map((line) => line.slice(0, expected.length))).to.deep.equal([expected]);
      expect(problems.join()).to.not.include("hunter2");
    });
  }

  it("reports a k3s key that is not the user's together with a mistyped one", () => {
    const problems = problemsOf(() => planOf({ k3s: { "node-label": "a=b", debgu: true } }));
    expect(problems.join("\n")).to.match(
      /node-label is set, but a pool sets.*\n.*debgu is true.*did you mean debug\?$/,
    );
  });

  it("takes a change of privacy or disk with a new generation, and growth without one", () => {
    const project = deployed(pool({ volume: "100Gi" }));
    expect(problemsOf(() => planOf(pool({ private: true, generation: 2 }), project))).to.deep.equal([]);
    const grown = planOf(pool({ volume: "1Ti" }), project).fleet.nodes;
    expect(grown.map(({ name }) => name)).to.deep.equal(project.fleet.servers.map(({ name }) => name));
  });

  it("changes nothing about other hosts for a private pool with volumes", () => {
    const revision = ({ boot, fleet } = planOf()) =>
      fleet.nodes.slice(0, 1).map((node) => hostRevision(boot.host, node));
    expect(revision(planOf(pool({ private: true, volume: "100Gi" })))).to.deep.equal(revision());
  });

  it("prices the gateway, volumes and balancers, and no address for a private node", () => {
    const [before, after] = [planOf(pool({})), planOf(balancer({}, { private: true, volume: "100Gi" }))];
    const [gateway, twoVolumes, lb11, lb31] = [5.99 + 0.5, 2 * 5.72, 6.99, 42.49];
    expect(after.cost.total - before.cost.total).to.be.closeTo(
      gateway - 2 * 0.5 + twoVolumes + lb11 + lb31 - lb11,
      0.001,
    );
  });

  it("plans a balancer alike whatever the order of its parts, at an address that must never move", () => {
    const plan = (shop: object) => planOf(balancer(shop)).fleet.balancers.extra;
    const first = plan({ listeners: ports(2, 1), targets: { labels: ["b=2, a=1", "c=3"] } });
    expect(plan({ listeners: ports(1, 2), targets: { labels: ["c=3", "a=1,b=2"] } })).to.deep.equal(first);
    expect(first[0]?.privateIp).to.equal("10.0.0.59");
  });

  it("lets a balancer serve port 22 of servers that are not the fleet's", () => {
    expect(problemsOf(() => planOf(balancer({ listeners: ports(22), targets: { labels: "role=git" } })))).to.deep.equal(
      [],
    );
  });

  it("gives a host a new revision for a new password, and the password in no file", () => {
    const hosts = ["hunter2", "hunter3"].map((password) => {
      const { boot, fleet } = planOf({ registries: { "ghcr.io": { username: "claw", password } } });
      const host = withEncryptedLogins(boot.host, fleet, "token");
      const texts = fleet.nodes.map((node) => [host, hostFiles(host, node), nodeUserData(boot, node, LARGEST_SECRETS)]);
      expect(JSON.stringify(texts)).to.not.include(password);
      return fleet.nodes.map((node) => hostRevision(host, node));
    });
    expect(hosts[0]).to.not.deep.equal(hosts[1]);
  });

  it("has room in the first server's user data for all features at once", () => {
    const registries = { "ghcr.io": { username: "claw", password: "p".repeat(100) } };
    const settings = { ...route({}), registries, controlPlane: { private: true, volume: "100Gi" } };
    expect(problemsOf(() => planOf(settings))).to.deep.equal([]);
  });

  it("lets a private node leave before its volume, its server and its way out go", async () => {
    const all = await declaredBy({ controlPlane: { private: true, volume: "100Gi" } });
    const needs = (kind: string) =>
      ofKind(all, kind)
        .flatMap(({ options }) => options.dependsOn ?? [])
        .join();
    expect(needs("Member")).to.include("Volume").and.include("GatewayReady");
    expect(needs("Volume")).to.include("Server");
    expect(needs("GatewayReady")).to.include("NetworkRoute").and.include("fleet-gateway");
  });
});
