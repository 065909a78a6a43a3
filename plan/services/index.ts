/** The settings of what runs on the cluster, as the components take them. */
import type { Config, VolumeName, WorkloadName } from "../../config/schema";
import { autoscaledPools } from "../../config/schema/pools";
import type { Images } from "../../config/schema/release";
import { hostRanges, type NetworkPlan } from "../fleet/network";
import { PORTS } from "../names/labels";
import { placingAnnotations, type SeparationPlan } from "./agents";
import { planData, type DataPlan } from "./backups";
import { planTenants, type TenantsPlan } from "./tenants";
import type { StoragePlan, WorkloadPlan } from "./workloads";

/** The pods with this `app` label in this namespace. */
export interface PodsOf {
  app: string;
  namespace: string;
}

export interface LonghornPlan extends Omit<StoragePlan, "volumesGib"> {
  version: string;
  /** Every range from which a node itself reaches pods. Nothing else outside Longhorn's namespace may. */
  hostRanges: string[];
  /** Pods that may read its metrics, and so also reach its API, which has no login. @default none */
  metricsReaders?: PodsOf[];
  /** Set on a cluster that the user brings. There every node holds data, and the default class stays what it was. */
  guest?: boolean;
  /** Whether an autoscaler removes nodes, which Longhorn then allows where they have no volume. @default false */
  autoscaled?: boolean;
  /** How long to wait for Longhorn to be ready. */
  timeoutSeconds: number;
}

export interface AppPlan {
  images: Images;
  workloads: Record<WorkloadName, WorkloadPlan>;
  volumesGib: Record<VolumeName, number>;
  /** Where the Kubernetes API servers listen. */
  apiServers: { cidrs: string[]; ports: number[] };
  /** Where the pods' addresses are. @default all private ranges */
  podCidrs?: string[];
  clusterAdmin: boolean;
  /** Further variables for the server, all kept secret. Ours win over them. @default none */
  env?: Record<string, string>;
  /** Whether the app may upgrade OpenClaw into a copy of its runtime. @default false */
  upgradePools?: boolean;
  /** Whether Pro desktops reach the internet only through the app's proxy. @default false */
  instanceNetworkLock?: boolean;
  /** The servers with private addresses that the app may connect to. @default none */
  privateServers?: Config["app"]["privateServers"];
  /** The PEM text of CAs that the app trusts beside the public ones. @default none */
  caCertificates?: string;
  /** Further namespaces in which the app may read Secrets. @default none */
  secretNamespaces?: string[];
  /** The namespaces of ClawManager's users. */
  tenants: TenantsPlan;
  instancesPerRuntime: number;
  /** A fleet's agent pools, to move pods and replicas by. @default nothing is moved */
  separation?: SeparationPlan;
  /** The user's own S3. @default a store in the cluster */
  objectStorage?: Config["objectStorage"];
  protect: boolean;
}

/** How requests come to the edge. */
export interface Entrance {
  /** The ranges whose PROXY header is believed. If there are any, nothing else may connect. */
  proxyFrom: string[];
  /** @default the node ports that a Fleet's web balancer sends to */
  service?: { type: string; annotations: Record<string, string> };
}

export interface IngressPlan extends Pick<AppPlan, "apiServers"> {
  /** Where the Ingress objects that are served may be. With none, nothing is deployed for them. */
  namespaces: string[];
}

export interface EdgePlan extends Entrance {
  image: string;
  size: WorkloadPlan;
  /** Who may connect. Empty means everyone. */
  webCidrs: string[];
  /** The ranges of a CDN or proxy, whose X-Forwarded headers are believed. @default none */
  trustedProxies?: string[];
  /** How many logins each pod takes from one address in a minute. @default 10 */
  loginsPerMinute?: number;
  openRegistration: boolean;
  /** Pods that may read Traefik's metrics. Without any, it serves none. @default none */
  metricsReaders?: PodsOf[];
  /** With a domain, the certificate is the user's own or from Let's Encrypt. @default the balancer's public address */
  domain?: string;
  tls: Config["tls"];
  /** The user's own Ingress objects. @default none is served */
  ingress?: IngressPlan;
  /** The version of cert-manager that k3s is to install. @default the one that the cluster has */
  certManagerVersion?: string;
  /** How long to wait for cert-manager. */
  timeoutSeconds: number;
}

export interface SecretsPlan {
  supplied: Config["secrets"];
  generations: Config["secretGenerations"];
  encrypted: boolean;
}

export interface ServicesPlan extends DataPlan {
  secrets: SecretsPlan;
  longhorn: LonghornPlan;
  app: AppPlan;
  edge: EdgePlan;
}

/** What network policies must know of the cluster. */
export interface ClusterNetwork extends Pick<LonghornPlan, "hostRanges">, Pick<AppPlan, "apiServers" | "podCidrs"> {
  entrance: Entrance;
}

export function networkOfFleet(network: NetworkPlan): ClusterNetwork {
  return {
    hostRanges: hostRanges(network),
    apiServers: { cidrs: [network.nodesSubnet], ports: [PORTS.api] },
    podCidrs: [network.podCidr],
    entrance: { proxyFrom: [`${network.webAddress}/32`] },
  };
}

export function planServices(
  config: Config,
  network: ClusterNetwork,
  storage: StoragePlan,
  workloads: AppPlan["workloads"],
): ServicesPlan {
  const { release, app } = config;
  const { volumesGib, ...replication } = storage;
  const timeoutSeconds = config.timeouts.joinSeconds;
  return {
    ...planData(config),
    secrets: { supplied: config.secrets, generations: config.secretGenerations, encrypted: config.storage.encrypted },
    longhorn: {
      version: release.longhorn,
      ...replication,
      ...(autoscaledPools(config).length > 0 && { autoscaled: true }),
      hostRanges: network.hostRanges,
      timeoutSeconds,
    },
    app: {
      images: release.images,
      workloads,
      volumesGib,
      apiServers: network.apiServers,
      podCidrs: network.podCidrs,
      clusterAdmin: app.clusterAdmin,
      env: app.env,
      upgradePools: app.upgradePools,
      instanceNetworkLock: app.instanceNetworkLock,
      privateServers: app.privateServers,
      caCertificates: app.caCertificates,
      secretNamespaces: app.secretNamespaces,
      tenants: { ...planTenants(config.tenants, config.capacity.users), annotations: placingAnnotations(config) },
      instancesPerRuntime: app.instancesPerRuntime,
      objectStorage: config.objectStorage,
      protect: config.protect,
    },
    edge: {
      image: release.images.traefik,
      size: workloads.edge,
      ...network.entrance,
      webCidrs: config.access.webCidrs,
      trustedProxies: config.access.trustedProxies,
      loginsPerMinute: config.access.loginsPerMinute,
      openRegistration: app.openRegistration,
      domain: config.domain,
      tls: config.tls,
      ingress: { namespaces: config.ingress.namespaces, apiServers: network.apiServers },
      certManagerVersion: release.certManager,
      timeoutSeconds,
    },
  };
}
