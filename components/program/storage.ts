import type * as pulumi from "@pulumi/pulumi";
import { reliesOnLoad } from "../../plan/live/drift";
import type { BackupStore } from "../backups";
import type { KubernetesCluster } from "../base/cluster";
import type { DumpToLoad } from "../clawmanager/args";
import type { Storage } from "../kubernetes/storage";
import { NO_WAIT } from "../kubernetes/workload";
import type { Longhorn } from "../longhorn";
import { RestoredVolumes, type RestoreSource } from "../restore";
import type { LoadedPlan } from "./load-plan";

export interface StorageParts {
  cluster: Pick<KubernetesCluster, "providerKubeconfig" | "seen">;
  /** Left out where the cluster has storage classes of its own. */
  longhorn?: Longhorn;
  restoreSource: RestoreSource;
  backups?: BackupStore;
}

export interface PreparedStorage extends Storage {
  /** The dump that the database starts from, if config names one. */
  dump?: DumpToLoad;
  /** What a restore has brought back. */
  restored?: RestoredVolumes["report"];
}

/** The classes that ClawManager's claims use, with a backup's volumes put in place for them if config asks for one. */
export function prepareStorage({ config, plan }: LoadedPlan, parts: StorageParts): PreparedStorage {
  const { cluster, longhorn, restoreSource: origin, backups: store } = parts;
  const { risks } = plan.invariants;
  const needed: pulumi.Input<boolean> | undefined = risks && cluster.seen.apply((now) => reliesOnLoad(now, risks));
  const databaseOnly = plan.databaseRestore && { ...plan.databaseRestore, needed };
  const classes = config.cluster?.storageClasses;
  // The provider would wait in vain for a grown claim of a class that binds late. Its pods are awaited anyway.
  if (classes) return { classes, ready: [], annotations: NO_WAIT, dump: databaseOnly };
  if (!longhorn) throw new Error("A stack without cluster.storageClasses needs a Longhorn.");

  const kubeconfig = cluster.providerKubeconfig;
  const volumes = new RestoredVolumes("restored", { origin, longhorn, store, kubeconfig }, { parent: longhorn });
  const { restore } = plan.origin;
  const withVolumes = restore && {
    source: restore.source,
    section: restore.section,
    from: origin.output("folder"),
    dump: volumes.report.apply((report) => report?.dump ?? ""),
  };
  return { classes: longhorn.classes, ready: [volumes], dump: withVolumes ?? databaseOnly, restored: volumes.report };
}
