/** Keeps a node's labels, taints and cordon as config has them, and leaves everyone else's alone. */
import type { V1Node, V1Taint } from "@kubernetes/client-node";
import { z } from "zod";
import { AGENTS } from "../../config/schema/pools";
import { showTaint, type Taint } from "../../config/values/scheduling";
import { LABELS } from "../names/labels";
import { PLATFORM_TAG } from "../names/longhorn";

export const ANNOTATIONS = {
  /** The Hetzner server that registered the Node. */
  serverId: "clawfleet/server-id",
  /** The labels and taints that we set, so that we can take away those that config no longer has. */
  managed: "clawfleet/managed",
  /**
   * Marks a node whose storage role is changing. It is set before Longhorn is told to start or stop using the node, and
   * removed once the node's label says the same.
   */
  switching: "clawfleet/switching-storage",
  /** Longhorn copies it to a node that has no tags, so that a new node takes the platform's replicas at once. */
  tags: "node.longhorn.io/default-node-tags",
} as const;

/**
 * The Longhorn disk on a Hetzner Volume. By default Longhorn leaves 30 % of a disk to the system, which does not use
 * this one. It reads 0 as that default, so we reserve 1 byte.
 */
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

/** The values of a flag that a node's k3s runs with, or undefined if the node has not reported them. */
export function k3sFlag({ metadata }: V1Node, flag: string): string[] | undefined {
  const text = metadata?.annotations?.["k3s.io/node-args"];
  const args = text === undefined ? undefined : (JSON.parse(text) as string[]);
  return args?.filter((_, i) => args[i - 1] === `--${flag}`);
}

function managedOn(node: V1Node): z.output<typeof managedKeys> {
  const recorded = node.metadata?.annotations?.[ANNOTATIONS.managed];
  if (recorded) return managedKeys.parse(JSON.parse(recorded));
  // A node registers with the taints in its host's files, which config may have dropped since they were written.
  const taints = k3sFlag(node, "node-taint")?.map((taint) => taint.replace(/=[^:]*/, "")) ?? [];
  return { labels: [], taints, cordon: false };
}

/** Those of a node's taints that came from config. */
export function managedTaints(node: V1Node): Taint[] {
  const { taints } = managedOn(node);
  const ours = (node.spec?.taints ?? []).filter((taint) => taints.includes(taintId(taint)));
  return ours.map(({ key, value = "", effect }) => ({ key, value, effect }));
}

export const isSwitching = ({ metadata }: V1Node): boolean => ANNOTATIONS.switching in (metadata?.annotations ?? {});

/** Whether a node has these settings, and no others that we set earlier. */
export function hasSettings(node: V1Node, { labels, taints, cordon }: NodeSettings): boolean {
  const managed = managedOn(node);
  const same = (a: string[], b: string[]) => a.toSorted().join() === b.toSorted().join();
  // The storage label has another value on a node with a volume.
  const isSet = ([key, value]: [string, string]) =>
    node.metadata?.labels?.[key] === value || (key === LABELS.storage && isOnVolume(node));
  return (
    same(managed.labels, Object.keys(labels)) &&
    Object.entries(labels).every(isSet) &&
    same(managedTaints(node).map(showTaint), taints.map(showTaint)) &&
    !isSwitching(node) &&
    managed.cordon === cordon &&
    (!cordon || node.spec?.unschedulable === true)
  );
}

export function settingsPatch(
  node: V1Node,
  serverId: string,
  { labels, taints, cordon }: NodeSettings,
  onVolume = false,
) {
  const before = managedOn(node);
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
        [ANNOTATIONS.tags]: AGENTS.key in labels ? null : JSON.stringify([PLATFORM_TAG]),
        ...(isSwitching(node) && { [ANNOTATIONS.switching]: null }),
        ...(onVolume && ON_VOLUME.annotations),
      },
    },
    spec: {
      taints: [...(node.spec?.taints ?? []).filter((taint) => !ours.includes(taintId(taint))), ...taints],
      // We lift only our own cordon, and not one that a person or kured has set.
      ...((cordon || before.cordon) && { unschedulable: cordon }),
    },
  };
}
