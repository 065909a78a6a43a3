import type * as pulumi from "@pulumi/pulumi";
import type { EdgePlan, IngressPlan } from "../../plan/services";
import type { WorkloadPlan } from "../../plan/services/workloads";
import { defaultsOn, given, type KubernetesCluster, type WebAddresses } from "../base/cluster";
import type { Frontend } from "../clawmanager";
import type { KeyPair } from "../trust/certificates";

export interface EdgeTls {
  /** The address of the Let's Encrypt account. @default none */
  email?: pulumi.Input<string>;
  /** Whether to use the test service of Let's Encrypt. @default false */
  staging?: boolean;
  /** The PEM text of a certificate of your own, then its chain. @default one from Let's Encrypt or `authority` */
  certificate?: pulumi.Input<string>;
  privateKey?: pulumi.Input<string>;
}

interface Options {
  /** Where requests go: a ClawManager's `frontend`. */
  frontend: Frontend;
  /** That ClawManager's `authority`. It signs the edge's own certificate too, unless there is a better one. */
  authority: KeyPair;
  /** The site's name. With one, the certificate is your own or Let's Encrypt's. @default the site's address */
  domain?: pulumi.Input<string>;
}

type Plain = Omit<EdgePlan, "domain" | "image" | "tls" | "webCidrs" | "trustedProxies">;

/** Each setting that is left out has the default of the config key of the same name. */
export interface EdgeOnCluster extends Options, Partial<Omit<Plain, "size" | "ingress">> {
  cluster: KubernetesCluster;
  /** @default the default of `release.images.traefik` */
  image?: pulumi.Input<string>;
  /** Replicas, requests and limits. @default those of `workloads.edge` */
  size?: Partial<WorkloadPlan>;
  tls?: EdgeTls;
  /** The namespaces whose Ingress objects are served. @default none */
  ingress?: Pick<IngressPlan, "namespaces">;
  /** Who may connect. @default everyone */
  webCidrs?: pulumi.Input<string[]>;
  /** The ranges of a CDN or proxy whose X-Forwarded headers are believed. @default none */
  trustedProxies?: pulumi.Input<string[]>;
  /** The load balancer's public addresses. @default the cluster's */
  addresses?: WebAddresses;
}

/** The form without a `cluster`, in which every setting is given and the providers come from the resource options. */
export interface EdgeInFull extends Options, Plain {
  image: pulumi.Input<string>;
  tls: EdgeTls;
  webCidrs: pulumi.Input<string[]>;
  trustedProxies?: pulumi.Input<string[]>;
  addresses: WebAddresses;
  /** A kubeconfig of the provider's cluster, to wait for cert-manager. */
  kubeconfig: pulumi.Input<string>;
}

export type EdgeArgs = EdgeOnCluster | EdgeInFull;

export function withDefaults(args: EdgeArgs): EdgeInFull {
  if (!("cluster" in args)) return args;
  const { cluster, frontend, authority } = args;
  const usual = defaultsOn(cluster).edge;
  return {
    ...usual,
    addresses: cluster.webAddresses,
    ...given(args),
    frontend,
    authority,
    size: { ...usual.size, ...given(args.size) },
    ingress: usual.ingress && { ...usual.ingress, ...given(args.ingress) },
    kubeconfig: cluster.providerKubeconfig,
  };
}
