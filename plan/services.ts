/** The settings of what runs on the cluster, as the components take them. */
import type { Images } from "../config/release";
import type { Config, VolumeName, WorkloadName } from "../config/schema";
import { hostRanges, type NetworkPlan } from "./network";
import type { StoragePlan, WorkloadPlan } from "./workloads";

export interface LonghornPlan extends Omit<StoragePlan, "volumesGib"> {
  version: string;
  /** Every range from which a node itself reaches pods. Nothing else outside Longhorn's namespace may. */
  hostRanges: string[];
  /** How long to wait for it. */
  timeoutSeconds: number;
}

export interface AppPlan {
  images: Images;
  workloads: Record<WorkloadName, WorkloadPlan>;
  volumesGib: Record<VolumeName, number>;
  /** The range that holds the Kubernetes API servers. */
  apiServerCidr: string;
  clusterAdmin: boolean;
  instancesPerRuntime: number;
  /** The user's own S3. @default a store in the cluster */
  objectStorage?: Config["objectStorage"];
  protect: boolean;
}

export interface EdgePlan {
  image: string;
  size: WorkloadPlan;
  /** The private address of the load balancer in front, which must send the PROXY protocol. */
  balancerAddress: string;
  /** Who may connect. Empty means everyone. */
  webCidrs: string[];
  openRegistration: boolean;
  /** With one, the certificate is the user's own or Let's Encrypt's. @default the balancer's public address */
  domain?: string;
  tls: Config["tls"];
  certManagerVersion: string;
  /** How long to wait for cert-manager. */
  timeoutSeconds: number;
}

export interface RebootsPlan extends Omit<Config["reboots"], "enabled"> {
  image: string;
}

export interface ServicesPlan {
  reboots?: RebootsPlan;
  longhorn: LonghornPlan;
  app: AppPlan;
  edge: EdgePlan;
}

export function planServices(
  config: Config,
  network: NetworkPlan,
  storage: StoragePlan,
  workloads: AppPlan["workloads"],
): ServicesPlan {
  const { release, app } = config;
  const { volumesGib, ...replication } = storage;
  const timeoutSeconds = config.timeouts.joinSeconds;
  const { enabled, ...window } = config.reboots;
  return {
    reboots: enabled ? { ...window, image: release.images.kured } : undefined,
    longhorn: { version: release.longhorn, ...replication, hostRanges: hostRanges(network), timeoutSeconds },
    app: {
      images: release.images,
      workloads,
      volumesGib,
      apiServerCidr: network.nodesSubnet,
      clusterAdmin: app.clusterAdmin,
      instancesPerRuntime: app.instancesPerRuntime,
      objectStorage: config.objectStorage,
      protect: config.protect,
    },
    edge: {
      image: release.images.traefik,
      size: workloads.edge,
      balancerAddress: network.webAddress,
      webCidrs: config.access.webCidrs,
      openRegistration: app.openRegistration,
      domain: config.domain,
      tls: config.tls,
      certManagerVersion: release.certManager,
      timeoutSeconds,
    },
  };
}
