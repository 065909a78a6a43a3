/** The classes that claims use, and the data that is in place before them. */
import * as pulumi from "@pulumi/pulumi";
import { reliesOnLoad } from "../../plan/live/drift";
import type { BackupStore } from "../backups";
import type { ClawManagerArgs } from "../clawmanager";
import { NO_WAIT } from "../kubernetes/workload";
import { Longhorn } from "../longhorn";
import { RestoredVolumes, type Origin } from "../restore";
import type { Prepared } from "./load-plan";
import type { Site } from "./site";

interface Data {
  origin: Origin;
  store?: BackupStore;
  volumeKey?: pulumi.Output<string>;
}

export function createStorage({ config, plan, manifest }: Prepared, site: Site, { origin, store, volumeKey }: Data) {
  const { kubeconfig, options, seen } = site;
  const classes = config.cluster?.storageClasses;
  const { risks } = plan.invariants;
  const needed = risks && seen.apply((now) => reliesOnLoad(now, risks));
  let load: ClawManagerArgs["load"] = plan.databaseRestore && { ...plan.databaseRestore, needed };
  // The provider would wait in vain for a grown claim of a class that binds late. Its pods are awaited anyway.
  if (classes) return { storage: { classes, ready: [], annotations: NO_WAIT }, load, options };

  const staying = "own" in plan ? undefined : plan.fleet.nodes.map(({ name }) => name);
  const longhorn = new Longhorn(
    "longhorn",
    { ...plan.longhorn, manifest, kubeconfig, backups: store, volumeKey, staying, seen },
    options,
  );
  const volumes = new RestoredVolumes("restored", { origin, longhorn, store, kubeconfig }, { parent: longhorn });
  const { restore } = plan.origin;
  if (restore) {
    const dump = volumes.report.apply((report) => report?.dump ?? "");
    load = { source: restore.source, section: restore.section, from: origin.output("folder"), dump };
  }
  return {
    storage: { classes: longhorn.classes, ready: [volumes] },
    load,
    longhorn,
    // The engine saves its state one step at a time, so the rest is best made while Longhorn's images are pulled.
    options: pulumi.mergeOptions(options, { dependsOn: longhorn.definitions }),
    restored: volumes.report,
  };
}
