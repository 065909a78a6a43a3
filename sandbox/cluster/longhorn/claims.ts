import type { V1StorageClass } from "@kubernetes/client-node";
import { each } from "../kube/controllers";
import { Claim, Event, PersistentVolume, Secret, StorageClass, type ClaimObject, type Stored } from "../kube/kinds";
import { driver, finalizer, namespace, Volume } from "../kube/longhorn";
import { now, quantity } from "../kube/objects";
import { volumeNameOf } from "../kubelet/mounts";
import type { ClusterContext } from "../model/context";
import { csiRuns } from "./csi";
import { disksOf } from "./nodes";
import { pickSlots } from "./placement";
import { replicasOf, wantedReplicas } from "./replicas";
import { reconcileVolume } from "./volumes";

const requestOf = (claim: ClaimObject) => claim.spec?.resources?.requests?.storage;

const csiPrefix = "csi.storage.k8s.io/";

/** The Secret that a class names for one use. */
function secretFor(use: string, parameters: Record<string, string>, { metadata }: ClaimObject) {
  const [name, where] = ["name", "namespace"].map((part) =>
    parameters[`${csiPrefix}${use}-secret-${part}`]
      ?.replaceAll("${pvc.name}", metadata.name)
      .replaceAll("${pvc.namespace}", metadata.namespace ?? ""),
  );
  return name && where ? { name, namespace: where } : undefined;
}

/** Provisions, expands and reclaims volumes, as the CSI sidecars do. */
export class Claims {
  private readonly complaints = new Map<string, string>();

  constructor(private readonly context: ClusterContext) {}

  async reconcile(claim: ClaimObject): Promise<void> {
    const { kube } = this.context;
    const { deletionTimestamp, annotations } = claim.metadata;
    const storageClass = kube.get(StorageClass, claim.spec?.storageClassName ?? "");
    if (deletionTimestamp) return;
    if (claim.status?.phase === "Bound") return this.expand(claim);
    // Kubernetes sets this once it has found no volume to bind, and any wait for a first consumer is over.
    if (annotations?.["volume.kubernetes.io/storage-provisioner"] !== driver) return;
    if (storageClass && !claim.spec?.volumeName && csiRuns(kube, "csi-provisioner")) {
      await this.provision(claim, storageClass);
    }
  }

  async reclaim(): Promise<void> {
    const { kube } = this.context;
    const unwanted = kube
      .list(PersistentVolume)
      .filter(({ spec }) => spec?.csi?.driver === driver && spec.persistentVolumeReclaimPolicy === "Delete")
      .filter(({ status }) => status?.phase === "Released");
    await each(unwanted, (pv) => {
      const volume = kube.get(Volume, pv.spec?.csi?.volumeHandle ?? "", namespace);
      return volume ? kube.remove(Volume, volume) : kube.remove(PersistentVolume, pv);
    });
  }

  private async provision(claim: ClaimObject, storageClass: Stored<V1StorageClass>): Promise<void> {
    const { kube } = this.context;
    const name = `pvc-${claim.metadata.uid}`;
    const { parameters = {}, reclaimPolicy } = storageClass;
    const accessModes = claim.spec?.accessModes ?? [];
    const secret = (use: string) => secretFor(use, parameters, claim);
    const needed = secret("provisioner");
    if (needed && !kube.get(Secret, needed.name, needed.namespace)) {
      return this.complain(claim, "ProvisioningFailed", `Secret ${needed.namespace}/${needed.name} does not exist`);
    }

    if (!kube.get(Volume, name, namespace)) {
      const [size, numberOfReplicas] = [
        Math.ceil(quantity(requestOf(claim))),
        wantedReplicas(kube, parameters.numberOfReplicas),
      ];
      const open = disksOf(kube).filter((disk) => disk.open);
      const fitting = pickSlots(open, size, numberOfReplicas).length;
      if (fitting < numberOfReplicas) {
        const problem = `${numberOfReplicas} replicas need as many storage nodes with room; there are ${fitting}`;
        return this.complain(claim, "ProvisioningFailed", problem);
      }
      const accessMode = accessModes.includes("ReadWriteMany") ? "rwx" : "rwo";
      const encrypted = parameters.encrypted === "true";
      await kube.ensure(Volume, {
        metadata: { name, namespace, labels: { longhornvolume: name }, finalizers: [finalizer] },
        spec: {
          size: String(size),
          numberOfReplicas,
          // Only the CSI driver has a default for it (longhorn-manager, csi/util.go).
          staleReplicaTimeout: Number(parameters.staleReplicaTimeout) || 2880,
          accessMode,
          encrypted,
          dataEngine: "v1",
          frontend: "blockdev",
        },
      });
      // Its replicas are placed now, so that the next claim sees the space that is left.
      const volume = kube.get(Volume, name, namespace);
      if (volume) await reconcileVolume(this.context, volume);
    }

    await kube.ensure(PersistentVolume, {
      metadata: { name, annotations: { "pv.kubernetes.io/provisioned-by": driver } },
      spec: {
        capacity: { storage: requestOf(claim) },
        accessModes,
        storageClassName: storageClass.metadata.name,
        volumeMode: claim.spec?.volumeMode,
        persistentVolumeReclaimPolicy: reclaimPolicy,
        claimRef: referenceTo(claim),
        csi: {
          driver,
          volumeHandle: name,
          fsType: parameters.fsType ?? "ext4",
          volumeAttributes: Object.fromEntries(
            Object.entries(parameters).filter(([key]) => !key.startsWith(csiPrefix)),
          ),
          nodeStageSecretRef: secret("node-stage"),
          nodePublishSecretRef: secret("node-publish"),
          nodeExpandSecretRef: secret("node-expand"),
        },
      },
    });
  }

  private async expand(claim: ClaimObject): Promise<void> {
    const { kube } = this.context;
    const storage = requestOf(claim);
    const size = Math.ceil(quantity(storage));
    if (quantity(storage) <= quantity(claim.status?.capacity?.storage) || !csiRuns(kube, "csi-resizer")) return;
    const pv = kube.get(PersistentVolume, claim.spec?.volumeName ?? "");
    const volume = kube.get(Volume, volumeNameOf(kube, claim) ?? "", namespace);
    if (!pv || !volume) return;

    const disks = disksOf(kube);
    const full = replicasOf(kube, volume.metadata.name).find(({ spec }) =>
      disks.some(({ diskID, room }) => diskID === spec.diskID && room < size - Number(spec.volumeSize)),
    );
    if (full) return this.complain(claim, "VolumeResizeFailed", `the disk of node ${full.spec.nodeID} has no room`);
    await kube.patch(Volume, volume, { spec: { size: String(size) } });
    await reconcileVolume(this.context, kube.get(Volume, volume.metadata.name, namespace) ?? volume);
    await kube.patch(PersistentVolume, pv, { spec: { capacity: { storage } } });
    await kube.setStatus(Claim, claim, { capacity: { storage } });
  }

  private async complain(claim: ClaimObject, reason: string, message: string): Promise<void> {
    const { name, namespace, uid } = claim.metadata;
    if (this.complaints.get(uid) === message) return;
    await this.context.kube.ensure(Event, {
      metadata: { name: `${name}.${Date.now().toString(16)}`, namespace },
      involvedObject: referenceTo(claim),
      source: { component: driver },
      type: "Warning",
      lastTimestamp: now(),
      reason,
      message,
    });
    this.complaints.set(uid, message);
  }
}

export function referenceTo({ metadata: { name, namespace, uid } }: ClaimObject) {
  return { apiVersion: Claim.apiVersion, kind: Claim.kind, name, namespace, uid };
}
