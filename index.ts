import * as c from "./components";
import { describeBackups } from "./components/program/backup-outputs";
import { findLive } from "./components/program/find-live";
import { prepare, type Lookups } from "./components/program/load-plan";
import { createSite } from "./components/program/site";
import { createStorage } from "./components/program/storage";

export = async (lookups?: Lookups) => {
  const stack = await prepare(lookups);
  const { config, plan } = stack;
  const { name, protect, release, secrets: supplied, secretGenerations: generations } = config;

  const steps = new c.StepProvider("steps", stack.hetznerSettings);
  const origin = new c.Origin("origin", plan.origin, { provider: steps });
  const found = findLive(stack, { providers: [steps], dependsOn: origin });
  // In this order, or the guard would hold a new stack to the very values that its backup does not fit.
  const checks = { invariants: plan.invariants, live: found.facts };
  const guard = new c.Guard("guard", checks, { provider: steps, dependsOn: origin });
  const guarded = { providers: [steps], dependsOn: guard };

  const authority = new c.WebAuthority("web-ca", { fleet: name }, guarded);
  const { encrypted } = config.storage;
  const secrets = new c.Secrets("secrets", { supplied, generations, inherited: origin.inherited, encrypted }, guarded);
  const { salt, volumeKey } = secrets;
  const store = plan.backups && new c.BackupStore("backups", { ...plan.backups, name, volumeKey }, guarded);

  const site = createSite(stack, { steps, guard, store, salt, found });
  const { kubeconfig, addresses, claims, k3s, seen } = site;
  const { storage, load, restored, longhorn, options } = createStorage(stack, site, { origin, store, volumeKey });
  const data = { storage, claims, backups: store, load, seen };
  const app = new c.ClawManager("clawmanager", { ...plan.app, ...data, secrets, authority, kubeconfig }, options);
  const edge = new c.Edge("edge", { ...plan.edge, frontend: app.frontend, authority, addresses, kubeconfig }, options);

  const everything = [authority, secrets, ...site.resources, longhorn, app, edge].filter((one) => one !== undefined);
  new c.Seal("seal", site.seal, { provider: steps, dependsOn: everything, protect });

  return {
    url: edge.url,
    adminPassword: secrets.values["admin-password"],
    webCa: authority.cert,
    ...site.outputs,
    release,
    monthlyCost: plan.cost,
    restored: restored?.apply((report) => report ?? false) ?? false,
    ...(store && describeBackups(store, { name, secrets, authority, k3s, volumes: longhorn !== undefined })),
  };
};
