/** The two places that ClawManager can run in, each made from a prepared stack and seen alike by the program. */
import * as pulumi from "@pulumi/pulumi";
import type { BootSecrets } from "../plan/boot/user-data";
import type { OwnClusterPlan } from "../plan/own-cluster";
import { emptyProject } from "../plan/project";
import type { StackPlan } from "../plan/stack";
import type { BackupStore } from "./backups";
import { EtcdSnapshots } from "./backups/etcd";
import type { ClawManagerArgs } from "./clawmanager";
import { Cluster, type NodeInfo } from "./cluster";
import { CsiVolumes, HetznerCsi } from "./csi";
import { DnsRecords } from "./dns";
import type { EdgeArgs } from "./edge";
import { Fleet } from "./fleet";
import type { SealArgs } from "./guard";
import { OwnCluster } from "./own-cluster";
import { warnOfParallelism } from "./parallelism";
import type { Prepared } from "./prepare";
import { Reboots } from "./reboots";
import type { StepProvider } from "./steps/step";
import { Trust } from "./trust";

export interface Site {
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
}

function onFleet({ config, hetzner }: Prepared, plan: StackPlan, { steps, guard, store, salt }: Before): Site {
  const { name, protect, timeouts, domain, dns, release } = config;
  const { boot, live } = plan;
  const guarded = { providers: [steps], dependsOn: guard };

  warnOfParallelism(plan.fleet.nodes.filter((node) => !live.servers.some((one) => one.name === node.name)).length);
  const trust = new Trust("trust", { fleet: name }, guarded);
  const volumes = plan.csi ? [new CsiVolumes("csi-volumes", plan.csi, { provider: steps, dependsOn: guard })] : [];
  const checked = { ...guarded, dependsOn: [store ?? guard, ...volumes] };
  const fleet = new Fleet("fleet", { plan: plan.fleet, userData: trust.userData(boot), protect }, checked);
  const shellImage = release.images.shell;
  const cluster = new Cluster("cluster", { fleet, trust, live, host: boot.host, shellImage, timeouts }, guarded);

  const { provider, providerKubeconfig: kubeconfig, lifetime: deletedWith } = cluster;
  const options = { providers: [steps, provider], deletedWith };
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

function onOwnCluster({ config }: Prepared, { own }: OwnClusterPlan, { steps, guard, store }: Before): Site {
  const cluster = new OwnCluster(
    "cluster",
    { name: config.name, kubeconfig: own.kubeconfig, id: own.id },
    { dependsOn: store ?? guard },
  );
  const { address } = own.web;
  const addresses = address?.includes(":") ? { ipv6: address } : { ipv4: address };
  const ownCluster = { longhorn: !own.storageClasses };
  return {
    kubeconfig: cluster.kubeconfig,
    options: { providers: [steps, cluster.provider], dependsOn: cluster.claimed },
    addresses,
    resources: [cluster],
    seal: { live: emptyProject().fleet, declared: {} },
    outputs: { webAddresses: addresses, kubeconfig: cluster.kubeconfig, nodes: [], ownCluster },
  };
}

export function createSite(stack: Prepared, before: Before): Site {
  return "own" in stack.plan ? onOwnCluster(stack, stack.plan, before) : onFleet(stack, stack.plan, before);
}
