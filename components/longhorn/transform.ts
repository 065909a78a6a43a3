/** Our settings, written into the objects of Longhorn's manifest. */
import * as pulumi from "@pulumi/pulumi";
import { parse, stringify } from "yaml";
import { AGENTS } from "../../config/schema/pools";
import { showTaint, type Taint } from "../../config/values/scheduling";
import { toToleration } from "../../plan/kubernetes/tolerations";
import type { LonghornPlan } from "../../plan/services";
import { NO_WAIT } from "../kubernetes/workload";

export interface ManifestObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; annotations?: Record<string, string> };
  items?: unknown[];
  data?: Record<string, pulumi.Input<string>>;
  spec?: { template?: { spec: { tolerations?: unknown; containers?: { image: string }[] } } };
}

export interface Settings extends Pick<LonghornPlan, "replicas" | "storageNodes" | "guest" | "autoscaled"> {
  tolerates: pulumi.Output<Taint[]>;
  /** What both classes get. */
  classParameters: Record<string, string>;
  /** The text of `default-resource.yaml`. */
  resources: pulumi.Input<string>;
}

function settings({ replicas, storageNodes, guest, autoscaled }: Settings, tolerates: Taint[]): Record<string, string> {
  return {
    "default-replica-count": String(replicas),
    "create-default-disk-labeled-nodes": String(!guest),
    // Otherwise the volume of a stopped instance is never backed up.
    "allow-recurring-job-while-volume-detached": "true",
    // Otherwise such a volume never gets back a replica that it has lost.
    "offline-replica-rebuilding": "true",
    // Always present, since removing a key would leave its last value in force.
    "taint-toleration": tolerates.map(showTaint).join(";"),
    // Otherwise a pod on a dead node keeps its volume, and its successor never starts.
    "node-down-pod-deletion-policy": "delete-both-statefulset-and-deployment-pod",
    // Otherwise a volume with one replica blocks a drain, and so every reboot, for ever.
    "node-drain-policy": storageNodes > 1 ? "block-for-eviction-if-contains-last-replica" : "always-allow",
    // Otherwise volumes stay on the old engine after an upgrade.
    "concurrent-automatic-engine-upgrade-per-node-limit": "1",
    // Otherwise a disruption budget holds every node's instance manager, and no node is ever scaled away.
    ...(autoscaled && { "kubernetes-cluster-autoscaler-enabled": "true" }),
    // The upgrade checker would report to Longhorn's makers.
    "upgrade-checker": "false",
  };
}

type Edit = (document: Record<string, unknown>) => pulumi.Input<object>;

function editYaml(object: ManifestObject, key: string, edit: Edit): void {
  const text = object.data?.[key];
  if (typeof text !== "string") throw new Error(`Longhorn's ConfigMap ${object.metadata.name} has no ${key}`);
  const document = parse(text) as Record<string, unknown>;
  const edited = pulumi.output(edit(document)).apply((one) => stringify(one, { version: "1.1", lineWidth: 0 }));
  object.data = { ...object.data, [key]: edited };
}

export function configure(object: ManifestObject, plan: Settings): void {
  const id = `${object.kind}/${object.metadata.name}`;
  if (object.kind === "Namespace") {
    // The component has made the Namespace already. An empty list is how a transformation drops an object.
    Object.assign(object, { apiVersion: "v1", kind: "List", items: [] });
  } else if (id === "ConfigMap/longhorn-default-setting") {
    editYaml(object, "default-setting.yaml", (upstream) =>
      plan.tolerates.apply((taints) => ({ ...upstream, ...settings(plan, taints) })),
    );
  } else if (id === "ConfigMap/longhorn-storageclass") {
    editYaml(object, "storageclass.yaml", (upstream) => ({
      ...upstream,
      ...(plan.guest && { metadata: { name: "longhorn" } }),
      parameters: { ...(upstream.parameters as object), ...plan.classParameters },
    }));
  } else if (id === "ConfigMap/longhorn-default-resource") {
    object.data = { ...object.data, "default-resource.yaml": plan.resources };
  } else if (object.kind === "Service") {
    object.metadata.annotations = { ...object.metadata.annotations, ...NO_WAIT };
  } else if (object.spec?.template) {
    const { spec } = object.spec.template;
    const upstream = spec.tolerations;
    // Agents mount volumes, which takes the manager on their nodes, but not Longhorn's UI or its driver's deployer.
    const needed = ({ key }: Taint) => object.kind === "DaemonSet" || key !== AGENTS.key;
    spec.tolerations = plan.tolerates
      .apply((taints) => taints.filter(needed))
      .apply((taints) => (taints.length > 0 ? taints.map(toToleration) : upstream));
  }
}
