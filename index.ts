import {
  BackupStore,
  ClawManager,
  Cluster,
  Edge,
  Fleet,
  Longhorn,
  OwnCluster,
  Secrets,
  WebAuthority,
} from "./components";
import { installAddOns, prepareAddOns } from "./components/add-ons";
import type { KubernetesCluster } from "./components/base/cluster";
import { Checks } from "./components/program/checks";
import { loadPlan } from "./components/program/load-plan";
import type { DeployOptions } from "./components/program/options";
import { stackOutputs } from "./components/program/outputs";
import { prepareStorage } from "./components/program/storage";

export = async (options: DeployOptions = {}) => {
  const stack = options.stack ?? (await loadPlan());
  const { config, plan, hetzner, manifest } = stack;
  const checks = new Checks(stack);
  const { passed, steps, guard, seen, restoreSource } = checks;

  const secrets = new Secrets("secrets", { ...plan.secrets, inherited: restoreSource.inherited }, passed);
  const { volumeKey, salt } = secrets;
  const authority = new WebAuthority("web-ca", { fleet: config.name }, passed);
  const backups = plan.backups && new BackupStore("backups", { ...plan.backups, name: config.name, volumeKey }, passed);

  // Nothing is paid for or deployed until the bucket has taken its keys.
  let cluster: KubernetesCluster;
  if (plan.kind === "fleet") {
    const { trust } = checks;
    const first = checks.after(backups ?? guard, ...prepareAddOns({ config, plan, hetzner, steps, guard }));
    const userData = trust.userData(plan.boot);
    const fleet = new Fleet("fleet", { plan: plan.fleet, userData, protect: config.protect }, first);
    cluster = new Cluster("cluster", { ...plan.cluster, fleet, trust, seen }, passed);
  } else {
    cluster = new OwnCluster("cluster", { ...plan.cluster, seen }, checks.after(backups ?? guard));
  }

  const { claims } = installAddOns({ config, plan, hetzner, steps, guard, cluster, backups, salt });
  const longhorn = config.cluster?.storageClasses
    ? undefined
    : new Longhorn("longhorn", { ...plan.longhorn, cluster, manifest, backups, volumeKey });
  const storage = prepareStorage(stack, { cluster, longhorn, restoreSource, backups });

  // The engine saves its state one step at a time, so these two are best made while Longhorn's images are pulled.
  const later = { dependsOn: longhorn?.definitions };
  const app = new ClawManager(
    "clawmanager",
    { ...plan.app, cluster, storage, claims, secrets, authority, backups, load: storage.dump },
    later,
  );
  const edge = new Edge("edge", { ...plan.edge, cluster, frontend: app.frontend, authority }, later);

  const parts = { cluster, longhorn, storage, backups, app, edge };
  await options.extend?.(parts);
  checks.watch(cluster);
  checks.finish(cluster);
  return stackOutputs(stack, parts);
};
