/** A program that wires the components itself, as release 0.2.0 told its users to. It must compile and run unchanged. */
import * as c from "../../library";

export function wireByHand(stack: Awaited<ReturnType<typeof c.prepare>>) {
  const { config, plan } = stack;
  const { name, protect, release, secrets: supplied, secretGenerations: generations } = config;

  const steps = new c.StepProvider("steps", stack.hetznerSettings);
  const origin = new c.Origin("origin", plan.origin, { provider: steps });
  const guard = new c.Guard("guard", { invariants: plan.invariants }, { provider: steps, dependsOn: origin });
  const guarded = { providers: [steps], dependsOn: guard };

  const authority = new c.WebAuthority("web-ca", { fleet: name }, guarded);
  const { encrypted } = config.storage;
  const secrets = new c.Secrets("secrets", { supplied, generations, inherited: origin.inherited, encrypted }, guarded);
  const { salt, volumeKey } = secrets;
  const store = plan.backups && new c.BackupStore("backups", { ...plan.backups, name, volumeKey }, guarded);

  const site = c.createSite(stack, { steps, guard, store, salt });
  const { kubeconfig, addresses, claims, k3s } = site;
  const { storage, load, restored, longhorn, options } = c.createStorage(stack, site, { origin, store, volumeKey });
  const data = { storage, claims, backups: store, load };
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
    ...(store && c.describeBackups(store, { name, secrets, authority, k3s, volumes: longhorn !== undefined })),
  };
}
