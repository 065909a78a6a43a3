import { LABELS } from "./labels";

export const AUTOSCALER = { namespace: "clawfleet-autoscaler", name: "cluster-autoscaler" } as const;

/** The label by which the autoscaler tells a server's group, in the whole Hetzner project. */
export const SERVER_GROUP = "hcloud/node-group";

/** Selects a fleet's autoscaled servers. */
export const autoscaledLabel = (fleet: string): string => `${LABELS.autoscaled}=${fleet}`;
