import * as c from "./components";
import { prepare, type Outside } from "./components/prepare";

export = async (outside?: Outside) => {
  const { config, hetzner, hetznerSettings, plan, manifest } = await prepare(outside);
  const { name, protect, timeouts, domain, dns, release } = config;
  const { boot, live } = plan;
  const shellImage = release.images.shell;

  const steps = new c.StepProvider("steps", hetznerSettings);
  const guard = new c.Guard("guard", { invariants: plan.invariants }, { provider: steps });
  const guarded = { providers: [steps], dependsOn: guard };

  const trust = new c.Trust("trust", { fleet: name }, guarded);
  const authority = new c.WebAuthority("web-ca", { fleet: name }, guarded);
  const secrets = new c.Secrets(
    "secrets",
    { supplied: config.secrets, generations: config.secretGenerations },
    guarded,
  );
  const volumes = plan.csi ? [new c.CsiVolumes("csi-volumes", plan.csi, { provider: steps, dependsOn: guard })] : [];
  const swept = { ...guarded, dependsOn: [guard, ...volumes] };
  const fleet = new c.Fleet("fleet", { plan: plan.fleet, userData: trust.userData(boot), protect }, swept);
  const cluster = new c.Cluster("cluster", { fleet, trust, live, host: boot.host, shellImage, timeouts }, guarded);

  const kubeconfig = cluster.providerKubeconfig;
  const addresses = fleet.webAddresses;
  const onCluster = { providers: [steps, cluster.provider], deletedWith: cluster.lifetime };
  const storage = new c.Longhorn("longhorn", { ...plan.longhorn, manifest, kubeconfig }, onCluster);
  const access = { ...hetzner, token: config.csi?.token ?? hetzner.token, salt: secrets.salt, kubeconfig };
  const csi = plan.csi ? [new c.HetznerCsi("csi", { ...plan.csi, ...access }, onCluster)] : [];
  const app = new c.ClawManager(
    "clawmanager",
    { ...plan.app, storage, claims: csi[0]?.claims, secrets, authority, kubeconfig },
    onCluster,
  );
  const edge = new c.Edge(
    "edge",
    { ...plan.edge, frontend: app.frontend, authority, addresses, kubeconfig },
    onCluster,
  );
  const reboots = plan.reboots ? [new c.Reboots("reboots", plan.reboots, onCluster)] : [];
  const records = dns && domain ? [new c.DnsRecords("dns", { ...dns, domain, ...addresses }, guarded)] : [];

  const everything = [trust, authority, secrets, fleet, cluster, storage, app, edge, ...csi, ...reboots, ...records];
  const declared = { ...fleet.objects, ...cluster.objects };
  new c.Seal("seal", { live, declared }, { provider: steps, dependsOn: everything, protect });

  return {
    url: edge.url,
    adminPassword: secrets.values["admin-password"],
    webAddresses: addresses,
    webCa: authority.cert,
    kubeconfig: cluster.kubeconfig,
    nodes: cluster.nodes,
    release,
    monthlyCost: plan.cost,
  };
};
