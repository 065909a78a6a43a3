import { LABELS } from "./labels";

export const CSI = {
  driver: "csi.hetzner.cloud",
  className: "hcloud-volumes",
  namespace: "clawfleet-csi",
  controller: "hcloud-csi-controller",
  node: "hcloud-csi-node",
} as const;

/** The label that the driver puts on each volume. It also selects the fleet's servers. */
export const fleetLabel = (fleet: string): string => `${LABELS.cluster}=${fleet}`;
