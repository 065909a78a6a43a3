export { CsiVolumes, HetznerCsi, type HetznerCsiArgs } from "./add-ons/csi/driver";
export { DnsRecords, type DnsRecordsArgs } from "./add-ons/dns/records";
export { EtcdSnapshots, type EtcdSnapshotsArgs } from "./add-ons/etcd-snapshots/secret";
export { Reboots, type RebootsArgs } from "./add-ons/reboots/kured";
export { BackupStore, type BackupStoreArgs } from "./backups";
export { KubernetesCluster } from "./base/cluster";
export { StepProvider } from "./base/step";
export { FinalCheck, Guard } from "./checks";
export { ClawManager, type ClawManagerArgs } from "./clawmanager";
export { Cluster, type ClusterArgs } from "./cluster";
export { Edge, type EdgeArgs } from "./edge";
export { Fleet, type FleetArgs } from "./fleet";
export { Longhorn, type LonghornArgs } from "./longhorn";
export { OwnCluster, type OwnClusterArgs } from "./own-cluster";
export { RestoredVolumes, RestoreSource, type RestoredVolumesArgs, type RestoreSourceArgs } from "./restore";
export { Secrets, type SecretsArgs } from "./secrets";
export { Trust, type TrustArgs } from "./trust";
export { WebAuthority } from "./trust/web-authority";

// The names that release 0.2.0 has for two of those.
export { FinalCheck as Seal } from "./checks";
export { RestoreSource as Origin, type RestoreSourceArgs as OriginArgs } from "./restore";
