/** Settings of k3s that a running node can take with a restart, and that clawfleet does not rely on. */
import { defaulted, flag, integer, list, matching } from "./values";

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

export const k3s = defaulted({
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
