import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Config } from "../../../config/schema";
import { rule, serviceAccount } from "../../kubernetes/rbac";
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

export const KURED = { name: "kured", namespace: "clawfleet-reboots", requests: { cpuMilli: 10, memoryMib: 32 } };
const NAME = KURED.name;

/** kured, which drains and reboots the nodes that ask for it, one at a time and only within a window. */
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
    rule("", "nodes", "get patch"),
    rule("", "pods", "get list delete"),
    rule("", "pods/eviction", "create"),
    rule("apps", "daemonsets", "get"),
  ],
  // kured's lock is an annotation on its own DaemonSet.
  here: [{ ...rule("apps", "daemonsets", "update"), resourceNames: [NAME] }],
};

const AMONG_OTHERS = {
  // A drain that cannot finish is given up, and the node is not rebooted.
  "drain-timeout": "20m",
  // This gives Longhorn time to bring the previous node's replicas up to date. `lock-release-delay` would too, but
  // after a failed drain kured sleeps through that delay before it lifts the cordon.
  "drain-delay": "15m",
};

const ALONE = {
  // Detaching a volume needs DNS, and pods that are stopping still write to the NFS server.
  "drain-pod-selector": "k8s-app!=kube-dns,longhorn.io/component!=share-manager",
  // With one node, the site is down from the start of the drain, so giving up would only repeat the outage.
  "drain-timeout": "5m",
  "force-reboot": true,
};

function createDaemon(scope: Scope, args: RebootsArgs, rights: pulumi.Resource[]): void {
  const flags = {
    "ds-namespace": scope.namespace,
    "ds-name": NAME,
    "reboot-sentinel": "/host/run/reboot-required",
    "reboot-days": args.days.join(","),
    "start-time": args.start,
    "end-time": args.end,
    "time-zone": args.timeZone,
    period: "10m",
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
    env: [{ name: "KURED_NODE_ID", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } }],
    // It reboots from within the host's mount namespace.
    securityContext: { privileged: true, readOnlyRootFilesystem: true },
    resources: { requests: toQuantities(KURED.requests), limits: { cpu: "500m", memory: "128Mi" } },
    volumeMounts: [{ name: "run", mountPath: "/host/run", readOnly: true }],
  };
  const labels = { app: NAME };
  const pod = {
    serviceAccountName: NAME,
    hostPID: true,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [container],
    volumes: [{ name: "run", hostPath: { path: "/run", type: "Directory" } }],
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
