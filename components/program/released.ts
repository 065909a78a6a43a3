/** The functions with which programs written for release 0.2.0 wire the components. `index.ts` needs none of them. */
import * as pulumi from "@pulumi/pulumi";
import type { BootSecrets } from "../../plan/boot/user-data";
import { emptyProject } from "../../plan/fleet/project";
import { installAddOns, prepareAddOns } from "../add-ons";
import type { Installed } from "../add-ons/contract";
import { planCsi } from "../add-ons/csi/plan";
import { reboots } from "../add-ons/reboots";
import { planReboots } from "../add-ons/reboots/kured";
import type { BackupStore } from "../backups";
import { onCluster, type KubernetesCluster, type WebAddresses } from "../base/cluster";
import type { Live } from "../base/live";
import type { StepProvider } from "../base/step";
import type { FinalCheckArgs } from "../checks";
import { Cluster } from "../cluster";
import { Fleet } from "../fleet";
import { Longhorn } from "../longhorn";
import { OwnCluster } from "../own-cluster";
import type { RestoreSource } from "../restore";
import { findLive, type Found } from "./find-live";
import { loadPlan, type LoadedPlan, type Lookups } from "./load-plan";
import { clusterOutputs, type ClusterOutputs } from "./outputs";
import { prepareStorage } from "./storage";

/** `loadPlan`, with the arguments of `HetznerCsi` and `Reboots` in the plan. */
export async function prepare(lookups?: Lookups) {
  const stack = await loadPlan(lookups);
  const { config, plan } = stack;
  const services = { reboots: reboots.isOn(config) ? planReboots(config) : undefined };
  if (plan.kind === "own") return { ...stack, plan: { ...plan, ...services } };
  return { ...stack, plan: { ...plan, ...services, csi: planCsi(config, plan.fleet) } };
}

/** A cluster with its add-ons. */
export interface Site {
  cluster: KubernetesCluster;
  seen: Live;
  kubeconfig: pulumi.Output<string>;
  /** The options of whatever is deployed there. */
  options: pulumi.ComponentResourceOptions;
  addresses: WebAddresses;
  claims?: Installed["claims"];
  k3s?: pulumi.Output<BootSecrets>;
  resources: pulumi.Resource[];
  seal: FinalCheckArgs;
  outputs: ClusterOutputs;
}

export interface BeforeSite {
  steps: StepProvider;
  guard: pulumi.Resource;
  store?: BackupStore;
  salt: pulumi.Output<string>;
  /** What `findLive` gave the guard. @default a look of its own, after the guard */
  found?: Found;
}

/** Makes the fleet and its cluster, or takes the user's cluster, and installs the add-ons. */
export function createSite(stack: LoadedPlan, { steps, guard, store, salt, found }: BeforeSite): Site {
  const { config, plan, hetzner } = stack;
  const after = (...dependsOn: pulumi.Resource[]) => ({ providers: [steps], dependsOn });
  const { seen, trust } = found ?? findLive(stack, after(guard));
  const preparation = { config, plan, hetzner, steps, guard };
  const describe = (cluster: KubernetesCluster, made: pulumi.Resource[], seal: FinalCheckArgs): Site => {
    const { resources, claims } = installAddOns({ ...preparation, cluster, backups: store, salt });
    return {
      ...{ cluster, seen, claims, seal },
      kubeconfig: cluster.providerKubeconfig,
      options: onCluster(cluster),
      addresses: cluster.webAddresses,
      k3s: trust?.bootSecrets,
      resources: [...made, cluster, ...resources],
      outputs: clusterOutputs(cluster, !config.cluster?.storageClasses),
    };
  };
  if (plan.kind === "own") {
    const cluster = new OwnCluster("cluster", { ...plan.cluster, seen }, after(store ?? guard));
    return describe(cluster, [], { live: emptyProject().fleet, declared: {} });
  }
  if (!trust) throw new Error("`found` is not of this stack.");
  const args = { plan: plan.fleet, userData: trust.userData(plan.boot), protect: config.protect };
  const fleet = new Fleet("fleet", args, after(store ?? guard, ...prepareAddOns(preparation)));
  const cluster = new Cluster("cluster", { ...plan.cluster, fleet, trust, seen }, after(guard));
  return describe(cluster, [trust, fleet], {
    live: plan.live,
    declared: { ...fleet.objects, ...cluster.objects },
    removals: cluster.removals,
  });
}

export interface BeforeStorage {
  origin: RestoreSource;
  store?: BackupStore;
  volumeKey?: pulumi.Output<string>;
}

/** Installs Longhorn unless the cluster has classes of its own, and restores a backup's volumes. */
export function createStorage(stack: LoadedPlan, site: Site, { origin, store: backups, volumeKey }: BeforeStorage) {
  const { config, plan, manifest } = stack;
  const { cluster } = site;
  const longhorn = config.cluster?.storageClasses
    ? undefined
    : new Longhorn("longhorn", { ...plan.longhorn, cluster, manifest, backups, volumeKey }, site.options);
  const { dump, restored, ...storage } = prepareStorage(stack, { cluster, longhorn, restoreSource: origin, backups });
  const options = pulumi.mergeOptions(site.options, { dependsOn: longhorn?.definitions });
  return { storage, load: dump, restored, longhorn, options };
}
