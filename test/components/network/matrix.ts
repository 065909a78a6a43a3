/** Who may reach whom, on which port. */
import { BACKUPS, type Settings } from "../../support/stack";
import type { Endpoint, Port } from "./evaluator";

/** Every port that something listens on, and those next to the gateways' range. */
const TCP = [22, 53, 80, 443, 2049, 2379, 3000, 3001, 3128, 3306, 6379, 6443, 8000, 8081, 8082, 8089, 8443, 9000, 9001];
const MORE_TCP = [9500, 9502, 10250, 19090, 19999, 20000, 20150, 20299, 20300, 30443];
export const PORTS = new Map<string, Port>([
  ...[...TCP, ...MORE_TCP].map((number) => [`${number}`, { protocol: "TCP", number }] as const),
  ...[53, 443, 9001].map((number) => [`${number}/udp`, { protocol: "UDP", number }] as const),
]);
export const ANY = [...PORTS.keys()].join(" ");

/** The parties are named as `partiesOf` names them, and the ports, separated by spaces, as in `PORTS`. */
export type Row = [from: string[], to: string[], ports: string];

export const APP = "clawmanager-app";
const [BOOTSTRAP, BUCKET] = ["clawmanager-bootstrap", "clawmanager-bucket"];
export const LITE = ["openclaw-runtime", "upgraded OpenClaw runtime", "hermes-runtime"];
const TEAM = ["Pro instance", "its teammate"];
const STRANGER = "other user's Pro instance";
export const PRO = [...TEAM, STRANGER];
const IMPOSTORS = ["the app", "Traefik"].map((name) => `user's pod labelled as ${name}`);
const NODES = ["node", "node by its tunnel", "node by its bridge"];
export const LONGHORN = ["Longhorn API", "Longhorn UI", "Longhorn NFS"];
const UNFENCED = ["metrics-server", "foreign pod labelled as an instance", "model server", "directory"];

/** With DNS, all that may pass. */
const ALWAYS: Row[] = [
  [["web balancer"], ["traefik"], "8000 8081 8443"],
  [["traefik"], [APP], "8443"],
  [[APP, BOOTSTRAP, "clawmanager-user-count"], ["mysql"], "3306"],
  [[APP, BOOTSTRAP], ["node"], "6443"],
  [[APP], ["clawmanager-redis"], "6379"],
  [[APP], ["skill-scanner"], "8000"],
  [[APP], LITE, "19090 20000 20150 20299"],
  [[APP], PRO, "3000 3001 8082"],
  [[...LITE, ...PRO], [APP], "9001"],
  [[APP, ...LITE, "skill-scanner"], ["internet"], ANY],
  // A user's own pods reach each other.
  ...[TEAM, [STRANGER], IMPOSTORS].map((own): Row => [own, own, ANY]),
  [[APP, ...LITE, ...PRO], ["clawmanager-team-redis"], "6379"],
  [[...NODES, ...LONGHORN], LONGHORN, ANY],
];
const USUAL: Row[] = [...ALWAYS, [[...PRO, ...IMPOSTORS], ["internet"], ANY]];
const BUILT_IN_STORE: Row = [[APP, BUCKET], ["minio"], "9000"];

export const STACKS: Record<string, { settings: Settings; rows: Row[] }> = {
  "by default": { settings: {}, rows: [...USUAL, BUILT_IN_STORE] },
  "with locked instances": {
    settings: { app: { instanceNetworkLock: true } },
    rows: [...ALWAYS, BUILT_IN_STORE],
  },
  "with private servers": {
    settings: {
      app: {
        privateServers: [
          { address: "10.0.2.5", port: 443 },
          { namespace: "models", port: 8000 },
        ],
      },
    },
    rows: [...USUAL, BUILT_IN_STORE, [[APP], ["directory"], "443"], [[APP], ["model server"], "8000"]],
  },
  "with the user's own S3": {
    settings: {
      objectStorage: { endpoint: "s3.example.com", bucket: "claw", accessKey: "key", secretKey: "long secret" },
    },
    rows: [...USUAL, [[BUCKET], ["internet"], ANY]],
  },
  "with an autoscaled pool": {
    settings: { nodePools: { workers: { count: 3 }, burst: { autoscale: { max: 2 } } } },
    rows: [
      ...USUAL,
      BUILT_IN_STORE,
      [["cluster-autoscaler"], ["internet"], "443"],
      [["cluster-autoscaler"], ["node"], "6443"],
    ],
  },
  "with backups": {
    settings: { backups: BACKUPS },
    rows: [
      ...USUAL,
      BUILT_IN_STORE,
      [["mysql-dump"], ["mysql"], "3306"],
      // The bucket may be on a private network, so its port is open to all that has no policy of its own.
      [["mysql-dump"], ["internet", "web balancer", "API balancer", ...NODES, ...UNFENCED], "443"],
    ],
  },
  "with a domain and Ingress objects, in other address ranges": {
    settings: {
      domain: "claw.example.com",
      ingress: { namespaces: ["models"] },
      network: { cidr: "192.168.0.0/24", podCidr: "172.20.0.0/22", serviceCidr: "172.21.0.0/16" },
    },
    rows: [
      ...USUAL,
      BUILT_IN_STORE,
      [["traefik"], ["ACME solver"], "8089"],
      [["traefik"], ["ingress"], "8000 8443"],
      [["ingress"], ["node"], "6443"],
      [["ingress"], ["model server"], ANY],
    ],
  },
};

export const isFenced = ({ pod }: Endpoint): boolean =>
  /^(clawmanager-system|clawmanager-user-\d+|clawfleet-(autoscaler|dumps|edge|ingress))$/.test(pod?.namespace ?? "");
export const isGuarded = (party: Endpoint): boolean => isFenced(party) || party.pod?.namespace === "longhorn-system";
