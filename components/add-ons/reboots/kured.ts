import { readFileSync } from "node:fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Config } from "../../../config/schema";
import { rule, serviceAccount } from "../../kubernetes/rbac";
import { KURED } from "../../../plan/names/reboots";
import { toQuantities } from "../../kubernetes/resources";
import { Scope } from "../../kubernetes/scope";

export interface RebootsPlan extends Omit<Config["reboots"], "enabled"> {
  image: string;
}

export function planReboots({ reboots: { days, start, end, timeZone }, release }: Config): RebootsPlan {
  return { days, start, end, timeZone, image: release.images.kured };
}

export interface RebootsArgs extends RebootsPlan {
  /** The cluster has one node, so its pods have nowhere to go. @default false */
  loneNode?: boolean;
}

export const REQUESTS = { cpuMilli: 10, memoryMib: 32 };
const NAME = KURED.name;

/** kured, which drains and reboots the nodes that ask for it, one at a time, within a window, while volumes are whole. */
export class Reboots extends pulumi.ComponentResource {
  constructor(name: string, args: RebootsArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:Reboots", name, {}, opts);
    const scope = new Scope(this, name, KURED.namespace, opts);
    createDaemon(scope, args, serviceAccount(scope, NAME, RIGHTS));
    this.registerOutputs({});
  }
}

const RIGHTS = {
  everywhere: [
    rule("", "nodes", "get list patch"),
    rule("", "pods", "get list delete"),
    rule("", "pods/eviction", "create"),
    rule("apps", "daemonsets", "get"),
    rule("longhorn.io", "volumes replicas", "list"),
  ],
  // kured's lock is an annotation on its own DaemonSet.
  here: [{ ...rule("apps", "daemonsets", "update"), resourceNames: [NAME] }],
};

const AMONG_OTHERS = {
  // A drain that cannot finish is given up, and the node is not rebooted.
  "drain-timeout": "20m",
};

const ALONE = {
  // Detaching a volume needs DNS, and pods that are stopping still write to the NFS server.
  "drain-pod-selector": "k8s-app!=kube-dns,longhorn.io/component!=share-manager",
  // With one node, the site is down from the start of the drain, so giving up would only repeat the outage.
  "drain-timeout": "5m",
  "force-reboot": true,
};

/**
 * kured runs this in the host's mount namespace, from where its own token is found through its process. The script is
 * in a variable because kured logs the command each minute.
 */
const MAY_REBOOT =
  `sh -c 'exec python3 -I -c "$MAY_REBOOT" /run/reboot-required ` +
  `/proc/$PPID/root/run/secrets/kubernetes.io/serviceaccount'`;

function createDaemon(scope: Scope, args: RebootsArgs, rights: pulumi.Resource[]): void {
  const flags = {
    "ds-namespace": scope.namespace,
    "ds-name": NAME,
    "reboot-sentinel-command": MAY_REBOOT,
    "reboot-days": args.days.join(","),
    "start-time": args.start,
    "end-time": args.end,
    "time-zone": args.timeZone,
    period: "10m",
    // The lock has another format for more than one node. It has no expiry, after which a node would stay cordoned.
    concurrency: 1,
    ...(args.loneNode ? ALONE : AMONG_OTHERS),
    // By default its metrics would be open to anyone in the cluster.
    "metrics-host": "127.0.0.1",
  };
  const container = {
    name: NAME,
    image: args.image,
    command: ["/usr/bin/kured"],
    args: Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    env: [
      { name: "KURED_NODE_ID", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
      { name: "MAY_REBOOT", value: readFileSync(require.resolve("./may-reboot.py"), "utf8") },
    ],
    // It reboots from within the host's mount namespace.
    securityContext: { privileged: true, readOnlyRootFilesystem: true },
    resources: { requests: toQuantities(REQUESTS), limits: { cpu: "500m", memory: "128Mi" } },
  };
  const labels = { app: NAME };
  const pod = {
    serviceAccountName: NAME,
    hostPID: true,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [container],
  };
  // All pods are updated at once, so that one dead node does not keep the others on old settings.
  const updateStrategy = { rollingUpdate: { maxUnavailable: "100%" } };
  new k8s.apps.v1.DaemonSet(
    scope.name(NAME),
    {
      metadata: scope.metadata(NAME),
      spec: { selector: { matchLabels: labels }, updateStrategy, template: { metadata: { labels }, spec: pod } },
    },
    scope.options({ dependsOn: rights }),
  );
}
