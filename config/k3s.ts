/** Settings of k3s that a running node can take with a restart, and that clawfleet does not rely on. */
import { z } from "zod";
import { HIDDEN } from "./problems";
import { defaulted, flag, fromJson, integer, isRecord, list, matching } from "./values";

/** Keys of k3s's config.yaml. Agents get only those in `AGENT_SETTINGS`. */
export type K3sSettings = Record<string, string | number | boolean | string[] | undefined>;

// Commas belong to the values here.
const args = list(
  matching(/^(--)?[a-z][a-z0-9-]*=[ -~]*$/, "but must be flag=value, such as max-pods=200").transform((arg) =>
    arg.replace(/^--/, ""),
  ),
  /\n/,
).optional();

const everyNode = {
  "kubelet-arg": args,
  "kube-proxy-arg": args,
  debug: flag.optional(),
};

export const AGENT_SETTINGS = Object.keys(everyNode);

const settable = defaulted({
  ...everyNode,
  "kube-apiserver-arg": args,
  "kube-controller-manager-arg": args,
  "kube-scheduler-arg": args,
  "etcd-arg": args,
  "etcd-expose-metrics": flag.optional(),
  "etcd-snapshot-compress": flag.optional(),
  "etcd-snapshot-retention": integer(1, 1000).optional(),
  "etcd-snapshot-schedule-cron": matching(
    /^([\w*/,-]+ +){4}[\w*/,-]+$/,
    "but must be a cron line such as 0 */6 * * *",
  ).optional(),
  "tls-san": list(matching(/^[\w.:-]+$/, "but must be a host name or an IP address")).optional(),
});

/** Why a key that k3s knows is not for this section. */
function reasonAgainst(key: string): string | undefined {
  return key.startsWith("etcd-s3") ? "but clawfleet sets where snapshots go; use clawfleet:backups" : undefined;
}

export const k3s = z
  .preprocess((raw, context) => {
    const value = fromJson(raw);
    if (!isRecord(value)) return value;
    for (const key of Object.keys(value)) {
      const message = reasonAgainst(key);
      if (message) context.addIssue({ code: "custom", path: [key], input: HIDDEN, message });
    }
    return value;
  }, settable)
  .prefault({})
  .transform((settings): K3sSettings => settings);
