/** Settings of k3s that a running node can take with a restart, and that clawfleet does not rely on. */
import { z } from "zod";
import { defaulted, flag, fromJson, integer, isRecord, list, matching } from "../values";
import { HIDDEN } from "../values/problems";
import { cron } from "./backups";

/** Keys of k3s's config.yaml. Worker nodes get only those in `AGENT_SETTINGS`. */
export type K3sSettings = Record<string, string | number | boolean | string[] | undefined>;

// These lists are split only at line ends, since a flag's value may hold commas.
const argsOf = (program: string, example: string) =>
  list(
    matching(/^(--)?[a-z][a-z0-9-]*=[ -~]*$/, `but must be flag=value, such as ${example}`).transform((arg) =>
      arg.replace(/^--/, ""),
    ),
    /\n/,
  )
    .optional()
    .describe(`Further flags of ${program}, each as flag=value.`);

const toggle = (description: string) => flag.optional().describe(description);
const text = (pattern: RegExp, fix: string, description: string) =>
  matching(pattern, fix).optional().describe(description);
const image = (description: string) => text(/^\w[\w./:@-]*$/, "but must be an image reference", description);

const everyNode = {
  "kubelet-arg": argsOf("the kubelet", "max-pods=200"),
  "kube-proxy-arg": argsOf("kube-proxy", "conntrack-max-per-core=65536"),
  debug: toggle("Whether k3s writes debug logs."),
  "disable-default-registry-endpoint": toggle("Whether a registry that has mirrors is never asked itself."),
  "nonroot-devices": toggle("Whether devices in a pod belong to the pod's user."),
  "pause-image": image("The image of every pod's sandbox container."),
  "prefer-bundled-bin": toggle("Whether k3s uses its own tools, such as iptables, before the host's."),
};

export const AGENT_SETTINGS = Object.keys(everyNode);

const settable = defaulted({
  ...everyNode,
  "kube-apiserver-arg": argsOf("the API server", "event-ttl=2h"),
  "kube-controller-manager-arg": argsOf("the controller manager", "terminated-pod-gc-threshold=1000"),
  "kube-scheduler-arg": argsOf("the scheduler", "v=2"),
  "etcd-arg": argsOf("etcd", "quota-backend-bytes=4294967296"),
  "etcd-expose-metrics": toggle("Whether etcd serves metrics on the private network."),
  "etcd-snapshot-compress": toggle("Whether etcd snapshots are compressed."),
  "etcd-snapshot-retention": integer(1, 1000).optional().describe("How many etcd snapshots each server keeps."),
  "etcd-snapshot-schedule-cron": cron.optional().describe("When etcd snapshots are taken."),
  "helm-job-image": image("The image that installs Helm charts."),
  "supervisor-metrics": toggle(
    "Whether k3s serves its own metrics on the API's port. Change it in an `up` that adds no control-plane node.",
  ),
  "system-default-registry": text(
    /^[a-z0-9][a-z0-9.-]*(:\d+)?$/,
    "but must be a registry's host, such as registry.example.com",
    "The registry that k3s pulls its own images from.",
  ),
  "tls-san": list(matching(/^[\w.:-]+$/, "but must be a host name or an IP address"))
    .optional()
    .describe("Further names in the API's certificate."),
});

export type SettableKey = keyof z.output<typeof settable>;

/** Keys that k3s knows but that are not for this section, and what to do instead. */
const NOT_HERE: [RegExp, string][] = [
  [/^etcd-s3/, "but clawfleet sets where snapshots go; use clawfleet:backups"],
  [/^node-(label|taint)$/, "but a pool sets those; use its labels and taints"],
  [/^(cluster-(cidr|dns)|service-cidr)$/, "but it follows from clawfleet:network; use podCidr and serviceCidr there"],
  [/^private-registry$/, "but clawfleet writes that file; use clawfleet:registries"],
  [/^cluster-reset/, "but k3s would reset etcd at every start; remove it"],
  [
    /^(server|cluster-init|(agent-)?token(-file)?|node-(name|ip)|advertise-(address|port)|flannel-(backend|iface)|disable|secrets-encryption|embedded-registry|resolv-conf|data-dir|https-listen-port)$/,
    "but clawfleet sets it and relies on it; remove it",
  ],
  [
    /^(cluster-domain|egress-selector-mode|disable-(cloud-controller|helm-controller|network-policy)|flannel-(external-ip|ipv6-masq)|secrets-encryption-provider)$/,
    "but all servers must agree on it at every moment, so a live cluster could not take it; remove it",
  ],
];

export const k3s = z
  .preprocess((raw, context) => {
    const value = fromJson(raw);
    if (!isRecord(value)) return value;
    const reasonAgainst = (key: string) => NOT_HERE.find(([pattern]) => pattern.test(key))?.[1];
    const refused = Object.keys(value).filter(reasonAgainst);
    if (refused.length === 0) return value;
    for (const key of refused) {
      context.addIssue({ code: "custom", path: [key], input: HIDDEN, message: reasonAgainst(key) });
    }
    // zod stops after an issue here, so the other keys are checked now, to be in the same report.
    const rest = Object.fromEntries(Object.entries(value).filter(([key]) => !refused.includes(key)));
    for (const issue of settable.safeParse(rest, { reportInput: true }).error?.issues ?? []) {
      context.addIssue({ ...issue });
    }
    return rest;
  }, settable)
  .prefault({})
  .transform((settings): K3sSettings => settings)
  .describe("Further keys of k3s's config.yaml, which reach live nodes one at a time.");
