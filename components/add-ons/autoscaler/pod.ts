/** The autoscaler's pod, with the cleaner beside it, and the Secret that both read. */
import { readFileSync } from "node:fs";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Config } from "../../../config/schema";
import { CONTROL_PLANE } from "../../../config/schema/fleet";
import { allPools } from "../../../config/schema/pools";
import { verbatim } from "../../../plan/kubernetes/script";
import { asUser, NOBODY, UNPRIVILEGED } from "../../../plan/kubernetes/security";
import { toToleration } from "../../../plan/kubernetes/tolerations";
import { AUTOSCALER, autoscaledLabel } from "../../../plan/names/autoscaler";
import { CONTROL_PLANE_ROLE } from "../../../plan/names/k3s";
import { PORTS } from "../../../plan/names/labels";
import type { Fleet } from "../../fleet";
import { checksum, SecretKey, toEnvVars } from "../../kubernetes/env";
import { allow, denyAll, INTERNET } from "../../kubernetes/network-policy";
import { serviceAccount } from "../../kubernetes/rbac";
import { toQuantities } from "../../kubernetes/resources";
import type { Scope } from "../../kubernetes/scope";
import { RIGHTS } from "./rights";
import { autoscalerFlags } from "./settings";

export const REQUESTS = { autoscaler: { cpuMilli: 50, memoryMib: 128 }, cleaner: { cpuMilli: 10, memoryMib: 64 } };

const NAME = AUTOSCALER.name;
const GROUPS = { folder: "/etc/autoscaler", file: "groups.json" };
const HARDENED = { ...UNPRIVILEGED, readOnlyRootFilesystem: true };

export interface PodArgs {
  config: Config;
  fleet: Fleet;
  token: pulumi.Output<string>;
  /** The text of `clusterConfig`, which holds the join token. */
  groups: pulumi.Output<string>;
  salt: pulumi.Input<string>;
}

function autoscalerContainer({ config, fleet }: PodArgs, token: SecretKey) {
  const isPublic = fleet.plan.groups.some((group) => !group.private);
  // These are ids, since a name that Hetzner does not know is no error, and servers would be made without the thing.
  const env = {
    HCLOUD_TOKEN: token,
    HCLOUD_CLUSTER_CONFIG_FILE: `${GROUPS.folder}/${GROUPS.file}`,
    HCLOUD_NETWORK: fleet.network.id,
    HCLOUD_SSH_KEY: fleet.placeholderKey.id,
    ...(isPublic && { HCLOUD_FIREWALL: fleet.firewall.id }),
    HCLOUD_PUBLIC_IPV4: String(isPublic),
    HCLOUD_PUBLIC_IPV6: String(isPublic),
  };
  return {
    name: "autoscaler",
    image: config.autoscaler.images.autoscaler,
    command: ["/cluster-autoscaler"],
    args: autoscalerFlags(config, fleet.plan),
    env: toEnvVars(env),
    volumeMounts: [{ name: "groups", mountPath: GROUPS.folder, readOnly: true }],
    // It fails this once it has not finished a scan for ten minutes.
    livenessProbe: { httpGet: { path: "/health-check", port: 8085 }, periodSeconds: 20, failureThreshold: 6 },
    resources: { requests: toQuantities(REQUESTS.autoscaler), limits: { cpu: "1", memory: "1Gi" } },
    securityContext: HARDENED,
  };
}

function cleanerContainer({ config }: PodArgs, token: SecretKey) {
  const env = {
    HCLOUD_TOKEN: token,
    SERVER_SELECTOR: autoscaledLabel(config.name),
    NODE_EXTRA_CA_CERTS: "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
  };
  return {
    name: "cleaner",
    image: config.autoscaler.images.cleaner,
    command: [
      "node",
      "--input-type=module",
      "--eval",
      verbatim(readFileSync(require.resolve("./cleaner.mjs"), "utf8")),
    ],
    env: toEnvVars(env),
    resources: { requests: toQuantities(REQUESTS.cleaner), limits: { cpu: "500m", memory: "256Mi" } },
    securityContext: HARDENED,
  };
}

export function createPod(scope: Scope, args: PodArgs, dependsOn: pulumi.Resource[]): pulumi.Resource {
  const { config, fleet, groups, salt } = args;
  const secret = new k8s.core.v1.Secret(
    scope.name("secret"),
    { metadata: scope.metadata(NAME), type: "Opaque", stringData: { token: args.token, [GROUPS.file]: groups } },
    scope.options({ dependsOn }),
  );
  // The autoscaler reads both only as it starts.
  const token = new SecretKey(NAME, "token", secret, pulumi.unsecret(checksum([salt, args.token, groups])));
  const outgoing = [
    { peers: [INTERNET], ports: [443] },
    { peers: [{ ipBlock: { cidr: fleet.plan.network.nodesSubnet } }], ports: [PORTS.api] },
  ];
  const fence = [denyAll(scope), allow(scope, NAME, [], outgoing)];
  const taints = allPools(config).find(({ name }) => name === CONTROL_PLANE)?.taints ?? [];
  const pod = {
    serviceAccountName: NAME,
    priorityClassName: "system-cluster-critical",
    // A worker may read the Secrets of its own pods, and can give itself any label but a role.
    nodeSelector: { [CONTROL_PLANE_ROLE]: "true" },
    tolerations: taints.length > 0 ? taints.map(toToleration) : undefined,
    enableServiceLinks: false,
    securityContext: asUser(NOBODY),
    containers: [autoscalerContainer(args, token), cleanerContainer(args, token)],
    volumes: [{ name: "groups", secret: { secretName: NAME, items: [{ key: GROUPS.file, path: GROUPS.file }] } }],
  };
  const labels = { app: NAME };
  const template = { metadata: { labels, annotations: { "clawfleet/checksum": token.digest } }, spec: pod };
  return new k8s.apps.v1.Deployment(
    scope.name(NAME),
    {
      metadata: scope.metadata(NAME),
      // Once the update has ended, no pod is left that would buy servers with the old settings.
      spec: { replicas: 1, strategy: { type: "Recreate" }, selector: { matchLabels: labels }, template },
    },
    scope.options({
      dependsOn: [secret, ...serviceAccount(scope, NAME, RIGHTS), ...fence, ...dependsOn],
      customTimeouts: { create: "20m", update: "20m" },
    }),
  );
}
