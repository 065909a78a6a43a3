import { inTurn, type Controller } from "../kube/controllers";
import { Claim } from "../kube/kinds";
import { longhornKinds, readyPods, Volume } from "../kube/longhorn";
import type { Program } from "../kubelet/jobs";
import type { ClusterContext } from "../model/context";
import { DefaultTarget } from "./backup-target";
import { Claims } from "./claims";
import { csi } from "./csi";
import { reconcileInstanceManagers } from "./instance-managers";
import { reconcileNodes } from "./nodes";
import { cronJobs, recurringJobs } from "./recurring-jobs";
import { restores } from "./restores";
import { hasSettings, settings, storageClasses } from "./settings";
import { uninstaller } from "./uninstall";
import { recordVersion } from "./upgrade";
import { freeStuckPods, reconcileVolume } from "./volumes";

/** Longhorn's controllers, which work only while a manager pod is ready, and the programs of its Jobs. */
export function longhorn(context: ClusterContext): { controllers: Controller[]; programs: Program[] } {
  const { kube } = context;
  const claims = new Claims(context);
  const target = new DefaultTarget(context);
  const managerRuns = () => kube.serves(longhornKinds) && readyPods(kube, "longhorn-manager").length > 0;
  const configured = () => managerRuns() && hasSettings(kube);
  const when = (condition: () => boolean) => (controller: Controller) => async () => {
    if (condition()) await controller();
  };

  // The controllers that allocate disk space run one after another, so that no space is given out twice.
  const storage = () =>
    inTurn([
      () => reconcileNodes(context),
      ...kube.list(Volume).map((volume) => () => reconcileVolume(context, volume)),
      ...kube.list(Claim).map((claim) => () => claims.reconcile(claim)),
      () => reconcileInstanceManagers(context),
    ]);

  const controllers = [
    ...[settings(context), storageClasses(context), () => target.reconcile(), () => recordVersion(context)].map(
      when(managerRuns),
    ),
    ...[csi(context), storage, () => claims.reclaim(), () => freeStuckPods(context)].map(when(configured)),
    ...[cronJobs(context), restores(context, target)].map(when(configured)),
  ];
  return { controllers, programs: [recurringJobs(context, target), uninstaller(context)] };
}
