import { z } from "zod";
import { each, type Controller } from "../kube/controllers";
import { ConfigMap, StorageClass } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { driver, namespace, Setting } from "../kube/longhorn";
import type { ClusterContext } from "../model/context";
import { parseYaml } from "../model/user-data";

const defaults = {
  "allow-recurring-job-while-volume-detached": "false",
  "create-default-disk-labeled-nodes": "false",
  "default-data-path": "/var/lib/longhorn/",
  "default-replica-count": "3",
  "deleting-confirmation-flag": "false",
  "guaranteed-instance-manager-cpu": "12",
  "kubernetes-cluster-autoscaler-enabled": "false",
  "node-down-pod-deletion-policy": "do-nothing",
  "node-drain-policy": "block-if-contains-last-replica",
  "offline-replica-rebuilding": "false",
  "priority-class": "",
  "storage-minimal-available-percentage": "25",
  "storage-over-provisioning-percentage": "100",
  "storage-reserved-percentage-for-default-disk": "30",
  "system-managed-components-node-selector": "",
  "taint-toleration": "",
};

/** A setting's value; of one that is given per data engine, the first engine's. */
export function setting(objects: Objects, name: keyof typeof defaults): string {
  const value = objects.get(Setting, name, namespace)?.value ?? defaults[name];
  return /^\{.*"v1":\s*"([^"]*)"/.exec(value)?.[1] ?? value;
}

const flatMap = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));

export function readMap(objects: Objects, name: string, key: string): Record<string, string | undefined> {
  return parseYaml(flatMap, objects.get(ConfigMap, name, namespace)?.data?.[key] ?? "", `ConfigMap ${name}`);
}

/** Turns the ConfigMap of defaults into Settings. An edit applies live; a removed key keeps its value. */
export function settings({ kube }: ClusterContext): Controller {
  let applied: string | undefined;
  return async () => {
    const version = kube.get(ConfigMap, "longhorn-default-setting", namespace)?.metadata.resourceVersion;
    const given = readMap(kube, "longhorn-default-setting", "default-setting.yaml");
    await each(Object.entries({ ...defaults, ...given }), async ([name, value]) => {
      await kube.ensure(Setting, { metadata: { name, namespace }, value });
      const object = kube.get(Setting, name, namespace);
      if (!object) return;
      if (name in given && version !== applied) await kube.patch(Setting, object, { value });
      await kube.setStatus(Setting, object, { applied: true });
    });
    applied = version;
  };
}

export function hasSettings(objects: Objects): boolean {
  return Object.keys(defaults).every((name) => objects.get(Setting, name, namespace));
}

const classSchema = z.looseObject({
  metadata: z.looseObject({ name: z.string(), annotations: z.record(z.string(), z.string()).optional() }),
});

/** Creates Longhorn's two classes, and recreates the first when its ConfigMap's text changes. */
export function storageClasses({ kube }: ClusterContext): Controller {
  const sourceAnnotation = "longhorn.io/last-applied-configmap";
  return async () => {
    await kube.ensure(StorageClass, {
      metadata: { name: "longhorn-static" },
      provisioner: driver,
      allowVolumeExpansion: true,
      parameters: { staleReplicaTimeout: "30" },
    });

    const text = kube.get(ConfigMap, "longhorn-storageclass", namespace)?.data?.["storageclass.yaml"];
    if (!text) return;
    const { metadata, ...rest } = parseYaml(classSchema, text, "ConfigMap longhorn-storageclass");
    const existing = kube.get(StorageClass, metadata.name);
    if (existing && existing.metadata.annotations?.[sourceAnnotation] !== text)
      await kube.remove(StorageClass, existing);
    const annotations = { ...metadata.annotations, [sourceAnnotation]: text };
    await kube.ensure(StorageClass, { ...rest, metadata: { ...metadata, annotations } });
  };
}
