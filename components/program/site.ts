/** The two places that ClawManager can run in, each made from a prepared stack and seen alike by the program. */
import * as pulumi from "@pulumi/pulumi";
import type { BootSecrets } from "../../plan/boot/user-data";
import { emptyProject } from "../../plan/fleet/project";
import type { OwnClusterPlan } from "../../plan/own-cluster";
import type { StackPlan } from "../../plan/stack";
import { CsiVolumes, HetznerCsi } from "../add-ons/csi";
import { DnsRecords } from "../add-ons/dns";
import { Reboots } from "../add-ons/reboots";
import type { BackupStore } from "../backups";
import { EtcdSnapshots } from "../backups/etcd";
import type { Live } from "../base/live";
import type { StepProvider } from "../base/step";
import { Gate, type SealArgs } from "../checks";
import type { ClawManagerArgs } from "../clawmanager";
import { Cluster, type NodeInfo } from "../cluster";
import type { EdgeArgs } from "../edge";
import { Fleet } from "../fleet";
import { warnOfParallelism } from "../fleet/parallelism";
import { OwnCluster } from "../own-cluster";
import type { Trust } from "../trust";
import { findLive, type Found } from "./find-live";
import type { Prepared } from "./load-plan";

export interface Site {
  seen: Live;
  /** The provider's own. */
  kubeconfig: pulumi.Output<string>;
  /** For whatever is deployed there. */
  options: pulumi.ComponentResourceOptions;
  addresses: EdgeArgs["addresses"];
  claims?: ClawManagerArgs["claims"];
  k3s?: pulumi.Output<BootSecrets>;
  resources: pulumi.Resource[];
  seal: SealArgs;
  outputs: { kubeconfig: pulumi.Output<string>; nodes: pulumi.Input<NodeInfo[]> } & Record<string, unknown>;
}

interface Before {
  steps: StepProvider;
  guard: pulumi.Resource;
  /** It comes after the guard, and before anything is paid for or deployed. */
  store?: BackupStore;
  salt: pulumi.Output<string>;
  /** What `findLive` gave the guard. @default a look of its own, after the guard */
  found?: Found;
}

function onFleet({ config, hetzner }: Prepared, plan: StackPlan, before: Before, seen: Live, trust: Trust): Site {
  const { steps, guard, store, salt } = before;
  const { protect, timeouts, domain, dns, release } = config;
  const { boot, live } = plan;
  const guarded = { providers: [steps], dependsOn: guard };

  warnOfParallelism(plan.fleet.nodes.filter((node) => !live.servers.some((one) => one.name === node.name)).length);
  const volumes = plan.csi ? [new CsiVolumes("csi-volumes", plan.csi, { provider: steps, dependsOn: guard })] : [];
  const checked = { ...guarded, dependsOn: [store ?? guard, ...volumes] };
  const fleet = new Fleet("fleet", { plan: plan.fleet, userData: trust.userData(boot), protect }, checked);
  const shellImage = release.images.shell;
  const cluster = new Cluster("cluster", { fleet, trust, live, seen, host: boot.host, shellImage, timeouts }, guarded);

  const { provider, providerKubeconfig: kubeconfig, lifetime: deletedWith } = cluster;
  const answered = seen.apply((now) => now !== undefined);
  const { invariants } = plan;
  const gate = new Gate("gate", { invariants, fleet: live, answered }, { provider: steps, dependsOn: provider });
  const options = { providers: [steps, provider], deletedWith, dependsOn: gate };
  const addresses = fleet.webAddresses;
  const access = { ...hetzner, token: config.csi?.token ?? hetzner.token, salt, kubeconfig };
  const csi = plan.csi && new HetznerCsi("csi", { ...plan.csi, ...access }, options);
  const members = config.controlPlane.count;
  const extras = [
    csi,
    store && new EtcdSnapshots("etcd-snapshots", { store, members }, { provider, deletedWith }),
    plan.reboots && new Reboots("reboots", { ...plan.reboots, loneNode: plan.fleet.nodes.length === 1 }, options),
    dns && domain ? new DnsRecords("dns", { ...dns, domain, ...addresses }, guarded) : undefined,
  ];
  return {
    seen,
    kubeconfig,
    options,
    addresses,
    claims: csi?.claims,
    k3s: trust.bootSecrets,
    resources: [trust, fleet, cluster, ...extras.filter((one) => one !== undefined)],
    seal: { live, declared: { ...fleet.objects, ...cluster.objects } },
    outputs: {
      webAddresses: addresses,
      balancerAddresses: fleet.extraAddresses,
      kubeconfig: cluster.kubeconfig,
      nodes: cluster.nodes,
    },
  };
}

function onOwnCluster(
  { config }: Prepared,
  { own }: OwnClusterPlan,
  { steps, guard, store }: Before,
  seen: Live,
): Site {
  const cluster = new OwnCluster(
    "cluster",
    { name: config.name, kubeconfig: own.kubeconfig, id: own.id },
    { dependsOn: store ?? guard },
  );
  const { address } = own.web;
  const addresses = address?.includes(":") ? { ipv6: address } : { ipv4: address };
  const ownCluster = { longhorn: !own.storageClasses };
  return {
    seen,
    kubeconfig: cluster.kubeconfig,
    options: { providers: [steps, cluster.provider], dependsOn: cluster.claimed },
    addresses,
    resources: [cluster],
    seal: { live: emptyProject().fleet, declared: {} },
    outputs: { webAddresses: addresses, kubeconfig: cluster.kubeconfig, nodes: [], ownCluster },
  };
}

export function createSite(stack: Prepared, before: Before): Site {
  const { plan } = stack;
  const { seen, trust } = before.found ?? findLive(stack, { providers: [before.steps], dependsOn: before.guard });
  if ("own" in plan) return onOwnCluster(stack, plan, before, seen);
  if (!trust) throw new Error("`found` is not of this stack.");
  return onFleet(stack, plan, before, seen, trust);
}
