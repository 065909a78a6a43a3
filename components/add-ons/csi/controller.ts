import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { CONTROL_PLANE } from "../../../config/schema/fleet";
import { toToleration } from "../../../plan/kubernetes/tolerations";
import { CSI, fleetLabel } from "../../../plan/names/csi";
import { LABELS, PORTS } from "../../../plan/names/labels";
import { Step } from "../../base/step";
import { checksum, SecretKey } from "../../kubernetes/env";
import { allow, denyAll, INTERNET } from "../../kubernetes/network-policy";
import { READ, rule, serviceAccount } from "../../kubernetes/rbac";
import type { Scope } from "../../kubernetes/scope";
import { driverContainer, healthSidecar, sidecar, SOCKET } from "./containers";
import type { HetznerCsiArgs } from "./driver";

const SECRET = "hcloud";

/** The rights that the three sidecars need. They include none to Secrets. */
const RULES = [
  rule("", "nodes pods", READ),
  rule("", "persistentvolumes", `${READ} create update patch delete`),
  rule("", "persistentvolumeclaims persistentvolumeclaims/status", `${READ} update patch`),
  rule("", "events", `${READ} create update patch`),
  rule("storage.k8s.io", "csinodes storageclasses volumeattributesclasses", READ),
  rule("storage.k8s.io", "volumeattachments", `${READ} update patch`),
  rule("storage.k8s.io", "volumeattachments/status", "patch"),
];

function storeToken(scope: Scope, args: HetznerCsiArgs, after: pulumi.Resource): SecretKey {
  const { endpoint, fleet, salt } = args;
  const token = pulumi.secret(args.token);
  // The check waits for an object in the cluster. By then the Hetzner project has the network that it looks for.
  const opts = { parent: scope.parent, dependsOn: after, additionalSecretOutputs: ["token"] };
  const tried = new Step("CsiToken", scope.name("token"), { token, endpoint, fleet }, opts);
  const secret = new k8s.core.v1.Secret(
    scope.name("token"),
    { metadata: scope.metadata(SECRET), type: "Opaque", stringData: { token } },
    scope.options({ dependsOn: [tried] }),
  );
  return new SecretKey(SECRET, "token", secret, pulumi.unsecret(checksum([salt, token])));
}

/** Creates, attaches, grows and deletes volumes through Hetzner's API. */
export function createController(scope: Scope, args: HetznerCsiArgs, driver: pulumi.Resource): pulumi.Resource {
  const { images, tolerates } = args;
  const token = storeToken(scope, args, driver);
  const outgoing = [
    { peers: [INTERNET], ports: [443] },
    { peers: [{ ipBlock: { cidr: args.apiServerCidr } }], ports: [PORTS.api] },
  ];
  const policies = [denyAll(scope), allow(scope, CSI.controller, [], outgoing)];
  const env = {
    HCLOUD_TOKEN: token,
    // The driver would otherwise ask the metadata service, which no pod can reach.
    HCLOUD_VOLUME_DEFAULT_LOCATION: args.location,
    HCLOUD_VOLUME_EXTRA_LABELS: fleetLabel(args.fleet),
  };
  const ext4 = "--default-fstype=ext4";
  const preference = { matchExpressions: [{ key: LABELS.pool, operator: "In", values: [CONTROL_PLANE] }] };
  const pod = {
    serviceAccountName: CSI.controller,
    priorityClassName: "system-cluster-critical",
    affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] } },
    tolerations: tolerates.length > 0 ? tolerates.map(toToleration) : undefined,
    containers: [
      driverContainer(images, "controller", env),
      sidecar("csi-provisioner", images.provisioner, [ext4, "--extra-create-metadata", "--strict-topology"]),
      sidecar("csi-attacher", images.attacher, [ext4]),
      sidecar("csi-resizer", images.resizer, []),
      healthSidecar(images),
    ],
    volumes: [{ name: SOCKET.name, emptyDir: {} }],
  };
  const rights = serviceAccount(scope, CSI.controller, { everywhere: RULES }, "controller");
  const labels = { app: CSI.controller };
  const template = { metadata: { labels, annotations: { "clawfleet/checksum": token.digest } }, spec: pod };
  return new k8s.apps.v1.Deployment(
    scope.name("controller"),
    {
      metadata: scope.metadata(CSI.controller),
      // Two pods must never run at once, since the sidecars elect no leader.
      spec: { replicas: 1, strategy: { type: "Recreate" }, selector: { matchLabels: labels }, template },
    },
    scope.options({
      dependsOn: [token.secret, ...rights, ...policies],
      customTimeouts: { create: "20m", update: "20m" },
    }),
  );
}
