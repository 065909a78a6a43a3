/** kured's DaemonSet. */
export const KURED = { name: "kured", namespace: "clawfleet-reboots" };

/** The annotation of that DaemonSet that is kured's lock. */
export const REBOOT_LOCK = "weave.works/kured-node-lock";

/** The annotation in which a node says whether it waits for a reboot. `may-reboot.py` writes it. */
export const REBOOT_NOTE = "clawfleet/reboot";
