import * as k8s from "@pulumi/kubernetes";
import type { Scope } from "./scope";

import networking = k8s.types.input.networking.v1;

export type Peer = networking.NetworkPolicyPeer;

/** TCP traffic to or from some peers. Without ports, any port. */
export interface Flow {
  peers: Peer[];
  ports?: (number | [first: number, last: number])[];
}

export const pods = (app: string, namespace?: string): Peer => ({
  podSelector: { matchLabels: { app } },
  ...(namespace && { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } } }),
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

/** Closes every pod of the namespace in both directions, except for DNS. */
export function denyAll(scope: Scope): k8s.networking.v1.NetworkPolicy {
  const dns = {
    to: [
      {
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "kube-system" } },
        podSelector: { matchLabels: { "k8s-app": "kube-dns" } },
      },
    ],
    ports: ["UDP", "TCP"].map((protocol) => ({ protocol, port: 53 })),
  };
  return policy(scope, "default-deny", { podSelector: {}, policyTypes: ["Ingress", "Egress"], egress: [dns] });
}

/** Opens what `denyAll` closed, for the pods whose `app` label is `name`, or else for those with `labels`. */
export function allow(
  scope: Scope,
  name: string,
  incoming: Flow[],
  outgoing: Flow[],
  labels: Record<string, string> = { app: name },
): k8s.networking.v1.NetworkPolicy {
  // The API server drops empty lists, which a refresh would then report.
  return policy(scope, name, {
    podSelector: { matchLabels: labels },
    policyTypes: ["Ingress", "Egress"],
    ...(incoming.length > 0 && { ingress: incoming.map((flow) => ({ from: flow.peers, ports: toPorts(flow) })) }),
    ...(outgoing.length > 0 && { egress: outgoing.map((flow) => ({ to: flow.peers, ports: toPorts(flow) })) }),
  });
}
