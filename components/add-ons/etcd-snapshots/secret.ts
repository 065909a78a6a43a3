import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { SNAPSHOT_SECRET } from "../../../plan/boot/snapshots";
import { PARTS } from "../../../plan/names/bucket";
import type { BackupStore } from "../../backups";

export interface EtcdSnapshotsArgs {
  store: BackupStore;
  /** The number of control-plane nodes. Each uploads its own snapshots, and k3s prunes them all together. */
  members: number;
}

/** Tells k3s where its snapshots go. */
export class EtcdSnapshots extends k8s.core.v1.Secret {
  constructor(name: string, { store, members }: EtcdSnapshotsArgs, opts: pulumi.CustomResourceOptions = {}) {
    const { endpoint, bucket, region, accessKey, secretKey } = store.bucket;
    const { host, protocol } = new URL(endpoint);
    const stringData = {
      "etcd-s3-endpoint": host,
      "etcd-s3-insecure": String(protocol === "http:"),
      "etcd-s3-bucket-lookup-type": "path",
      "etcd-s3-bucket": bucket,
      "etcd-s3-region": region,
      "etcd-s3-folder": pulumi.interpolate`${store.folder}/${PARTS.snapshots}`,
      "etcd-s3-retention": String(store.plan.retention * members),
      "etcd-s3-access-key": accessKey,
      "etcd-s3-secret-key": secretKey,
    };
    super(
      name,
      {
        metadata: { name: SNAPSHOT_SECRET, namespace: "kube-system" },
        type: "etcd.k3s.cattle.io/s3-config-secret",
        stringData,
      },
      pulumi.mergeOptions(opts, { dependsOn: store.proven }),
    );
  }
}
