import { each, type Controller } from "../kube/controllers";
import { CsiDriver, DaemonSet, Deployment, type Kind } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { driver, namespace, readyPods, Volume } from "../kube/longhorn";
import { workload } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { setting } from "./settings";

export const sidecars = ["csi-attacher", "csi-provisioner", "csi-resizer", "csi-snapshotter"];
const plugin = "longhorn-csi-plugin";
const versionKey = `${driver}/version`;

/** Splits a setting of the form `a:b; c:d`. */
function pairs(text: string): string[][] {
  const entries = text.split(";").filter((entry) => entry.trim() !== "");
  return entries.map((entry) => entry.split(":").map((part) => part.trim()));
}

export function parseTolerations(text: string): object[] {
  return pairs(text).map(([taint = "", effect]) => {
    const [key, value] = taint.split("=");
    const toleration = { key, operator: value === undefined ? "Exists" : "Equal", value, effect };
    return Object.fromEntries(Object.entries(toleration).filter(([, part]) => part));
  });
}

/** Where the pods that Longhorn makes by itself may run. */
export function placementOf(objects: Objects) {
  const selector = pairs(setting(objects, "system-managed-components-node-selector"));
  return {
    tolerations: parseTolerations(setting(objects, "taint-toleration")),
    nodeSelector: Object.fromEntries(selector.map(([key = "", value = ""]) => [key, value])),
    priorityClassName: setting(objects, "priority-class") || undefined,
  };
}

/** Whether the driver is registered and one of its sidecars can do its work. */
export function csiRuns(objects: Objects, sidecar: "csi-provisioner" | "csi-resizer"): boolean {
  const registered = objects.get(CsiDriver, driver) !== undefined;
  return registered && [sidecar, plugin].every((app) => readyPods(objects, app).length > 0);
}

/** Deploys the CSI driver a moment after the manifest looks ready, as the driver deployer does. */
export function csi(context: ClusterContext): Controller {
  const { kube } = context;

  async function deploy(kind: Kind, name: string, manager: string, replicas?: number): Promise<void> {
    const placement = placementOf(kube);
    const version = manager.replace(/.*:/, "");
    const existing = kube.get(kind, name, namespace);
    if (!existing) {
      // The plugin itself is the manager's image (longhorn-manager, csi/deployment.go).
      const containers = [
        { name, image: name === plugin ? manager : `sandbox.invalid/${name}` },
        ...(name === plugin ? [{ name: "node-driver-registrar", image: `sandbox.invalid/${name}` }] : []),
      ];
      const made = workload({ name, namespace, labels: { app: name }, replicas, pod: { ...placement, containers } });
      const labels = { ...made.metadata.labels, "longhorn.io/managed-by": "longhorn-manager" };
      return kube.ensure(kind, {
        ...made,
        metadata: { name, namespace, labels, annotations: { [versionKey]: version } },
      });
    }
    // Another version is deleted and made again, and the same one is left alone (csi/deployment_util.go, deploy).
    if (existing.metadata.annotations?.[versionKey] !== version) return kube.remove(kind, existing);
    // New settings wait until every volume is detached (controller/setting_controller.go, updateTaintToleration).
    if (kube.list(Volume).some(({ status }) => status?.state === "attached")) return;
    return kube.patch(kind, existing, { spec: { template: { spec: placement } } });
  }

  return async () => {
    const app = "longhorn-driver-deployer";
    const image = kube.get(Deployment, app, namespace)?.spec?.template.spec?.containers[0]?.image;
    const deployer = readyPods(kube, app).find(({ spec }) => spec?.containers[0]?.image === image);
    if (!image || !deployer) return;
    if (!context.elapsed(`deployer ${deployer.metadata.uid}`, 1500 + (context.delays.driverDeploy ?? 0))) return;
    // A real kubelet would wait for a VolumeAttachment, which nothing here makes.
    const spec = { attachRequired: !context.realNodes, podInfoOnMount: true };
    await kube.ensure(CsiDriver, { metadata: { name: driver }, spec });
    await deploy(DaemonSet, plugin, image);
    await each(sidecars, (name) => deploy(Deployment, name, image, 3));
  };
}
