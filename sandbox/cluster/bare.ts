// A "bare" cluster is one that someone else runs. It has nodes that are no Hetzner servers, storage classes and a balancer of its own.
import { randomUUID } from "node:crypto";
import { installCertManager } from "./k3s/helm";
import { each, type Controller } from "./kube/controllers";
import { Claim, PersistentVolume, Service, StorageClass } from "./kube/kinds";
import { referenceTo } from "./longhorn/claims";
import type { ClusterContext, Host } from "./model/context";
import { parseConfig, type Founding } from "./model/setup";

export interface BareOptions {
  name?: string;
  /** Three by default. */
  nodes?: number;
  /** For every node. */
  labels?: Record<string, string>;
  /** Whether cert-manager is installed. */
  certManager?: boolean;
}

export interface BareCluster {
  name: string;
  /** An administrator's, as text and as a file. */
  kubeconfig: string;
  kubeconfigPath: string;
}

const provisioner = "disks.sandbox.invalid";

const classes = [
  {
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    volumeBindingMode: "WaitForFirstConsumer",
  },
  { metadata: { name: "shared" }, parameters: { shared: "true" } },
];

/** The first host is the control plane, and takes pods like the others. */
export function bareHosts(
  name: string,
  { nodes = 3, labels = {} }: BareOptions,
): { hosts: Host[]; founding: Founding } {
  const config = parseConfig(
    JSON.stringify({
      "disable-helm-controller": true,
      disable: ["local-storage", "metrics-server"],
      "node-label": Object.entries(labels).map(([key, value]) => `${key}=${value}`),
    }),
  );
  const hosts = Array.from({ length: nodes }, (_, index): Host => {
    const node = `${name}-${index + 1}`;
    const role = index === 0 ? "server" : "agent";
    return {
      name: node,
      diskId: randomUUID(),
      address: `127.44.0.${index + 1}`,
      type: { architecture: "x86", cores: 8, memory: 32, disk: 480 },
      files: new Map(),
      setup: { name: node, role, version: "v1.34.0", joinUrl: "", nodesCidr: "127.44.0.0/24", config },
      live: true,
      wiped: false,
    };
  });
  return { hosts, founding: { untilMs: Infinity, config, tls: new Map() } };
}

/** Provisions and reclaims the volumes of both classes. Only `shared` serves several nodes at once. */
function disks({ kube }: ClusterContext): Controller {
  return async () => {
    await each(classes, (own) => kube.ensure(StorageClass, { ...own, provisioner }));
    await each(kube.list(Claim), async (claim) => {
      const { uid, annotations, deletionTimestamp } = claim.metadata;
      const { accessModes = [], storageClassName = "", resources, volumeName } = claim.spec ?? {};
      const isOurs = annotations?.["volume.kubernetes.io/storage-provisioner"] === provisioner;
      const isShared = kube.get(StorageClass, storageClassName)?.parameters?.shared === "true";
      if (!isOurs || volumeName || deletionTimestamp) return;
      if (!isShared && accessModes.some((mode) => mode.endsWith("Many"))) return;
      await kube.ensure(PersistentVolume, {
        metadata: { name: `pvc-${uid}`, annotations: { "pv.kubernetes.io/provisioned-by": provisioner } },
        spec: {
          capacity: resources?.requests,
          accessModes,
          storageClassName,
          persistentVolumeReclaimPolicy: "Delete",
          claimRef: referenceTo(claim),
          csi: { driver: provisioner, volumeHandle: uid },
        },
      });
    });
    const unwanted = kube
      .list(PersistentVolume)
      .filter(({ spec }) => spec?.csi?.driver === provisioner && spec.persistentVolumeReclaimPolicy === "Delete")
      .filter(({ status }) => status?.phase === "Released");
    await each(unwanted, (pv) => kube.remove(PersistentVolume, pv));
  };
}

export function bareControllers(context: ClusterContext, { certManager }: BareOptions): Controller[] {
  const { kube } = context;
  const balancers = () =>
    each(
      kube.list(Service).filter(({ spec }) => spec?.type === "LoadBalancer"),
      (service) => kube.setStatus(Service, service, { loadBalancer: { ingress: [{ ip: "127.44.1.1" }] } }),
    );
  const spec = { targetNamespace: "cert-manager", createNamespace: true, set: { installCRDs: true } };
  const chart = () => installCertManager(kube, { metadata: { name: "cert-manager" }, spec });
  return [disks(context), balancers, ...(certManager ? [chart] : [])];
}
