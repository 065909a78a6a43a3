import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { classCounts, countDiffers, driftAt, withLeavingTaints } from "../../plan/live/drift";
import { LONGHORN_NAMESPACE, STALE_REPLICA_MINUTES } from "../../plan/names/longhorn";
import type { LonghornPlan } from "../../plan/services";
import type { BackupStore } from "../backups";
import { After } from "../base/after";
import { unseen, type Live } from "../base/live";
import { Step } from "../base/step";
import { Scope } from "../kubernetes/scope";
import { toToleration } from "../kubernetes/workload";
import { defaultResources, scheduleBackups, storeBackupKeys } from "./backups";
import { ENCRYPTED_CLASS, storeVolumeKey } from "./encryption";
import { applyManifest, managerImages } from "./manifest";

export interface LonghornArgs extends LonghornPlan {
  /** The path of that version's manifest. Left out, as `render` must where it has no copy, its objects are too. */
  manifest: string | undefined;
  /** Of the provider's cluster, to wait for what Longhorn deploys by itself. */
  kubeconfig: pulumi.Input<string>;
  backups?: BackupStore;
  /** Encrypts every volume of both classes. It must never change. */
  volumeKey?: pulumi.Input<string>;
  /** The nodes that are to stay, on which a lowered `replicas` keeps its copies. @default all */
  staying?: string[];
  /** What the cluster had when the program began. With it, Longhorn stays on tainted nodes until they have left. */
  seen?: Live;
}

const WEBHOOK_PORT = 9502;

/** Replicated volumes on the nodes' own disks. Unless it is `deletedWith` its cluster, deleting it uninstalls it. */
export class Longhorn extends pulumi.ComponentResource {
  readonly classes = { singleWriter: "longhorn", shared: "longhorn-rwx" };
  readonly replicas: number;
  /** What a claim must depend on. */
  readonly ready: pulumi.Resource[];
  /** What its workloads wait for. Whatever is less urgent can depend on it, to keep out of their way. */
  readonly definitions: pulumi.Output<pulumi.Resource[]>;

  constructor(name: string, args: LonghornArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:Longhorn", name, {}, opts);
    const { version, replicas, kubeconfig, staying, seen = unseen(), timeoutSeconds: seconds } = args;
    // The Namespace is ours: a ConfigFile has no order, and its other objects can fill every slot while they wait for it.
    const scope = new Scope(this, name, LONGHORN_NAMESPACE, opts);
    const fence = this.fence(scope, args);
    const { backups, volumeKey } = args;
    const classParameters = { numberOfReplicas: String(replicas), ...(volumeKey && ENCRYPTED_CLASS) };
    const tolerates = seen.apply((now) => withLeavingTaints(now, args.tolerates, staying));
    const settings = { ...args, tolerates, classParameters, resources: defaultResources(backups) };
    const keys = [
      ...(backups ? [storeBackupKeys(scope, backups)] : []),
      ...(volumeKey ? [storeVolumeKey(scope, volumeKey)] : []),
    ];

    const images = args.manifest ? managerImages(args.manifest) : [];
    const wanted = { kubeconfig, namespace: scope.namespace, images, tolerations: args.tolerates.map(toToleration) };
    new Step("Prefetch", `${name}-prefetch`, wanted, scope.options());

    const { objects, definitions } = applyManifest(scope, args.manifest, settings, [fence, ...keys]);
    const classes = Object.values(this.classes);
    const inputs = {
      ...{ kubeconfig, version, replicas, staying, seconds },
      tolerations: tolerates.apply((taints) => taints.map(toToleration)),
      counts: seen.apply((now) => classCounts(now, classes)),
      driftAt: seen.apply((now) => driftAt(now, (one) => countDiffers(one, classes, replicas))),
    };
    const applied = new After(`${name}-applied`, { parent: this, dependsOn: objects });
    const serving = new Step("StorageReady", `${name}-ready`, inputs, { parent: applied }, ["reached"]);

    const cluster = { kubeconfig, seconds };
    const target =
      backups && scheduleBackups(scope, backups, { ...cluster, dependsOn: [serving] }, volumeKey !== undefined);
    // The uninstaller deletes recurring jobs too, and a delete of what is gone succeeds.
    const uninstall = opts.deletedWith
      ? []
      : [new Step("LonghornUninstall", `${name}-uninstall`, cluster, { parent: applied })];

    // A class cannot change, so it is replaced. The provider's preview would try the new one over the old and fail,
    // unless a value is not known yet, as an output of a step that is to run. One of its inputs would be known.
    const numberOfReplicas = seen
      .apply((now) => classCounts(now, [this.classes.shared]).some((count) => count !== replicas))
      .apply((isReplaced) => (isReplaced ? serving.output("reached") : pulumi.output(replicas)))
      .apply(String);

    this.replicas = replicas;
    this.definitions = definitions;
    this.ready = [target ?? serving, this.sharedClass(scope, { ...classParameters, numberOfReplicas }), ...uninstall];
    this.registerOutputs({ classes: this.classes });
  }

  /** Longhorn's API, UI and NFS exports ask for no credentials. Nodes mount volumes and call its webhook. */
  private fence(scope: Scope, { hostRanges, guest }: LonghornArgs): pulumi.Resource {
    const from = [{ podSelector: {} }, ...hostRanges.map((cidr) => ({ ipBlock: { cidr } }))];
    // Another cluster's API server may call from anywhere, and while it cannot, no claim there can be changed.
    const webhook = guest ? [{ ports: [{ protocol: "TCP", port: WEBHOOK_PORT }] }] : [];
    return new k8s.networking.v1.NetworkPolicy(
      scope.name("fence"),
      {
        metadata: scope.metadata("clawfleet-fence"),
        spec: { podSelector: {}, policyTypes: ["Ingress"], ingress: [{ from }, ...webhook] },
      },
      scope.options(),
    );
  }

  private sharedClass(scope: Scope, parameters: Record<string, pulumi.Input<string>>): pulumi.Resource {
    return new k8s.storage.v1.StorageClass(
      scope.name("rwx"),
      {
        metadata: { name: this.classes.shared },
        provisioner: "driver.longhorn.io",
        allowVolumeExpansion: true,
        reclaimPolicy: "Delete",
        volumeBindingMode: "Immediate",
        parameters: { ...parameters, staleReplicaTimeout: String(STALE_REPLICA_MINUTES), fsType: "ext4" },
      },
      scope.options(),
    );
  }
}
