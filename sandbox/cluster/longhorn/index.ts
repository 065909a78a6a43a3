import { type Controller, inTurn } from "../kube/controllers";
import { Claim } from "../kube/kinds";
import type { World } from "../world";
import { Claims } from "./claims";
import { csi } from "./csi";
import { reconcileInstanceManagers } from "./instance-managers";
import { longhornKinds, readyPods, Volume } from "./kinds";
import { reconcileNodes } from "./nodes";
import { backupTarget, hasSettings, settings, storageClasses } from "./settings";
import { recordVersion } from "./upgrade";
import { freeStuckPods, reconcileVolume } from "./volumes";

/** Longhorn's controllers. They work only while a manager pod is ready. */
export function longhorn(world: World): Controller[] {
  const { kube } = world;
  const claims = new Claims(world);
  const managerRuns = () => kube.serves(longhornKinds) && readyPods(kube, "longhorn-manager").length > 0;
  const configured = () => managerRuns() && hasSettings(kube);
  const when = (condition: () => boolean) => (controller: Controller) => async () => {
    if (condition()) await controller();
  };

  // All that hands out room on disks works in turn, so that none is promised twice.
  const storage = () =>
    inTurn([
      () => reconcileNodes(world),
      ...kube.list(Volume).map((volume) => () => reconcileVolume(world, volume)),
      ...kube.list(Claim).map((claim) => () => claims.reconcile(claim)),
      () => reconcileInstanceManagers(world),
    ]);

  return [
    ...[settings(world), storageClasses(world), backupTarget(world), () => recordVersion(world)].map(when(managerRuns)),
    ...[csi(world), storage, () => claims.reclaim(), () => freeStuckPods(world)].map(when(configured)),
  ];
}
