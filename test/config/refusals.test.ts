import { expect } from "chai";
import * as fc from "fast-check";
import { SECTIONS } from "../../config/schema";
import { problemsOf, sshKey } from "../support/problems";
import { BACKUPS, configOf, type Settings } from "../support/stack";

const refusals = (settings: Settings): string[] => problemsOf(() => configOf(settings));
const pool = (workers: object): Settings => ({ nodePools: { workers } });

/** Each is refused with exactly one problem, which begins so. */
const REFUSED: [Settings, string][] = [
  [{ controlPlane: { count: 2 } }, "controlPlane.count is 2, but etcd needs an odd number; use 1 or 3"],
  [{ controlPlane: { count: 0 } }, "controlPlane.count is 0, but must be a whole number from 1 to 7"],
  [{ controlplane: { count: 3 } }, "controlplane is set, but there is no such key; did you mean controlPlane?"],
  [{ sso: { a: 1 } }, "sso is set, but there is no such key; use one of "],
  [{ tags: { a: 1 } }, "tags is set, but there is no such key; use one of "],
  [{ tsl: { a: 1 } }, "tsl is set, but there is no such key; did you mean tls?"],
  [
    { ingress: { namespaces: ["help", "clawmanager-user-7"] } },
    'ingress.namespaces[1] is "clawmanager-user-7", which belongs to the platform; use a namespace of your own',
  ],
  [pool({ cuont: 3 }), "nodePools.workers.cuont is 3, but there is no such key; did you mean count?"],
  [pool({ location: "fsn1" }), "nodePools.workers.location is set, but there is no such key; did you mean locations?"],
  [pool({ maxUnavailable: 2 }), "nodePools.workers.maxUnavailable is 2, but this pool stores volume replicas"],
  [
    { controlPlane: { maxUnavailable: "25%", storage: false }, ...pool({}) },
    'controlPlane.maxUnavailable is "25%", but etcd needs a majority',
  ],
  [pool({ maxUnavailable: 0 }), "nodePools.workers.maxUnavailable is 0, but must be a number of nodes from 1"],
  [pool({ maxUnavailable: "150%" }), 'nodePools.workers.maxUnavailable is "150%", but must be a number of nodes'],
  [
    pool({ maxUnavailable: 0.25 }),
    "nodePools.workers.maxUnavailable is 0.25, which is less than one node; for a share of the pool, write 25%",
  ],
  [pool({ count: 1.5 }), "nodePools.workers.count is 1.5, but must be a whole number"],
  [
    pool({ locations: ["fsn"] }),
    'nodePools.workers.locations[0] is "fsn", which is not a Hetzner location; did you mean fsn1?',
  ],
  [pool({ locations: [] }), "nodePools.workers.locations is [], but must name at least one"],
  [pool({ locations: ["fsn1", "ash"] }), 'nodePools.workers.locations is ["fsn1","ash"], but a network spans one zone'],
  [pool({ taints: "gpu" }), 'nodePools.workers.taints[0] is "gpu", but must be key=value:Effect'],
  [pool({ taints: ["a=1:NoSchedule", "a=2:NoSchedule"] }), "nodePools.workers.taints is "],
  [pool({ labels: { a: "$(reboot)" } }), 'nodePools.workers.labels.a is "$(reboot)", but a label\'s value is'],
  [
    pool({ labels: { "kubernetes.io/hostname": "a" } }),
    'nodePools.workers.labels.kubernetes.io/hostname is "kubernetes.io/hostname", which the cluster itself sets',
  ],
  [
    pool({ count: 25 }),
    'loadBalancers.web.type is "lb11", which takes 25 targets, but 26 nodes serve the web; use lb21',
  ],
  [
    { ...pool({ count: 100 }), loadBalancers: { web: { type: "lb31" } } },
    "nodePools.workers.count is 100, which makes 101 servers, but a network holds 100; remove 1",
  ],
  [{ nodePools: [{ name: "workers" }] }, 'nodePools is [{"name":"workers"}], but must be a map such as'],
  [{ nodePools: { control: {} } }, 'nodePools.control is "control", a name that clawfleet uses'],
  [{ nodePools: { Big_Pool: {} } }, 'nodePools.Big_Pool is "Big_Pool", but a pool\'s name goes into host names'],
  [
    { network: { cidr: "10.0.0.0/8", serviceCidr: "192.168.0.0/16" } },
    'network.cidr is "10.0.0.0/8", which overlaps network.podCidr (10.42.0.0/16)',
  ],
  [{ network: { cidr: "172.31.0.0/16" } }, 'network.cidr is "172.31.0.0/16", which overlaps 172.31.1.1'],
  [
    { network: { cidr: "8.8.0.0/16" } },
    'network.cidr is "8.8.0.0/16", but must be an IPv4 range from /8 to /24 within',
  ],
  [
    { ...pool({ count: 4 }), network: { podCidr: "10.42.0.0/22" } },
    'network.podCidr is "10.42.0.0/22", but each of the 5 nodes needs a /24 of it; use a /21',
  ],
  [
    { access: { webCidrs: "203.0.113.7/24" } },
    'access.webCidrs[0] is "203.0.113.7/24", which could mean a range or one address; write 203.0.113.0/24 or 203.0.113.7',
  ],
  [{ access: { webCidrs: "010.1" } }, 'access.webCidrs[0] is "010.1", but must be an IP address'],
  [{ access: { apiCidrs: [""] } }, 'access.apiCidrs[0] is "", but must be an IP address'],
  [{ access: { apiCidrs: "2001:db8::/48" } }, 'access.apiCidrs is ["2001:db8::/48"], but the API is reached over IPv4'],
  [{ access: { sshCidrs: "203.0.113.7" } }, 'access.sshCidrs is ["203.0.113.7/32"], but no key could log in'],
  [
    { access: { sshKeys: "~/.ssh/id.pub" } },
    'access.sshKeys[0] is "~/.ssh/id.pub", but must be the text of a public key',
  ],
  [{ access: { sshKeys: sshKey(1).slice(0, -8) } }, "access.sshKeys[0] is "],
  [
    { storage: { replicas: 2 } },
    "storage.replicas is 2, but each replica needs a storage node of its own, and there is 1; lower it to 1",
  ],
  [
    { storage: { volumes: { mysql: 20 } } },
    "storage.volumes.mysql is 20, but must be a size with a unit, such as 20Gi",
  ],
  [
    { controlPlane: { schedulable: false, storage: true } },
    "controlPlane.schedulable is false, and no untainted node is left",
  ],
  [
    { ...pool({}), workloads: { mysql: { pool: "worker" } } },
    'workloads.mysql.pool is "worker", but no such pool has nodes; did you mean workers?',
  ],
  [
    { workloads: { app: { memory: "512m" } } },
    'workloads.app.memory is "512m", which Kubernetes reads as thousandths of a byte; write 512Mi',
  ],
  [
    { workloads: { app: { memoryLimit: "128Mi" } } },
    'workloads.app.memoryLimit is "128Mi", which is below the request of 256Mi',
  ],
  [{ workloads: { openclaw: { replicas: 2 } } }, "workloads.openclaw.replicas is 2, but there is no such key"],
  [
    { release: { k3s: "1.36.5" } },
    'release.k3s is "1.36.5", but k3s may have several builds of it; name one, such as v1.36.5+k3s1',
  ],
  [
    { release: { k3s: "v1.37.1+k3s1" } },
    'release.k3s is "v1.37.1+k3s1", but Longhorn v1.12.0 supports Kubernetes 1.33 to 1.36',
  ],
  [
    { release: { images: { app: "example.com/app:latest" } } },
    'release.images.app is "example.com/app:latest", which changes under you',
  ],
  [
    { release: { images: { app: "example.com:5000/app" } } },
    'release.images.app is "example.com:5000/app", but must be an image with a tag or digest',
  ],
  [
    { secrets: { "minio-root-password": "minioadmin123" } },
    "secrets.minio-root-password is [secret], a published default",
  ],
  [
    { secrets: { "jwt-secret": "long enough, surely" }, secretGenerations: { "jwt-secret": 2 } },
    "secretGenerations.jwt-secret is 2, but secrets.jwt-secret supplies the value",
  ],
  [
    { secrets: { "minio-root-user": "same", "minio-access-key": "same" } },
    "secrets.minio-access-key is [secret], the same as minio-root-user",
  ],
  [
    { objectStorage: { endpoint: "s3.example.com", accessKey: "abc", secretKey: "12345678" } },
    "objectStorage.bucket is not set, but must be a bucket name",
  ],
  [{ domain: "claw.example.com/{{ x }}" }, 'domain is "claw.example.com/{{ x }}", but must be a host name'],
  [
    { domain: "claw.notexample.com", dns: { zone: "example.com" } },
    'domain is "claw.notexample.com", but dns.zone is example.com',
  ],
  [{ tls: { email: "ops@example.com" } }, "domain is not set, but the tls settings need one"],
  [
    { nodes: { "test-control-1-abcde": { drain: true } } },
    "nodes.test-control-1-abcde is set, but no node has that pool and slot; did you mean control-1?",
  ],
  [{ k3s: { "cluster-cidr": "10.1.0.0/16" } }, "k3s.cluster-cidr is set, but it follows from clawfleet:network"],
  [{ reboots: { timeZone: "Mars/Olympus" } }, 'reboots.timeZone is "Mars/Olympus", but must be a time zone'],
  [pool({ labels: ["storage"] }), 'nodePools.workers.labels[0] is "storage", but must be key=value'],
  [pool({ labels: ["a=1", { key: "a", value: 2 }] }), "nodePools.workers.labels[1] is {"],
  [
    pool({ taints: "node.kubernetes.io/not-ready:NoSchedule" }),
    'nodePools.workers.taints[0] is "node.kubernetes.io/not-ready:NoSchedule", a key which the cluster itself sets',
  ],
  [
    { backups: { ...BACKUPS, endpoint: "claw.hel1.your-objectstorage.com" } },
    'backups.endpoint is "claw.hel1.your-objectstorage.com", which is the host of the bucket claw and not of the server; use https://hel1.your-objectstorage.com',
  ],
  [
    { objectStorage: { ...BACKUPS, endpoint: "https://a.b.s3.eu-west-1.amazonaws.com" } },
    'objectStorage.endpoint is "https://a.b.s3.eu-west-1.amazonaws.com", which is the host of the bucket a.b and not of the server; use https://s3.eu-west-1.amazonaws.com',
  ],
  [
    { registries: { "ghcr.io": { username: "a", password: "b\u0085c" } } },
    "registries.ghcr.io.password is [secret], but holds an invisible control character",
  ],
  ...["(a", "a(?=b)", "<<"].map((pattern): [Settings, string] => [
    { registries: { "ghcr.io": { mirrors: "m.example.com", rewrite: { [pattern]: "b" } } } },
    `registries.ghcr.io.rewrite.${pattern} is "${pattern}", but must be a regular expression`,
  ]),
  [{ access: { trustedProxies: "0.0.0.0/0" } }, 'access.trustedProxies is ["0.0.0.0/0"], but then anyone could claim'],
  [
    { access: { trustedProxies: "192.0.2.0/24", webCidrs: "203.0.113.7" } },
    'access.trustedProxies is ["192.0.2.0/24"], but access.webCidrs, which judges who connects, keeps them all out',
  ],
  [{ release: { k3s: "v1.036.5+k3s1" } }, 'release.k3s is "v1.036.5+k3s1", but must be a k3s release'],
  [
    { k3s: { "etcd-snapshot-schedule-cron": "99 99 99 99 99" } },
    'k3s.etcd-snapshot-schedule-cron is "99 99 99 99 99", but must be a cron line',
  ],
  [{ protect: "maybe" }, 'protect is "maybe", but must be true or false'],
];

