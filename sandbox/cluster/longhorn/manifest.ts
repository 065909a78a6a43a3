import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { stringify } from "yaml";
import { looseCrd } from "../kube/crd";
import { driver, longhornKinds, namespace } from "../kube/longhorn";

const priorityClassName = "longhorn-critical";
const serviceAccountName = "longhorn-service-account";
const version = "v1.12.0";
const image = (name: string) => `docker.io/longhornio/${name}:${version}`;

const defaultClass = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "longhorn", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: driver,
  reclaimPolicy: "Delete",
  volumeBindingMode: "Immediate",
  allowVolumeExpansion: true,
  parameters: { dataEngine: "v1", fsType: "ext4", numberOfReplicas: "3", staleReplicaTimeout: "30" },
};

function labels(app?: string) {
  return { "app.kubernetes.io/name": "longhorn", "app.kubernetes.io/version": version, ...(app && { app }) };
}

function configMap(name: string, key: string, text: string) {
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name, namespace, labels: labels() },
    data: { [key]: text },
  };
}

function service(name: string, app: string, port: number, portName: string) {
  return {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, namespace, labels: labels(app) },
    spec: { type: "ClusterIP", selector: { app }, ports: [{ name: portName, port, targetPort: portName }] },
  };
}

function workload(kind: string, name: string, spec: object, container: object) {
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name, namespace, labels: labels(name) },
    spec: {
      ...spec,
      selector: { matchLabels: { app: name } },
      template: {
        metadata: { labels: labels(name) },
        spec: { priorityClassName, serviceAccountName, containers: [{ name, ...container }] },
      },
    },
  };
}

function standInObjects(): object[] {
  const settings = { "priority-class": priorityClassName, "disable-revision-counter": '{"v1":"true"}' };
  const managerPorts = { manager: 9500, "admission-wh": 9502, "recov-backend": 9503 };
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    {
      apiVersion: "scheduling.k8s.io/v1",
      kind: "PriorityClass",
      metadata: { name: priorityClassName, labels: labels() },
      value: 1_000_000_000,
    },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: serviceAccountName, namespace, labels: labels() } },
    configMap("longhorn-default-resource", "default-resource.yaml", ""),
    configMap("longhorn-default-setting", "default-setting.yaml", stringify(settings)),
    configMap("longhorn-storageclass", "storageclass.yaml", stringify(defaultClass)),
    ...longhornKinds.map(looseCrd),
    service("longhorn-backend", "longhorn-manager", 9500, "manager"),
    service("longhorn-admission-webhook", "longhorn-manager", 9502, "admission-wh"),
    service("longhorn-recovery-backend", "longhorn-manager", 9503, "recov-backend"),
    service("longhorn-frontend", "longhorn-ui", 80, "http"),
    workload(
      "DaemonSet",
      "longhorn-manager",
      { updateStrategy: { rollingUpdate: { maxUnavailable: "100%" } } },
      {
        image: image("longhorn-manager"),
        securityContext: { privileged: true },
        ports: Object.entries(managerPorts).map(([name, containerPort]) => ({ name, containerPort })),
      },
    ),
    workload("Deployment", "longhorn-driver-deployer", { replicas: 1 }, { image: image("longhorn-manager") }),
    workload(
      "Deployment",
      "longhorn-ui",
      { replicas: 2 },
      { image: image("longhorn-ui"), ports: [{ name: "http", containerPort: 8000 }] },
    ),
  ];
}

/**
 * Writes a small manifest with the object names and shapes of Longhorn's, for machines that cannot download the real
 * one, and returns its path. It installs nothing that works outside the sandbox.
 */
export function writeStandInManifest(dir: string): string {
  const file = path.join(dir, "longhorn-stand-in.yaml");
  const documents = standInObjects().map((object) => stringify(object, { aliasDuplicateObjects: false }));
  mkdirSync(dir, { recursive: true });
  writeFileSync(file, documents.join("---\n"));
  return file;
}
