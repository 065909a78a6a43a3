import { expect } from "chai";
import { BACKUPS, declaredBy, planOf, type Settings } from "../../support/stack";
import { allows, type Endpoint, type Policy, type Port } from "./evaluator";
import { partiesOf, policiesOf } from "./parties";

/** Every port that something listens on, and those next to the gateways' range. */
const TCP = [22, 53, 80, 443, 2049, 2379, 3000, 3001, 3306, 6379, 6443, 8000, 8081, 8082, 8089, 8443, 9000, 9001];
const MORE_TCP = [9500, 9502, 10250, 19090, 19999, 20000, 20150, 20299, 20300, 30443];
const PORTS = new Map<string, Port>([
  ...[...TCP, ...MORE_TCP].map((number) => [`${number}`, { protocol: "TCP", number }] as const),
  ...[53, 443, 9001].map((number) => [`${number}/udp`, { protocol: "UDP", number }] as const),
]);
const ANY = [...PORTS.keys()].join(" ");

type Row = [from: string[], to: string[], ports: string];

const APP = "clawmanager-app";
const [BOOTSTRAP, BUCKET] = ["clawmanager-bootstrap", "clawmanager-bucket"];
const LITE = ["openclaw-runtime", "hermes-runtime"];
const PRO = ["Pro instance", "other user's Pro instance"];
const NODES = ["node", "node by its tunnel", "node by its bridge"];
const LONGHORN = ["Longhorn API", "Longhorn UI", "Longhorn NFS"];
const UNFENCED = [
  ...PRO,
  "metrics-server",
  "foreign pod labelled as an instance",
  ...["the app", "Traefik"].map((name) => `user's pod labelled as ${name}`),
];

/** With DNS, all that may pass. */
const ALWAYS: Row[] = [
  [["web balancer"], ["traefik"], "8000 8081 8443"],
  [["traefik"], [APP], "8443"],
  [[APP, BOOTSTRAP], ["mysql"], "3306"],
  [[APP, BOOTSTRAP], ["node"], "6443"],
  [[APP], ["clawmanager-redis", "clawmanager-team-redis"], "6379"],
  [[APP], ["skill-scanner"], "8000"],
  [[APP], LITE, "19090 20000 20150 20299"],
  [[APP], PRO, "3000 3001 8082"],
  [[APP, ...LITE, ...PRO], [APP], "9001"],
  [[...LITE, ...PRO], ["clawmanager-team-redis"], "6379"],
  [[APP, ...LITE, "skill-scanner"], ["internet"], ANY],
  [[...NODES, ...LONGHORN], LONGHORN, ANY],
];
const BUILT_IN_STORE: Row = [[APP, BUCKET], ["minio"], "9000"];

const STACKS: Record<string, { settings: Settings; rows: Row[] }> = {
  "by default": { settings: {}, rows: [...ALWAYS, BUILT_IN_STORE] },
  "with the user's own S3": {
    settings: {
      objectStorage: { endpoint: "s3.example.com", bucket: "claw", accessKey: "key", secretKey: "long secret" },
    },
    rows: [...ALWAYS, [[BUCKET], ["internet"], ANY]],
  },
  "with backups": {
    settings: { backups: BACKUPS },
    rows: [
      ...ALWAYS,
      BUILT_IN_STORE,
      [["mysql-dump"], ["mysql"], "3306"],
      // The bucket may be on a private network, so its port is open to all that has no policy of its own.
      [["mysql-dump"], ["internet", "web balancer", "API balancer", ...NODES, ...UNFENCED], "443"],
    ],
  },
  "with a domain, in other address ranges": {
    settings: {
      domain: "claw.example.com",
      network: { cidr: "192.168.0.0/24", podCidr: "172.20.0.0/22", serviceCidr: "172.21.0.0/16" },
    },
    rows: [...ALWAYS, BUILT_IN_STORE, [["traefik"], ["ACME solver"], "8089"]],
  },
};

const isFenced = ({ pod }: Endpoint): boolean => /^(clawmanager-system|clawfleet-edge)$/.test(pod?.namespace ?? "");
const isGuarded = (party: Endpoint): boolean => isFenced(party) || party.pod?.namespace === "longhorn-system";

for (const [stack, { settings, rows }] of Object.entries(STACKS)) {
  describe(`network policies ${stack}`, () => {
    let policies: Policy[];
    let parties: Record<string, Endpoint>;

    function openPorts(from: string, to: string): string {
      const [source, target] = [parties[from], parties[to]];
      if (!source || !target) throw new Error(`There is no ${source ? to : from}`);
      return [...PORTS].flatMap(([name, port]) => (allows(policies, source, target, port) ? [name] : [])).join(" ");
    }

    const named = (test: (party: Endpoint) => boolean): string[] =>
      Object.entries(parties).flatMap(([name, party]) => (test(party) ? [name] : []));

    before(async () => {
      const declared = await declaredBy(settings);
      policies = policiesOf(declared);
      parties = partiesOf(declared, planOf(settings).fleet.network);
    });

    for (const [sources, targets, ports] of rows) {
      it(`let ${sources.join(", ")} reach ${targets.join(", ")} on ${ports === ANY ? "any port" : ports}`, () => {
        for (const from of sources)
          for (const to of targets) expect(openPorts(from, to), `${from} to ${to}`).to.equal(ports);
      });
    }

    it("let every pod reach DNS", () => {
      for (const from of named(isFenced)) {
        expect(openPorts(from, "DNS"), from).to.equal(from === "mysql-dump" ? "53 443 53/udp" : "53 53/udp");
      }
    });

    it("let nothing else leave ClawManager or the edge, or enter those or Longhorn", () => {
      const pairs = [
        ...named(isFenced).flatMap((from) => named(() => true).map((to) => [from, to] as const)),
        ...named((party) => !isFenced(party)).flatMap((from) => named(isGuarded).map((to) => [from, to] as const)),
      ];
      const forbidden = pairs.filter(
        ([from, to]) =>
          to !== "DNS" && !rows.some(([sources, targets]) => sources.includes(from) && targets.includes(to)),
      );
      expect(forbidden).to.deep.include.members([
        ...[APP, ...LITE, ...PRO].flatMap((agent) => LONGHORN.map((part) => [agent, part])),
        ...[...LITE, ...PRO].flatMap((agent) => ["clawmanager-redis", "mysql"].map((store) => [agent, store])),
        ...[APP, ...LITE].flatMap((agent) => ["metadata service", "API balancer"].map((host) => [agent, host])),
        ...LITE.map((agent) => [agent, "node"]),
      ]);
      const open = forbidden.map(([from, to]) => `${from} to ${to}: ${openPorts(from, to)}`);
      expect(open.filter((line) => !line.endsWith(": "))).to.deep.equal([]);
    });

    it("cannot bind a namespace that is created later, so its way to nodes and metadata is the host rules' to close", () => {
      for (const to of ["internet", "DNS", "other user's Pro instance", "node", "metadata service"]) {
        expect(openPorts("Pro instance", to), to).to.equal(ANY);
      }
    });
  });
}
