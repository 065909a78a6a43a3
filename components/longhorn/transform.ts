/** Our settings, written into the objects of Longhorn's manifest. */
import { parse, stringify } from "yaml";
import { showTaint } from "../../config/scheduling";
import type { StoragePlan } from "../../plan/workloads";
import { NO_WAIT, toToleration } from "../kubernetes/workload";

export interface ManifestObject {
  apiVersion: string;
  kind: string;
  metadata: { name: string; annotations?: Record<string, string> };
  items?: unknown[];
  data?: Record<string, string>;
  spec?: { template?: { spec: { tolerations?: unknown[] } } };
}

type Settings = Omit<StoragePlan, "volumesGib">;

function settings({ replicas, storageNodes, tolerates }: Settings): Record<string, string> {
  return {
    "default-replica-count": String(replicas),
    "create-default-disk-labeled-nodes": "true",
    // Always present, since removing a key would leave its last value in force.
    "taint-toleration": tolerates.map(showTaint).join(";"),
    // Otherwise a pod on a dead node keeps its volume, and its successor never starts.
    "node-down-pod-deletion-policy": "delete-both-statefulset-and-deployment-pod",
    // Otherwise a volume with one replica blocks a drain, and so every reboot, for ever.
    "node-drain-policy": storageNodes > 1 ? "block-for-eviction-if-contains-last-replica" : "always-allow",
    // Otherwise volumes stay on the old engine after an upgrade.
    "concurrent-automatic-engine-upgrade-per-node-limit": "1",
    // It reports to Longhorn's makers.
    "upgrade-checker": "false",
  };
}

function editYaml(object: ManifestObject, key: string, edit: (document: Record<string, unknown>) => object): void {
  const text = object.data?.[key];
  if (text === undefined) throw new Error(`Longhorn's ConfigMap ${object.metadata.name} has no ${key}`);
  const document = parse(text) as Record<string, unknown>;
  object.data = { ...object.data, [key]: stringify(edit(document), { version: "1.1", lineWidth: 0 }) };
}

export function configure(object: ManifestObject, plan: Settings): void {
  const id = `${object.kind}/${object.metadata.name}`;
  if (object.kind === "Namespace") {
    // The component makes it first. An empty list is how a transformation drops an object.
    Object.assign(object, { apiVersion: "v1", kind: "List", items: [] });
  } else if (id === "ConfigMap/longhorn-default-setting") {
    editYaml(object, "default-setting.yaml", (upstream) => ({ ...upstream, ...settings(plan) }));
  } else if (id === "ConfigMap/longhorn-storageclass") {
    editYaml(object, "storageclass.yaml", (upstream) => ({
      ...upstream,
      parameters: { ...(upstream.parameters as object), numberOfReplicas: String(plan.replicas) },
    }));
  } else if (object.kind === "Service") {
    object.metadata.annotations = { ...object.metadata.annotations, ...NO_WAIT };
  } else if (object.spec?.template && plan.tolerates.length > 0) {
    object.spec.template.spec.tolerations = plan.tolerates.map(toToleration);
  }
}
