import { setTimeout as sleep } from "node:timers/promises";
import { each, persistently } from "../kube/controllers";
import {
  CsiDriver,
  DaemonSet,
  Deployment,
  DisruptionBudget,
  StorageClass,
  type Kind,
  type PodObject,
} from "../kube/kinds";
import type { Kube } from "../kube/kube";
import { driver, longhornKinds, namespace, readyPods, Setting, Volume } from "../kube/longhorn";
import { commandOf, succeeded, type Program } from "../kubelet/jobs";
import type { ClusterContext } from "../model/context";
import { discard } from "./backup-objects";
import { sidecars } from "./csi";
import { setting } from "./settings";
import { removeClaimOf } from "./volumes";

const removedKinds = longhornKinds.filter((kind) => kind !== Setting);

/** What the uninstaller asks of the API. It starts by reading all that a manager reads. */
const needs: [verbs: string[], group: string, resources: string[]][] = [
  [["get"], "apiextensions.k8s.io", ["customresourcedefinitions"]],
  [["list", "watch"], "", ["pods", "nodes", "persistentvolumes", "persistentvolumeclaims", "configmaps", "services"]],
  [["list", "watch"], "batch", ["cronjobs"]],
  [["list", "watch"], "scheduling.k8s.io", ["priorityclasses"]],
  [["list", "watch"], "longhorn.io", ["settings"]],
  [["list", "watch", "delete"], "", ["secrets"]],
  [["list", "watch", "delete"], "apps", ["daemonsets", "deployments"]],
  [["list", "watch", "delete"], "policy", ["poddisruptionbudgets"]],
  [["list", "watch", "delete"], "storage.k8s.io", ["csidrivers", "storageclasses"]],
  [["delete"], "coordination.k8s.io", ["leases"]],
  [["delete"], "admissionregistration.k8s.io", ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"]],
  [
    ["list", "watch", "update", "delete"],
    "longhorn.io",
    ["engines", "engineimages", ...removedKinds.map((k) => k.plural)],
  ],
];
const clusterWide = /^(customresource|pods$|nodes$|persistentvolume|priority|csidrivers|storageclasses|\w+webhook)/;

async function checkRights(kube: Kube, { metadata, spec }: PodObject): Promise<void> {
  const user = `system:serviceaccount:${metadata.namespace}:${spec?.serviceAccountName ?? "default"}`;
  const requests = needs.flatMap(([verbs, group, resources]) =>
    resources.flatMap((resource) => verbs.map((verb) => ({ verb, group, resource }))),
  );
  await each(requests, async (request) => {
    const scope = clusterWide.test(request.resource) ? {} : { namespace };
    if (await kube.allows(user, { ...request, ...scope })) return;
    throw new Error(`${user} cannot ${request.verb} ${request.resource} in API group "${request.group}"`);
  });
}

/** Gives up quietly after a minute, as when the cluster has ended. */
async function until(condition: () => boolean): Promise<void> {
  for (let attempt = 0; attempt < 200; attempt++) {
    await sleep(300, undefined, { ref: false });
    if (condition()) return;
  }
}

async function uninstall(kube: Kube, pod: PodObject): Promise<void> {
  await checkRights(kube, pod);
  if (setting(kube, "deleting-confirmation-flag") !== "true") {
    throw new Error("Longhorn is not uninstalled while the setting deleting-confirmation-flag is false");
  }
  const managers = () => readyPods(kube, "longhorn-manager").length;
  const inUse = kube.list(Volume).some(({ status }) => status?.state === "attached");
  if ((inUse || managers() === 0) && !commandOf(pod).includes("--force")) {
    throw new Error("a volume is in use or no manager is ready; that takes --force");
  }

  const remove = (kind: Kind, ...names: string[]) =>
    each(names, async (name) => {
      const object = kube.get(kind, name, kind.namespaced ? namespace : undefined);
      if (object) await kube.remove(kind, object);
    });
  // The simulated managers go first, so that they put nothing back.
  await remove(Deployment, "longhorn-driver-deployer");
  await remove(DaemonSet, "longhorn-manager");
  await until(() => managers() === 0);

  const discardAll = (kind: Kind) => persistently(() => each(kube.list(kind), (own) => discard(kube, kind, own)));
  await each(kube.list(Volume), (volume) => removeClaimOf(kube, volume));
  await discardAll(Volume);
  await until(() => kube.list(Volume).length === 0);
  await each(removedKinds, discardAll);
  await remove(Deployment, ...sidecars);
  await remove(DaemonSet, "longhorn-csi-plugin");
  await remove(CsiDriver, driver);
  await remove(StorageClass, "longhorn");
  const budgets = kube.list(DisruptionBudget).map(({ metadata }) => metadata.name);
  await remove(DisruptionBudget, ...budgets.filter((name) => name.startsWith("instance-manager")));
}

/** Simulates `longhorn-manager uninstall`. It leaves the files in the backup target alone. */
export function uninstaller({ kube }: ClusterContext): Program {
  return (pod) =>
    /^longhorn-manager (-d )?uninstall\b/.test(commandOf(pod)) ? uninstall(kube, pod).then(succeeded) : undefined;
}
