import { LABELS } from "./labels";

export const CSI = {
  driver: "csi.hetzner.cloud",
  className: "hcloud-volumes",
  namespace: "clawfleet-csi",
  controller: "hcloud-csi-controller",
  node: "hcloud-csi-node",
} as const;

/** What the driver is told to put on each volume, and a selector for the fleet's servers too. */
export const fleetLabel = (fleet: string): string => `${LABELS.cluster}=${fleet}`;
