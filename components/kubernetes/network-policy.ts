import * as k8s from "@pulumi/kubernetes";
import type { Scope } from "./scope";

import networking = k8s.types.input.networking.v1;

export type Peer = networking.NetworkPolicyPeer;

/** TCP traffic to or from some peers. Without ports, any port. */
export interface Flow {
  peers: Peer[];
  ports?: (number | [first: number, last: number])[];
}

export const inNamespace = (name: string): Peer => ({
  namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": name } },
});

export const pods = (app: string, namespace?: string): Peer => ({
  podSelector: { matchLabels: { app } },
  ...(namespace && inNamespace(namespace)),
});

export const PRIVATE_RANGES = ["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"];
const LINK_LOCAL = "169.254.0.0/16";

/** The public internet, which leaves out nodes, balancers, other pods and the metadata service. */
export const INTERNET: Peer = { ipBlock: { cidr: "0.0.0.0/0", except: [...PRIVATE_RANGES, LINK_LOCAL].sort() } };

/**
 * The internet and private networks, where a bucket may be. Use it only for pods that run nothing but our own scripts.
 */
export const ANYWHERE_BUT_METADATA: Peer = { ipBlock: { cidr: "0.0.0.0/0", except: [LINK_LOCAL] } };

const toPorts = ({ ports }: Flow): networking.NetworkPolicyPort[] | undefined =>
  ports?.map((port) => ({
    protocol: "TCP",
    ...(Array.isArray(port) ? { port: port[0], endPort: port[1] } : { port }),
  }));

function policy(scope: Scope, name: string, spec: networking.NetworkPolicySpec): k8s.networking.v1.NetworkPolicy {
  return new k8s.networking.v1.NetworkPolicy(
    scope.name(name),
    { metadata: scope.metadata(name), spec },
    scope.options(),
  );
}

const DNS: networking.NetworkPolicyEgressRule = {
  to: [{ ...inNamespace("kube-system"), podSelector: { matchLabels: { "k8s-app": "kube-dns" } } }],
  ports: ["UDP", "TCP"].map((protocol) => ({ protocol, port: 53 })),
};

function rules(incoming: Flow[], outgoing: Flow[]) {
  // The API server drops empty lists, which a refresh would then report.
  return {
    policyTypes: ["Ingress", "Egress"],
    ...(incoming.length > 0 && { ingress: incoming.map((flow) => ({ from: flow.peers, ports: toPorts(flow) })) }),
    ...(outgoing.length > 0 && { egress: outgoing.map((flow) => ({ to: flow.peers, ports: toPorts(flow) })) }),
  };
}

/** The spec of a policy that closes every pod of its namespace in both directions, except for DNS and these flows. */
export function closedBut(incoming: Flow[], outgoing: Flow[]): networking.NetworkPolicySpec {
  const open = rules(incoming, outgoing);
  return { podSelector: {}, ...open, egress: [DNS, ...(open.egress ?? [])] };
}

/** Closes every pod of the namespace in both directions, except for DNS. */
export const denyAll = (scope: Scope): k8s.networking.v1.NetworkPolicy =>
  policy(scope, "default-deny", closedBut([], []));

/** Opens what `denyAll` closed, for the pods whose `app` label is `name`, or else for those with `labels`. */
export function allow(
  scope: Scope,
  name: string,
  incoming: Flow[],
  outgoing: Flow[],
  labels: Record<string, string> = { app: name },
): k8s.networking.v1.NetworkPolicy {
  return policy(scope, name, { podSelector: { matchLabels: labels }, ...rules(incoming, outgoing) });
}
