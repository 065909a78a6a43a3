import { type Controller, inTurn } from "../kube/controllers";
import { Claim } from "../kube/kinds";
import type { Program } from "../kubelet/jobs";
import type { Site } from "../site";
import { DefaultTarget } from "./backup-target";
import { Claims } from "./claims";
import { csi } from "./csi";
import { reconcileInstanceManagers } from "./instance-managers";
import { longhornKinds, readyPods, Volume } from "./kinds";
import { reconcileNodes } from "./nodes";
import { cronJobs, recurringJobs } from "./recurring-jobs";
import { restores } from "./restores";
import { hasSettings, settings, storageClasses } from "./settings";
import { uninstaller } from "./uninstall";
import { recordVersion } from "./upgrade";
import { freeStuckPods, reconcileVolume } from "./volumes";

/** Longhorn's controllers, which work only while a manager pod is ready, and the programs of its Jobs. */
export function longhorn(world: Site): { controllers: Controller[]; programs: Program[] } {
  const { kube } = world;
  const claims = new Claims(world);
  const target = new DefaultTarget(world);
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

  const controllers = [
    ...[settings(world), storageClasses(world), () => target.reconcile(), () => recordVersion(world)].map(
      when(managerRuns),
    ),
    ...[csi(world), storage, () => claims.reclaim(), () => freeStuckPods(world)].map(when(configured)),
    ...[cronJobs(world), restores(world, target)].map(when(configured)),
  ];
  return { controllers, programs: [recurringJobs(world, target), uninstaller(world)] };
}
