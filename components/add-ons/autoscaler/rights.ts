import { KURED } from "../../../plan/names/reboots";
import { READ, rule, type Rights } from "../../kubernetes/rbac";
import { QUOTAS } from "./fallback";

/** It simulates the scheduler, and so reads all that the scheduler does. */
const AUTOSCALER = [
  rule("", "nodes namespaces pods services replicationcontrollers persistentvolumes persistentvolumeclaims", READ),
  rule("apps", "daemonsets replicasets statefulsets", READ),
  rule("batch", "jobs", READ),
  rule("policy", "poddisruptionbudgets", READ),
  rule("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities volumeattachments", READ),
  rule("resource.k8s.io", "resourceslices deviceclasses resourceclaims", READ),
  rule(QUOTAS.group, QUOTAS.plural, READ),
  rule(QUOTAS.group, `${QUOTAS.plural}/status`, "patch"),
  rule("", "nodes", "update"),
  rule("", "pods/eviction", "create"),
  rule("", "events", "create patch"),
];

const CLEANER = [
  rule("", "nodes", "delete"),
  rule("", "pods", "patch"),
  rule("longhorn.io", "nodes", "list patch delete"),
  { ...rule("apps", "daemonsets", "patch"), resourceNames: [KURED.name] },
];

/** The rights of the pod's two containers. They include none to Secrets. */
export const RIGHTS: Rights = {
  everywhere: [...AUTOSCALER, ...CLEANER],
  here: [
    rule("", "configmaps", `${READ} create update delete`),
    rule("coordination.k8s.io", "leases", "get create update"),
  ],
};
