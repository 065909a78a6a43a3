import { type Controller, each } from "../kube/controllers";
import { CsiDriver, DaemonSet, Deployment, type Kind } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import { workload } from "../kube/objects";
import type { World } from "../world";
import { driver, namespace, readyPods } from "./kinds";
import { setting } from "./settings";

export const sidecars = ["csi-attacher", "csi-provisioner", "csi-resizer", "csi-snapshotter"];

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
  return registered && [sidecar, "longhorn-csi-plugin"].every((app) => readyPods(objects, app).length > 0);
}

/** Deploys the CSI driver a moment after the manifest looks ready, as the driver deployer does. */
export function csi(world: World): Controller {
  const { kube } = world;

  async function deploy(kind: Kind, name: string, replicas?: number): Promise<void> {
    const placement = placementOf(kube);
    const containers = [{ name, image: `sandbox.invalid/${name}` }];
    const existing = kube.get(kind, name, namespace);
    if (existing) return kube.patch(kind, existing, { spec: { template: { spec: placement } } });
    return kube.ensure(
      kind,
      workload({ name, namespace, labels: { app: name }, replicas, pod: { ...placement, containers } }),
    );
  }

  return async () => {
    const [deployer] = readyPods(kube, "longhorn-driver-deployer");
    if (!deployer || !world.elapsed(`deployer ${deployer.metadata.uid}`, 1500)) return;
    await kube.ensure(CsiDriver, { metadata: { name: driver }, spec: { attachRequired: true, podInfoOnMount: true } });
    await deploy(DaemonSet, "longhorn-csi-plugin");
    await each(sidecars, (name) => deploy(Deployment, name, 3));
  };
}
