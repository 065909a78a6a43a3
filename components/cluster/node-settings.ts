/** Keeps a node's labels, taints and cordon as config has them, and leaves everyone else's alone. */
import type { V1Node, V1Taint } from "@kubernetes/client-node";
import { z } from "zod";
import type { Taint } from "../../config/scheduling";
import { LABELS } from "../../plan/labels";
import { hasStatus, type Kube } from "../steps/kube";

export const ANNOTATIONS = {
  /** The Hetzner server that registered the Node. */
  serverId: "clawfleet/server-id",
  /** The labels and taints that we set, so that we can take away those that config no longer has. */
  managed: "clawfleet/managed",
} as const;

/** Longhorn's default disk leaves 30 % to the system, which has no use for a volume. It reads 0 as that default. */
export const VOLUME_DISK = { path: "/var/lib/longhorn/", allowScheduling: true, storageReserved: 1 };

const ON_VOLUME = {
  labels: { [LABELS.storage]: "config" },
  annotations: { "node.longhorn.io/default-disks-config": JSON.stringify([VOLUME_DISK]) },
};

/** Whether a node is one of ours with Longhorn's data on a Hetzner Volume. */
export const isOnVolume = ({ metadata }: V1Node): boolean =>
  metadata?.labels?.[LABELS.storage] === "config" && ANNOTATIONS.serverId in (metadata.annotations ?? {});

export interface NodeSettings {
  labels: Record<string, string>;
  taints: Taint[];
  cordon: boolean;
}

const managedKeys = z.object({ labels: z.array(z.string()), taints: z.array(z.string()), cordon: z.boolean() });
const taintId = ({ key, effect }: V1Taint): string => `${key}:${effect}`;

/** Reads, edits and writes a node, again if someone else wrote in between: a patch replaces the whole taint list. */
export async function editNode(
  kube: Kube,
  name: string,
  edit: (node: V1Node) => { metadata?: object; spec?: object },
): Promise<void> {
  const node = await kube.core.readNode({ name });
  const patch = edit(node);
  const metadata = { ...patch.metadata, resourceVersion: node.metadata?.resourceVersion };
  await kube.core.patchNode({ name, body: { ...patch, metadata } }).catch((error: unknown) => {
    if (hasStatus(error, 409)) return editNode(kube, name, edit);
    throw error;
  });
}

export function settingsPatch(
  node: V1Node,
  serverId: string,
  { labels, taints, cordon }: NodeSettings,
  onVolume = false,
) {
  const recorded = node.metadata?.annotations?.[ANNOTATIONS.managed];
  const before = recorded ? managedKeys.parse(JSON.parse(recorded)) : { labels: [], taints: [], cordon: false };
  const now = { labels: Object.keys(labels), taints: taints.map(taintId), cordon };
  const ours = [...before.taints, ...now.taints];
  return {
    metadata: {
      labels: {
        ...Object.fromEntries(before.labels.map((key) => [key, null])),
        ...labels,
        ...(onVolume && ON_VOLUME.labels),
      },
      annotations: {
        [ANNOTATIONS.serverId]: serverId,
        [ANNOTATIONS.managed]: JSON.stringify(now),
        ...(onVolume && ON_VOLUME.annotations),
      },
    },
    spec: {
      taints: [...(node.spec?.taints ?? []).filter((taint) => !ours.includes(taintId(taint))), ...taints],
      // A cordon by hand, or by kured, is not ours to lift.
      ...((cordon || before.cordon) && { unschedulable: cordon }),
    },
  };
}
