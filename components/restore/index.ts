/** Both resources exist with or without a restore, so that taking the restore out of config changes nothing. */
import * as pulumi from "@pulumi/pulumi";
import type { RestoreReport } from "../../operations/restore/volumes.step";
import type { OriginPlan } from "../../plan/services/backups";
import { withSecretKeys, type BackupStore } from "../backups";
import { Step } from "../base/step";
import type { Longhorn } from "../longhorn";
import { targetUrl } from "../longhorn/backups";

export type RestoreSourceArgs = OriginPlan;

/** Where a stack's data came from: nowhere, or a backup. Whatever depends on it is not made for a backup that does not fit. */
export class RestoreSource extends Step<"Origin"> {
  readonly args: RestoreSourceArgs;
  /** The secrets from the recovery kit, to pass to `Secrets`. */
  readonly inherited: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: RestoreSourceArgs, opts: pulumi.CustomResourceOptions = {}) {
    const { restore } = args;
    const inputs = { ...args, restore: restore && pulumi.secret(restore) };
    super("Origin", name, inputs, { ...opts, additionalSecretOutputs: ["restore", "secrets"] }, ["folder", "secrets"]);
    this.args = args;
    this.inherited = this.output("secrets");
  }
}

export interface RestoredVolumesArgs {
  origin: RestoreSource;
  longhorn: Longhorn;
  /** The stack's own backup store, which a restore needs. */
  store?: BackupStore;
  kubeconfig: pulumi.Input<string>;
}

/** The backup's volumes, each reserved for its claim. Claims must depend on it. */
export class RestoredVolumes extends Step<"RestoredVolumes"> {
  /** What was restored. It is undefined for a stack that was not. */
  declare readonly report: pulumi.Output<RestoreReport | undefined>;

  constructor(name: string, args: RestoredVolumesArgs, opts: pulumi.CustomResourceOptions = {}) {
    const { origin, longhorn, store, kubeconfig } = args;
    const { restore: plan, encrypted, sizes } = origin.args;
    const restore = plan &&
      store && {
        source: withSecretKeys(plan.source),
        section: plan.section,
        from: origin.output("folder"),
        at: plan.at,
        lookBackDays: plan.lookBackDays,
        own: store.bucket,
        ownFolder: store.folder,
        targetUrl: targetUrl(store),
        replicas: longhorn.replicas,
        classes: longhorn.classes,
        seconds: store.plan.timeoutSeconds,
        encrypted,
        sizes,
      };
    const options = { dependsOn: longhorn.ready, additionalSecretOutputs: ["kubeconfig", "restore"] };
    super("RestoredVolumes", name, { kubeconfig, restore }, pulumi.mergeOptions(opts, options), ["report"]);
  }
}
