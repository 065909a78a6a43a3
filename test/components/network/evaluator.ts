/** Decides whether NetworkPolicies let a connection through, by the rules of networking.k8s.io/v1. */
import * as ipaddr from "ipaddr.js";

export type Labels = Record<string, string>;

export interface Endpoint {
  ip: string;
  /** Absent for whatever is outside the pod network. */
  pod?: { namespace: string; labels: Labels; namespaceLabels?: Labels };
}

export interface Port {
  protocol: "TCP" | "UDP";
  number: number;
}

interface Selector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

interface Peer {
  ipBlock?: { cidr: string; except?: string[] };
  namespaceSelector?: Selector;
  podSelector?: Selector;
}

interface PortRange {
  protocol?: string;
  port?: number | string;
  endPort?: number;
}

interface Rule {
  from?: Peer[];
  to?: Peer[];
  ports?: PortRange[];
}

export interface Policy {
  metadata: { namespace: string };
  spec: { podSelector: Selector; policyTypes?: string[]; ingress?: Rule[]; egress?: Rule[] };
}

function selects({ matchLabels = {}, matchExpressions = [] }: Selector, labels: Labels): boolean {
  const holds = matchExpressions.every(({ key, operator, values = [] }) => {
    const [exists, listed] = [key in labels, values.some((value) => value === labels[key])];
    return { In: listed, NotIn: !listed, Exists: exists, DoesNotExist: !exists }[operator];
  });
  return holds && Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
}

/** Longhorn's policy has hundreds of ranges, and a test asks thousands of times. */
const parsed = new Map<string, [ipaddr.IPv4, number]>();

function parse(range: string): [ipaddr.IPv4, number] {
  const known = parsed.get(range) ?? ipaddr.IPv4.parseCIDR(range.includes("/") ? range : `${range}/32`);
  parsed.set(range, known);
  return known;
}

function isPeer(peer: Peer, { ip, pod }: Endpoint, home: string): boolean {
  const [address] = parse(ip);
  const { ipBlock, namespaceSelector, podSelector = {} } = peer;
  // Kubernetes leaves open whether a block covers pods. Under k3s it does.
  const inRange = (range: string): boolean => address.match(parse(range));
  if (ipBlock) return inRange(ipBlock.cidr) && !ipBlock.except?.some(inRange);
  if (!pod) return false;
  const namespaceLabels = { ...pod.namespaceLabels, "kubernetes.io/metadata.name": pod.namespace };
  const inNamespace = namespaceSelector ? selects(namespaceSelector, namespaceLabels) : pod.namespace === home;
  return inNamespace && selects(podSelector, pod.labels);
}

function covers({ protocol = "TCP", port, endPort }: PortRange, wanted: Port): boolean {
  if (typeof port === "string") throw new Error(`Named ports, such as ${port}, are not evaluated`);
  if (protocol !== wanted.protocol) return false;
  return port === undefined || (wanted.number >= port && wanted.number <= (endPort ?? port));
}

/** A list that is absent or empty restricts nothing. */
const anyOf = <T>(list: T[] | undefined, test: (item: T) => boolean): boolean => !list?.length || list.some(test);

function permits(policies: Policy[], type: "Ingress" | "Egress", { pod }: Endpoint, other: Endpoint, port: Port) {
  if (!pod) return true;
  const isolating = policies.filter(({ metadata, spec }) => {
    const types = spec.policyTypes ?? (spec.egress?.length ? ["Ingress", "Egress"] : ["Ingress"]);
    return metadata.namespace === pod.namespace && types.includes(type) && selects(spec.podSelector, pod.labels);
  });
  const matches = ({ from, to, ports }: Rule): boolean =>
    anyOf(from ?? to, (peer) => isPeer(peer, other, pod.namespace)) && anyOf(ports, (one) => covers(one, port));
  return anyOf(isolating, ({ spec }) => ((type === "Ingress" ? spec.ingress : spec.egress) ?? []).some(matches));
}

/** Between different nodes: a pod's own node always reaches it. */
export const allows = (policies: Policy[], from: Endpoint, to: Endpoint, port: Port): boolean =>
  permits(policies, "Egress", from, to, port) && permits(policies, "Ingress", to, from, port);
