import type * as pulumi from "@pulumi/pulumi";
import type { HetznerAccess } from "../../../config/environment/hetzner";
import type { Config, VolumeName } from "../../../config/schema";
import type { OwnClusterPlan } from "../../../plan/own-cluster";
import type { AddOnSpec } from "../../../plan/services/add-on";
import type { StackPlan } from "../../../plan/stack";
import type { BackupStore } from "../../backups";
import type { KubernetesCluster } from "../../base/cluster";
import type { ClaimClass } from "../../kubernetes/storage";

/** What an add-on has to work with before any server exists. */
export interface Preparation {
  config: Config;
  plan: StackPlan | OwnClusterPlan;
  hetzner: HetznerAccess;
  /** The provider of steps. */
  steps: pulumi.ProviderResource;
  /** What is not on the cluster must depend on this, so that it is not touched after a refused edit. */
  guard: pulumi.Resource;
}

export interface Installation extends Preparation {
  cluster: KubernetesCluster;
  backups?: BackupStore;
  /** A random secret to mix into checksums of other secrets. */
  salt: pulumi.Output<string>;
}

export interface Installed {
  resources: pulumi.Resource[];
  /** The claims of ClawManager that take a class of this add-on. */
  claims?: Partial<Record<VolumeName, ClaimClass>>;
}

/** An optional part of a stack. docs/architecture.md says how to write one. */
export interface AddOn extends AddOnSpec {
  /** Declares what the servers must depend on, so that `destroy` deletes it after them. */
  beforeServers?(stack: Preparation): pulumi.Resource[];
  install?(stack: Installation): Installed;
}
