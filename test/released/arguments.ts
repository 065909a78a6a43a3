/**
 * The arguments and properties that the components of release 0.2.0 have. `npm run typecheck` fails if one of them is
 * gone, or if the arguments of that release are no longer enough.
 */
import type * as c from "../../library";

type Component = abstract new (name: string, args: never, ...rest: never[]) => unknown;
type ArgsOf<Class extends Component> = NonNullable<ConstructorParameters<Class>[1]>;

/** Whether one form of a component's arguments has all of these names, and requires no other. */
type Fits<Form, Names extends string> = Form extends unknown
  ? [Names] extends [keyof Form]
    ? Pick<Form, Names & keyof Form> extends Form
      ? true
      : never
    : never
  : never;

type Keeps<Class extends Component, Args extends string, Properties extends keyof InstanceType<Class> = never> = [
  Fits<ArgsOf<Class>, Args>,
] extends [never]
  ? false
  : [Properties] extends [keyof InstanceType<Class>]
    ? true
    : false;

type AllHold<Checks extends true[]> = Checks;

export type ReleasedComponents = AllHold<
  [
    Keeps<
      typeof c.BackupStore,
      | "name"
      | "volumeKey"
      | "bucket"
      | "prefix"
      | "etcdSchedule"
      | "timeoutSeconds"
      | "schedule"
      | "retention"
      | "maxAgeHours"
      | "snapshots"
      | "trimSchedule",
      "plan" | "bucket" | "folder" | "proven"
    >,
    Keeps<typeof c.EtcdSnapshots, "store" | "members">,
    Keeps<
      typeof c.ClawManager,
      | "storage"
      | "claims"
      | "secrets"
      | "authority"
      | "kubeconfig"
      | "backups"
      | "load"
      | "images"
      | "workloads"
      | "volumesGib"
      | "apiServers"
      | "clusterAdmin"
      | "instancesPerRuntime"
      | "objectStorage"
      | "protect",
      "frontend"
    >,
    Keeps<
      typeof c.Cluster,
      "fleet" | "trust" | "host" | "shellImage" | "live" | "timeouts",
      "provider" | "kubeconfig" | "providerKubeconfig" | "nodes" | "lifetime" | "objects"
    >,
    Keeps<typeof c.CsiVolumes, "fleet", "output">,
    Keeps<
      typeof c.HetznerCsi,
      | "token"
      | "endpoint"
      | "salt"
      | "kubeconfig"
      | "fleet"
      | "location"
      | "volumes"
      | "images"
      | "tolerates"
      | "apiServerCidr"
      | "timeoutSeconds",
      "claims"
    >,
    Keeps<typeof c.DnsRecords, "zone" | "domain" | "ttl" | "ipv4" | "ipv6">,
    Keeps<
      typeof c.Edge,
      | "frontend"
      | "authority"
      | "addresses"
      | "kubeconfig"
      | "image"
      | "size"
      | "webCidrs"
      | "openRegistration"
      | "domain"
      | "tls"
      | "certManagerVersion"
      | "timeoutSeconds"
      | "proxyFrom"
      | "service",
      "url"
    >,
    Keeps<
      typeof c.Fleet,
      "plan" | "userData" | "protect",
      | "plan"
      | "objects"
      | "network"
      | "nodes"
      | "gateway"
      | "defaultRoute"
      | "balancers"
      | "apiAddress"
      | "webAddresses"
      | "extraAddresses"
    >,
    Keeps<typeof c.Guard, "invariants", "output">,
    Keeps<typeof c.Seal, "live" | "declared", "output">,
    Keeps<
      typeof c.Longhorn,
      | "manifest"
      | "kubeconfig"
      | "backups"
      | "volumeKey"
      | "version"
      | "hostRanges"
      | "guest"
      | "timeoutSeconds"
      | "replicas"
      | "storageNodes"
      | "tolerates",
      "classes" | "replicas" | "ready" | "definitions"
    >,
    Keeps<typeof c.OwnCluster, "name" | "kubeconfig" | "id", "provider" | "kubeconfig" | "claimed">,
    Keeps<typeof c.Reboots, "image" | "days" | "start" | "end" | "timeZone">,
    Keeps<typeof c.Origin, "restore" | "encrypted" | "sizes", "args" | "inherited" | "output">,
    Keeps<typeof c.RestoredVolumes, "origin" | "longhorn" | "store" | "kubeconfig", "report" | "output">,
    Keeps<
      typeof c.Secrets,
      "supplied" | "generations" | "inherited" | "encrypted",
      "values" | "adminPasswordHash" | "volumeKey" | "all" | "salt"
    >,
    Keeps<typeof c.StepProvider, "token" | "endpoint">,
    Keeps<typeof c.Trust, "fleet", "serverCa" | "bootSecrets" | "userData" | "kubeconfig">,
    Keeps<typeof c.WebAuthority, "fleet", "cert" | "key">,
  ]
>;

export type ReleasedTypes = [
  c.Config,
  c.Outputs,
  c.BackupStoreArgs,
  c.EtcdSnapshotsArgs,
  c.ClawManagerArgs,
  c.ClusterArgs,
  c.HetznerCsiArgs,
  c.DnsRecordsArgs,
  c.EdgeArgs,
  c.FleetArgs,
  c.LonghornArgs,
  c.OwnClusterArgs,
  c.RebootsArgs,
  c.OriginArgs,
  c.RestoredVolumesArgs,
  c.SecretsArgs,
  c.TrustArgs,
];
