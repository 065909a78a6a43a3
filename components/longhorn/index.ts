import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { LonghornPlan } from "../../plan/services";
import { Scope } from "../kubernetes/scope";
import { After } from "../steps/after";
import { Step } from "../steps/step";
import { LONGHORN_NAMESPACE } from "./objects";
import { configure, type ManifestObject } from "./transform";

export interface LonghornArgs extends LonghornPlan {
  /** The path of that version's manifest. Left out, as `render` must where it has no copy, its objects are too. */
  manifest: string | undefined;
  /** Of the provider's cluster, to wait for what Longhorn deploys by itself. */
  kubeconfig: pulumi.Input<string>;
}

/** Replicated volumes on the nodes' own disks. */
export class Longhorn extends pulumi.ComponentResource {
  readonly classes = { singleWriter: "longhorn", shared: "longhorn-rwx" };
  /** What a claim must depend on. */
  readonly ready: pulumi.Resource[];

  constructor(name: string, args: LonghornArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:Longhorn", name, {}, opts);
    const { version, replicas, kubeconfig, timeoutSeconds: seconds } = args;
    // The Namespace is ours: a ConfigFile has no order, and its other objects can fill every slot while they wait for it.
    const scope = new Scope(this, name, LONGHORN_NAMESPACE, opts);
    const fence = this.fence(scope, args.hostRanges);

    const manifest = new k8s.yaml.ConfigFile(
      `${name}-manifest`,
      {
        file: args.manifest ?? require.resolve("./empty.yaml"),
        transformations: [
          (object: ManifestObject, childOpts) => {
            configure(object, args);
            childOpts.deletedWith = opts.deletedWith;
          },
        ],
      },
      scope.options({ dependsOn: [fence] }),
    );
    // Depending on a ConfigFile itself waits for nothing.
    const objects = manifest.resources.apply((children) => Object.values(children));
    const inputs = { kubeconfig, version, replicas, seconds };
    const applied = new After(`${name}-applied`, { parent: this, dependsOn: objects });
    const serving = new Step("StorageReady", `${name}-ready`, inputs, { parent: applied });

    this.ready = [serving, this.sharedClass(scope, replicas)];
    this.registerOutputs({ classes: this.classes });
  }

  /** Longhorn's API, UI and NFS exports ask for no credentials. Nodes mount volumes and call its webhook. */
  private fence(scope: Scope, hostRanges: string[]): pulumi.Resource {
    const from = [{ podSelector: {} }, ...hostRanges.map((cidr) => ({ ipBlock: { cidr } }))];
    return new k8s.networking.v1.NetworkPolicy(
      scope.name("fence"),
      {
        metadata: scope.metadata("clawfleet-fence"),
        spec: { podSelector: {}, policyTypes: ["Ingress"], ingress: [{ from }] },
      },
      scope.options(),
    );
  }

  private sharedClass(scope: Scope, replicas: number): pulumi.Resource {
    return new k8s.storage.v1.StorageClass(
      scope.name("rwx"),
      {
        metadata: { name: this.classes.shared },
        provisioner: "driver.longhorn.io",
        allowVolumeExpansion: true,
        reclaimPolicy: "Delete",
        volumeBindingMode: "Immediate",
        parameters: { numberOfReplicas: String(replicas), staleReplicaTimeout: "30", fsType: "ext4" },
      },
      scope.options(),
    );
  }
}
