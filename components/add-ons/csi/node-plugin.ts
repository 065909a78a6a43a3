import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { CsiImages } from "../../../config/schema/csi";
import { CSI } from "../../../plan/names/csi";
import { toQuantities } from "../../kubernetes/resources";
import type { Scope } from "../../kubernetes/scope";
import { NO_WAIT } from "../../kubernetes/workload";
import { CONTAINER_REQUESTS, driverContainer, healthSidecar, sidecar, SOCKET } from "./containers";

const KUBELET = "/var/lib/kubelet";
const PLUGIN = `${KUBELET}/plugins/${CSI.driver}`;
const LOOPBACK = "127.0.0.1";

/** Formats and mounts volumes on every node. It has no token of any kind. */
export function createNodePlugin(scope: Scope, images: CsiImages, driver: pulumi.Resource): pulumi.Resource {
  const plugin = {
    ...driverContainer(images, "node", {}, LOOPBACK),
    securityContext: { privileged: true, runAsUser: 0 },
    // Checking a large filesystem takes more than a sidecar may have.
    resources: { requests: toQuantities(CONTAINER_REQUESTS), limits: { cpu: "1", memory: "1Gi" } },
    volumeMounts: [
      SOCKET,
      { name: "kubelet", mountPath: KUBELET, mountPropagation: "Bidirectional" },
      { name: "devices", mountPath: "/dev" },
    ],
  };
  const registrar = {
    ...sidecar("csi-node-driver-registrar", images.registrar, [`--kubelet-registration-path=${PLUGIN}/socket`]),
    volumeMounts: [SOCKET, { name: "registry", mountPath: "/registration" }],
  };
  const fromHost = (name: string, path: string, type = "Directory") => ({ name, hostPath: { path, type } });
  const pod = {
    // Only the metadata service tells it its server's id, and our hosts let only root on their own network ask.
    hostNetwork: true,
    automountServiceAccountToken: false,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [plugin, registrar, healthSidecar(images, LOOPBACK)],
    volumes: [
      fromHost(SOCKET.name, PLUGIN, "DirectoryOrCreate"),
      fromHost("kubelet", KUBELET),
      fromHost("registry", `${KUBELET}/plugins_registry`),
      fromHost("devices", "/dev"),
    ],
  };
  const labels = { app: CSI.node };
  // All pods are updated at once, so that one dead node does not hold up the others. Mounts outlive the plugin.
  const updateStrategy = { rollingUpdate: { maxUnavailable: "100%" } };
  return new k8s.apps.v1.DaemonSet(
    scope.name("node"),
    {
      // The step CsiReady does the waiting, since it knows to leave dead nodes out.
      metadata: scope.metadata(CSI.node, { annotations: NO_WAIT }),
      spec: { selector: { matchLabels: labels }, updateStrategy, template: { metadata: { labels }, spec: pod } },
    },
    scope.options({ dependsOn: [driver] }),
  );
}
