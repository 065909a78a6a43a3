import { each, type Controller } from "../kube/controllers";
import { Deployment, Namespace, Service, StorageClass, type Kind } from "../kube/kinds";
import type { Manifest } from "../kube/kube";
import { workload } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import type { K3sConfig } from "../model/setup";

const namespace = "kube-system";

function deployment(name: string, app: string, priorityClassName: string): [Kind, Manifest] {
  const resources = { requests: { cpu: "100m", memory: "70Mi" } };
  const pod = {
    priorityClassName,
    tolerations: [
      { key: "CriticalAddonsOnly", operator: "Exists" },
      { key: "node-role.kubernetes.io/control-plane", operator: "Exists", effect: "NoSchedule" },
    ],
    // As in k3s's manifests/coredns.yaml. It means nothing for a single replica.
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: "kubernetes.io/hostname",
        whenUnsatisfiable: "DoNotSchedule",
        labelSelector: { matchLabels: { "k8s-app": app } },
      },
    ],
    containers: [{ name, image: `sandbox.invalid/${name}`, resources }],
  };
  return [Deployment, workload({ name, namespace, labels: { "k8s-app": app }, replicas: 1, pod })];
}

const dnsService = (clusterIP?: string) => ({
  metadata: { name: "kube-dns", namespace, labels: { "k8s-app": "kube-dns" } },
  spec: {
    clusterIP,
    selector: { "k8s-app": "kube-dns" },
    ports: [
      { name: "dns", port: 53, protocol: "UDP" },
      { name: "dns-tcp", port: 53, protocol: "TCP" },
    ],
  },
});

const localPath = {
  metadata: { name: "local-path", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: "rancher.io/local-path",
  volumeBindingMode: "WaitForFirstConsumer",
};

const packaged = (dnsAddress?: string): Record<string, [Kind, Manifest][]> => ({
  coredns: [deployment("coredns", "kube-dns", "system-cluster-critical"), [Service, dnsService(dnsAddress)]],
  "metrics-server": [deployment("metrics-server", "metrics-server", "system-node-critical")],
  "local-storage": [[StorageClass, localPath]],
});

/** Deploys k3s's packaged components, once. */
export function addons({ kube, realNodes }: ClusterContext, config: K3sConfig): Controller {
  // Without real nodes, Services have addresses on loopback.
  const components = packaged(realNodes && config["cluster-dns"][0]);
  let pending = Object.entries(components).flatMap(([name, objects]) => (config.disable.includes(name) ? [] : objects));
  return async () => {
    if (!kube.get(Namespace, namespace)) return;
    await each(pending, ([kind, manifest]) => kube.ensure(kind, manifest));
    pending = [];
  };
}
