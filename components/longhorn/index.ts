import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { toToleration } from "../../plan/kubernetes/tolerations";
import { classCounts, countDiffers, driftAt, withLeavingTaints } from "../../plan/live/drift";
import { LONGHORN_MANAGER, LONGHORN_NAMESPACE, STALE_REPLICA_MINUTES } from "../../plan/names/longhorn";
// eslint-disable-next-line @typescript-eslint/no-restricted-imports -- the manifest is an input, like a chart
import { defaultManifest } from "../../operations/longhorn/manifest";
import { After } from "../base/after";
import { onCluster } from "../base/cluster";
import { unseen } from "../base/live";
import { Step } from "../base/step";
import { pods } from "../kubernetes/network-policy";
import { Scope } from "../kubernetes/scope";
import { withDefaults, type LonghornArgs, type LonghornInFull } from "./args";
import { defaultResources, scheduleBackups, storeBackupKeys } from "./backups";
import { ENCRYPTED_CLASS, storeVolumeKey } from "./encryption";
import { applyManifest, managerImages } from "./manifest";

export type { LonghornArgs };

const WEBHOOK_PORT = 9502;

/**
 * Replicated volumes on the nodes' own disks.
 *
 * @example
 * const longhorn = new Longhorn("longhorn", { cluster });
 * const spec = { storageClassName: longhorn.classes.singleWriter, accessModes: ["ReadWriteOnce"], resources };
 * new k8s.core.v1.PersistentVolumeClaim("data", { spec }, { ...cluster.options, dependsOn: longhorn.ready });
 */
export class Longhorn extends pulumi.ComponentResource {
  readonly classes = { singleWriter: "longhorn", shared: "longhorn-rwx" };
  readonly replicas: number;
  /** What a claim must depend on. */
  readonly ready: pulumi.Resource[];
  /**
   * The objects that Longhorn's workloads wait for, such as its CRDs. Less urgent resources can depend on them too, so
   * as not to take the engine's slots first.
   */
  readonly definitions: pulumi.Output<pulumi.Resource[]>;

  constructor(name: string, given: LonghornArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const options = "cluster" in given ? onCluster(given.cluster, opts, given.uninstallOnDelete) : opts;
    super("clawfleet:index:Longhorn", name, {}, options);
    const args = withDefaults(given);
    const { version, replicas, kubeconfig, staying, seen = unseen(), timeoutSeconds: seconds } = args;
    // We declare the Namespace ourselves. A ConfigFile has no order, and its other objects could fill all the engine's
    // slots while they wait for it.
    const scope = new Scope(this, name, LONGHORN_NAMESPACE, options);
    const networkPolicy = this.networkPolicy(scope, args);
    const { backups, volumeKey } = args;
    const classParameters = { numberOfReplicas: String(replicas), ...(volumeKey && ENCRYPTED_CLASS) };
    const tolerates = seen.apply((now) => withLeavingTaints(now, args.tolerates, staying));
    const settings = { ...args, tolerates, classParameters, resources: defaultResources(backups) };
    const keys = [
      ...(backups ? [storeBackupKeys(scope, backups)] : []),
      ...(volumeKey ? [storeVolumeKey(scope, volumeKey)] : []),
    ];

    const manifest = args.manifest ?? defaultManifest(version);
    const images = pulumi.output(manifest).apply(managerImages);
    const wanted = { kubeconfig, namespace: scope.namespace, images, tolerations: args.tolerates.map(toToleration) };
    new Step("Prefetch", `${name}-prefetch`, wanted, scope.options());

    const { objects, definitions } = applyManifest(scope, manifest, settings, [networkPolicy, ...keys]);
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
    const uninstall =
      (args.uninstallOnDelete ?? !options.deletedWith)
        ? [new Step("LonghornUninstall", `${name}-uninstall`, cluster, { parent: applied })]
        : [];

    // A class cannot change, so it is replaced. The provider's preview would try the new class over the old one and
    // fail, unless a value is still unknown. So the count comes from an output of a step, which is unknown while that
    // step has yet to run.
    const numberOfReplicas = seen
      .apply((now) => classCounts(now, [this.classes.shared]).some((count) => count !== replicas))
      .apply((isReplaced) => (isReplaced ? serving.output("reached") : pulumi.output(replicas)))
      .apply(String);

    this.replicas = replicas;
    this.definitions = definitions;
    this.ready = [target ?? serving, this.sharedClass(scope, { ...classParameters, numberOfReplicas }), ...uninstall];
    this.registerOutputs({ classes: this.classes });
  }

  /**
   * The network policy that closes Longhorn's namespace, since its API, UI and NFS exports ask for no credentials.
   * Nodes are let in, to mount volumes and to call its webhook.
   */
  private networkPolicy(scope: Scope, { hostRanges, guest, metricsReaders = [] }: LonghornInFull): pulumi.Resource {
    const from = pulumi
      .output(hostRanges)
      .apply((ranges) => [{ podSelector: {} }, ...ranges.map((cidr) => ({ ipBlock: { cidr } }))]);
    // Another cluster's API server may call from anywhere, and while it cannot, no claim there can be changed.
    const webhook = guest ? [{ ports: [{ protocol: "TCP", port: WEBHOOK_PORT }] }] : [];
    const metrics = metricsReaders.map(({ app, namespace }) => ({
      from: [pods(app, namespace)],
      ports: [{ protocol: "TCP", port: LONGHORN_MANAGER.port }],
    }));
    return new k8s.networking.v1.NetworkPolicy(
      scope.name("fence"),
      {
        metadata: scope.metadata("clawfleet-fence"),
        spec: { podSelector: {}, policyTypes: ["Ingress"], ingress: [{ from }, ...webhook, ...metrics] },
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
