import { expect } from "chai";
import { allows, type Endpoint, type Policy, type Port } from "./evaluator";

const server: Endpoint = { ip: "10.42.0.2", pod: { namespace: "home", labels: { app: "server" } } };
const OTHERS: Record<string, Endpoint> = {
  neighbour: { ip: "10.42.0.3", pod: { namespace: "home", labels: { app: "client" } } },
  namesake: { ip: "10.42.1.3", pod: { namespace: "away", labels: { app: "client" } } },
  foreigner: { ip: "10.42.1.4", pod: { namespace: "away", labels: {} } },
  host: { ip: "192.0.2.1" },
};
const EVERYONE = Object.keys(OTHERS);
const HTTP: Port = { protocol: "TCP", number: 80 };
const client = { podSelector: { matchLabels: { app: "client" } } };
const away = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "away" } } };

type Spec = Partial<Policy["spec"]>;
const inHome = (spec: Spec): Policy => ({ metadata: { namespace: "home" }, spec: { podSelector: {}, ...spec } });
const from = (...peers: object[]): Spec => ({ ingress: [{ from: peers }] });
const on = (port: object): Spec => ({ ingress: [{ ports: [port] }] });
const having = (operator: string, ...values: string[]) => ({ matchExpressions: [{ key: "app", operator, values }] });

const WHO_REACHES_THE_SERVER: [rule: string, policies: Spec[], expected: string[]][] = [
  ["a pod with no policy is open", [], EVERYONE],
  ["a policy for other pods leaves it open", [client], EVERYONE],
  ["a policy with no rules closes it", [{}], []],
  ["an empty rule opens it", [{}, { ingress: [{}] }], EVERYONE],
  ["an egress policy binds only its own pods", [{ policyTypes: ["Egress"] }], ["namesake", "foreigner", "host"]],
  ["both ends must agree", [{ ingress: [{}], egress: [{ to: [away] }] }], ["namesake", "foreigner", "host"]],
  ["a pod selector alone stays in its namespace", [from(client)], ["neighbour"]],
  ["selectors in one peer must both hold", [from({ ...client, ...away })], ["namesake"]],
  ["peers add up", [from(client, away)], ["neighbour", "namesake", "foreigner"]],
  ["policies add up", [from(client), from(away)], ["neighbour", "namesake", "foreigner"]],
  ["an expression selects", [from({ ...away, podSelector: having("Exists") })], ["namesake"]],
  ["NotIn holds without the label", [from({ ...away, podSelector: having("NotIn", "client") })], ["foreigner"]],
  [
    "a block has exceptions",
    [from({ ipBlock: { cidr: "0.0.0.0/0", except: ["10.42.1.0/24"] } })],
    ["neighbour", "host"],
  ],
  ["a range includes its end", [on({ port: 70, endPort: 80 })], EVERYONE],
  ["another port stays closed", [on({ port: 79 })], []],
  ["another protocol stays closed", [on({ protocol: "UDP", port: 80 })], []],
];

describe("the NetworkPolicy evaluator", () => {
  for (const [rule, specs, expected] of WHO_REACHES_THE_SERVER) {
    it(rule, () => {
      const reaching = Object.entries(OTHERS).filter(([, other]) => allows(specs.map(inHome), other, server, HTTP));
      expect(reaching.map(([name]) => name)).to.deep.equal(expected);
    });
  }
});