describe("bad config", () => {
  for (const [settings, message] of REFUSED) {
    it(message.slice(0, 110), () => {
      expect(refusals(settings).map((line) => line.slice(0, message.length))).to.deep.equal([message]);
    });
  }

  it("is reported all at once", () => {
    const lines = refusals({
      controlPlane: { count: 4, typ: 1 },
      network: { cidr: "10.42.0.0/16" },
      protect: 7,
      sotrage: {},
    });
    expect(lines.map((line) => line.split(" ")[0])).to.have.members([
      "controlPlane.count",
      "controlPlane.typ",
      "network.cidr",
      "protect",
      "sotrage",
    ]);
  });

  it("is reported with the rules across keys that the valid parts break", () => {
    const lines = refusals({
      controlPlane: { count: 2 },
      nodePools: { far: { locations: ["ash"] } },
      storage: { replicas: 9 },
    });
    expect(lines.map((line) => line.split(" ")[0])).to.have.members([
      "controlPlane.count",
      "nodePools.far.locations",
      "storage.replicas",
    ]);
  });

  it("never echoes a secret, wherever it was put", () => {
    const secret = "hunter2";
    const lines = refusals({
      secrets: { "jwt-secret": secret, jwtSecret: secret },
      secrest: { "jwt-secret": secret },
      objectStorage: {
        endpoint: `https://key:${secret}@s3.example.com`,
        bucket: "abc",
        accessKey: "abc",
        secretKey: secret,
        secret,
      },
      access: { sshKeys: `-----BEGIN OPENSSH PRIVATE KEY-----\n${secret}\n-----END OPENSSH PRIVATE KEY-----` },
      tls: { privateKey: secret },
    });
    expect(lines).to.have.length(8);
    expect(lines.join()).to.not.include(secret);
  });

  it("never crashes the parser", () => {
    const names = fc.constantFrom(
      "count",
      "cidr",
      "locations",
      "taints",
      "labels",
      "images",
      "app",
      "sshKeys",
      "__proto__",
      "days",
    );
    const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.dictionary(names, fc.jsonValue({ maxDepth: 2 })));
    const property = fc.property(fc.dictionary(fc.constantFrom(...Object.keys(SECTIONS)), value), (settings) => {
      for (const line of refusals(settings)) expect(line).to.match(/^[^]+ is [^]+, [a-z]/);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
