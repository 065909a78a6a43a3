/** Reads kured's lock, whose format is that of pkg/daemonsetlock in kured 1.23, and the nodes' notes on their reboots. */
import type { V1DaemonSet, V1Node } from "@kubernetes/client-node";
import { z } from "zod";
import { fromJson } from "../../config/values";
import { isReady, nameOf } from "../kubernetes/objects";
import { KURED, REBOOT_LOCK, REBOOT_NOTE } from "../names/reboots";

const MINUTE_MS = 60_000;
/** No node can have this name. */
const UP = "pulumi up";
/** How long kured heeds the lock of an `up` that has stopped renewing it. Clocks may differ by nearly as much. */
const UP_MINUTES = 10;
/** A node that has been down for this long is not coming back from its reboot. */
export const LOST_MINUTES = 15;
/** No drain and reboot take this long. */
const STUCK_MINUTES = 60;

export const RELEASE_LOCK = `kubectl -n ${KURED.namespace} annotate ds ${KURED.name} ${REBOOT_LOCK}-`;

export type RebootLock =
  /** `paused`: a person has written it, which is kured's way to stop all reboots. */
  | { state: "free" | "up" | "paused" }
  /** `lost`: the node has stayed down. `stuck`: it is up, but does not let go. `orphaned`: it no longer exists. */
  | { state: "rebooting" | "lost" | "stuck" | "orphaned"; node: string };

const lockValue = z.object({ nodeID: z.string(), created: z.string(), TTL: z.number().default(0) });

export function lockOfUp(now: number): string {
  const TTL = UP_MINUTES * MINUTE_MS * 1e6;
  return JSON.stringify({ nodeID: UP, metadata: { unschedulable: false }, created: new Date(now).toISOString(), TTL });
}

/** When the node last became Ready, or stopped being so. */
export const readyChangedAt = ({ status }: V1Node): number =>
  Number(status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime);

export function readLock({ metadata }: V1DaemonSet, nodes: V1Node[], now: number): RebootLock {
  const text = metadata?.annotations?.[REBOOT_LOCK];
  if (text === undefined) return { state: "free" };
  const lock = lockValue.safeParse(fromJson(text)).data;
  if (!lock) return { state: "paused" };
  const { nodeID: node, created, TTL } = lock;
  const ageMs = now - Date.parse(created);
  if (TTL > 0 && ageMs >= TTL / 1e6) return { state: "free" };
  if (node === UP) return { state: "up" };
  const holder = nodes.find((one) => nameOf(one) === node);
  if (!holder || holder.metadata?.deletionTimestamp) return { state: "orphaned", node };
  const isLate = ageMs >= STUCK_MINUTES * MINUTE_MS;
  if (isReady(holder)) return { state: isLate ? "stuck" : "rebooting", node };
  return { state: isLate || now - readyChangedAt(holder) >= LOST_MINUTES * MINUTE_MS ? "lost" : "rebooting", node };
}

const note = z.object({
  boot: z.string(),
  /** Since when it has needed a reboot, if it does. */
  since: z.string().optional(),
  /** Why the cluster cannot spare it now. */
  heldBy: z.string().optional(),
});

/** Undefined if the node has written none since it last booted. */
export function readNote({ metadata, status }: V1Node): z.output<typeof note> | undefined {
  const found = note.safeParse(fromJson(metadata?.annotations?.[REBOOT_NOTE] ?? "")).data;
  return found?.boot === (status?.nodeInfo?.bootID ?? "") ? found : undefined;
}
