import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { CsiVolume } from "../../../config/schema/csi";
import { NAMESPACE_PREFIX } from "../../../plan/names/clawmanager";
import { CSI } from "../../../plan/names/csi";
import { Step } from "../../base/step";
import { Scope } from "../../kubernetes/scope";
import type { ClaimClass } from "../../kubernetes/storage";
import { NO_WAIT } from "../../kubernetes/workload";
import { createController } from "./controller";
import { createNodePlugin } from "./node-plugin";
import type { CsiPlan } from "./plan";

export interface HetznerCsiArgs extends CsiPlan {
  /** A Read & Write token of the fleet's project. A new one restarts the controller. */
  token: pulumi.Input<string>;
  /** Hetzner's API as this program reaches it, to try the token. */
  endpoint: string;
  /** Any random secret. It is mixed into the token's checksum, so that the checksum gives nothing away. */
  salt: pulumi.Input<string>;
  /** A kubeconfig of the provider's cluster, to wait for the nodes to register the driver. */
  kubeconfig: pulumi.Input<string>;
}

/** Hetzner's CSI driver and a class of Hetzner Volumes. A program that has it needs a `CsiVolumes` too. */
export class HetznerCsi extends pulumi.ComponentResource {
  /** The storage class of each claim that the plan puts on a Hetzner Volume. */
  readonly claims: Partial<Record<CsiVolume, ClaimClass>>;

  constructor(name: string, args: HetznerCsiArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:HetznerCsi", name, {}, opts);
    const { kubeconfig, images, timeoutSeconds: seconds } = args;
    const scope = new Scope(this, name, CSI.namespace, opts);
    const driver = new k8s.storage.v1.CSIDriver(
      scope.name("driver"),
      {
        metadata: { name: CSI.driver },
        spec: { attachRequired: true, podInfoOnMount: true, fsGroupPolicy: "File" },
      },
      scope.options(),
    );
    const dependsOn = [createController(scope, args, driver), createNodePlugin(scope, images, driver)];
    const { driver: image, ...sidecars } = images;
    const inputs = { kubeconfig, image, sidecars: Object.values(sidecars), seconds };
    const serving = new Step("CsiReady", `${name}-ready`, inputs, { parent: this, dependsOn });
    const ready = [serving, createClass(scope, args.location, keepUsersOut(scope))];
    // The provider expects a claim of such a class to be Pending, and would time out on each edit of a bound one.
    const claim = { className: CSI.className, annotations: NO_WAIT, ready };
    this.claims = Object.fromEntries(args.volumes.map((volume) => [volume, claim]));
    this.registerOutputs({});
  }
}

/** Deletes the driver's volumes at `destroy`. The servers must depend on it, so that they go first. */
export class CsiVolumes extends Step<"CsiVolumes"> {
  constructor(name: string, { fleet }: { fleet: string }, opts: pulumi.CustomResourceOptions) {
    super("CsiVolumes", name, { fleet }, opts);
  }
}

/** This is never the default class, so that the claims of users' instances stay on Longhorn. */
function createClass(scope: Scope, location: string, admissionPolicy: pulumi.Resource): pulumi.Resource {
  return new k8s.storage.v1.StorageClass(
    scope.name("class"),
    {
      metadata: { name: CSI.className },
      provisioner: CSI.driver,
      allowVolumeExpansion: true,
      reclaimPolicy: "Delete",
      volumeBindingMode: "WaitForFirstConsumer",
      // All volumes are in one location, so that the plan can tell which edits would leave a volume without a node.
      allowedTopologies: [{ matchLabelExpressions: [{ key: `${CSI.driver}/location`, values: [location] }] }],
    },
    scope.options({ dependsOn: [admissionPolicy] }),
  );
}

/** Keeps users' claims off this class, since such a volume would be billed and would be in no backup. */
function keepUsersOut(scope: Scope): pulumi.Resource {
  const metadata = { name: "clawfleet-csi-class" };
  const claims = { operations: ["CREATE"], apiGroups: [""], apiVersions: ["*"], resources: ["persistentvolumeclaims"] };
  const validation = {
    expression: `!request.namespace.startsWith('${NAMESPACE_PREFIX}-user-') ||
      object.spec.?storageClassName.orValue('') != '${CSI.className}'`,
    message: `The class ${CSI.className} is not for users' instances`,
    reason: "Forbidden",
  };
  const { ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding } = k8s.admissionregistration.v1;
  const policy = new ValidatingAdmissionPolicy(
    scope.name("class"),
    {
      metadata,
      spec: { failurePolicy: "Fail", matchConstraints: { resourceRules: [claims] }, validations: [validation] },
    },
    scope.options(),
  );
  return new ValidatingAdmissionPolicyBinding(
    scope.name("class"),
    { metadata, spec: { policyName: metadata.name, validationActions: ["Deny"] } },
    scope.options({ dependsOn: [policy] }),
  );
}
