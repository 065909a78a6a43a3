/** What a Node says about its place in an autoscaled pool. */
import type { V1Node } from "@kubernetes/client-node";
import { LABELS } from "../names/labels";
import { isReady } from "./objects";

/** The autoscaler leaves a node alone while it has this annotation. */
export const NO_SCALE_DOWN = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
/** Says that the annotation above is ours, and not a person's. */
export const HELD = "clawfleet/held";

/** Undefined unless the node is autoscaled. */
export const groupOf = ({ metadata }: V1Node): string | undefined => metadata?.labels?.[LABELS.group];

export const isHeld = ({ metadata }: V1Node): boolean => HELD in (metadata?.annotations ?? {});

/** Whether the autoscaler is draining the node, or has deleted its server. */
export const isScaledAway = ({ metadata, spec }: V1Node): boolean =>
  metadata?.deletionTimestamp !== undefined ||
  (spec?.taints?.some(({ key }) => key === "ToBeDeletedByClusterAutoscaler") ?? false);

/** Whether this is an autoscaled node that is booting, going or gone. Such a node is waited for by nothing. */
export const isInPassing = (node: V1Node): boolean =>
  groupOf(node) !== undefined && (!isReady(node) || isScaledAway(node));
