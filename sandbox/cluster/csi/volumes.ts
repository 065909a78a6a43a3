/** What the controller's pod does: each function is one request of a sidecar to the driver. */
import type { V1PersistentVolume } from "@kubernetes/client-node";
import { Claim, type ClaimObject, Node, PersistentVolume, StorageClass, type Stored } from "../kube/kinds";
import type { Kube } from "../kube/kube";
import { quantity } from "../kube/objects";
import { ClientError, type HetznerClient } from "../model/hetzner-client";
import { driver, locationKey } from "./pods";

export type VolumeObject = Stored<V1PersistentVolume>;

export interface Running {
  kube: Kube;
  api: HetznerClient;
  /** From HCLOUD_VOLUME_EXTRA_LABELS. */
  labels: Record<string, string>;
  /** Whether the provisioner passes on the names of the claim. */
  namesClaims: boolean;
}

const minimumGb = 10;

export const wantedGb = (claim: ClaimObject): number =>
  Math.max(minimumGb, Math.ceil(quantity(claim.spec?.resources?.requests?.storage) / 2 ** 30));

export async function provision({ kube, api, labels, namesClaims }: Running, claim: ClaimObject): Promise<void> {
  const { name: claimName, namespace, uid, annotations } = claim.metadata;
  const { accessModes = [], storageClassName = "", volumeMode } = claim.spec ?? {};
  if (accessModes.some((mode) => mode.endsWith("Many"))) throw new ClientError("a volume attaches to one server only");
  const storageClass = kube.get(StorageClass, storageClassName);
  const selected = annotations?.["volume.kubernetes.io/selected-node"];
  const allowed = storageClass?.allowedTopologies?.[0]?.matchLabelExpressions?.find(({ key }) => key === locationKey);
  const location = kube
    .list(Node)
    .filter(({ metadata }) => metadata.name === (selected ?? metadata.name))
    .map(({ metadata }) => metadata.labels?.[locationKey])
    .find((place) => place && (allowed?.values.includes(place) ?? true));
  if (!location) throw new ClientError("no node that the claim may use has registered the driver");

  const name = `pvc-${uid}`;
  const names = namesClaims && { "pvc-name": claimName, "pvc-namespace": namespace, "pv-name": name };
  const order = { name, size: wantedGb(claim), location, labels: { "managed-by": "csi-driver", ...labels, ...names } };
  const volume = (await api.named(name)) ?? (await api.call("POST", "/volumes", order)).volume;
  if (!volume) throw new ClientError("Hetzner's reply holds no volume");
  const inLocation = { key: locationKey, operator: "In", values: [volume.location.name] };
  await kube.ensure(PersistentVolume, {
    metadata: { name, annotations: { "pv.kubernetes.io/provisioned-by": driver } },
    spec: {
      capacity: { storage: `${volume.size}Gi` },
      accessModes,
      storageClassName,
      volumeMode,
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy,
      claimRef: { apiVersion: Claim.apiVersion, kind: Claim.kind, name: claimName, namespace, uid },
      csi: { driver, volumeHandle: String(volume.id), fsType: "ext4" },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [inLocation] }] } },
    },
  });
}

/** Moves the volume to a server, or to none. */
export async function attach({ api }: Running, pv: VolumeObject, server: number | null): Promise<void> {
  const volume = await api.named(pv.metadata.name);
  if (!volume && server !== null) throw new ClientError("volume not found");
  if (!volume || volume.server === server) return;
  if (volume.server !== null) await api.call("POST", `/volumes/${volume.id}/actions/detach`);
  if (server !== null) await api.call("POST", `/volumes/${volume.id}/actions/attach`, { server });
}

export async function expand({ kube, api }: Running, pv: VolumeObject, claim: ClaimObject): Promise<void> {
  const size = wantedGb(claim);
  const volume = await api.named(pv.metadata.name);
  if (!volume) throw new ClientError("volume not found");
  if (volume.size < size) await api.call("POST", `/volumes/${volume.id}/actions/resize`, { size });
  const capacity = { storage: `${size}Gi` };
  await kube.patch(PersistentVolume, pv, { spec: { capacity } });
  await kube.setStatus(Claim, claim, { capacity });
}

export async function reclaim(running: Running, pv: VolumeObject): Promise<void> {
  await attach(running, pv, null);
  const volume = await running.api.named(pv.metadata.name);
  if (volume) await running.api.call("DELETE", `/volumes/${volume.id}`);
  await running.kube.remove(PersistentVolume, pv);
}
