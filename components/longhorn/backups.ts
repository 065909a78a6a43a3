/** Longhorn's backup target, and what it does on a schedule. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { stringify } from "yaml";
import { PARTS } from "../../plan/names/bucket";
import { BACKUP_JOB } from "../../plan/names/longhorn";
import type { BackupStore } from "../backups";
import { Step } from "../base/step";
import { checksum } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";

const KEYS = "clawfleet-backup-keys";

export const targetUrl = ({ bucket: { bucket, region }, folder }: BackupStore): pulumi.Output<string> =>
  pulumi.interpolate`s3://${bucket}@${region}/${folder}/${PARTS.volumes}/`;

/** Longhorn's `default-resource.yaml`. A key that is left out would keep its last value. */
export function defaultResources(store: BackupStore | undefined): pulumi.Input<string> {
  const render = (url: string): string =>
    stringify({ "backup-target": url, "backup-target-credential-secret": url && KEYS }, { lineWidth: 0 });
  return store ? targetUrl(store).apply(render) : render("");
}

export function storeBackupKeys(scope: Scope, { bucket, proven }: BackupStore): pulumi.Resource {
  const stringData = {
    AWS_ENDPOINTS: bucket.endpoint,
    AWS_ACCESS_KEY_ID: bucket.accessKey,
    AWS_SECRET_ACCESS_KEY: bucket.secretKey,
  };
  const secret = { metadata: scope.metadata(KEYS), type: "Opaque", stringData };
  return new k8s.core.v1.Secret(scope.name("backup-keys"), secret, scope.options({ dependsOn: [proven] }));
}

interface Cluster {
  kubeconfig: pulumi.Input<string>;
  seconds: number;
  /** Longhorn itself, and the Secret with the bucket's keys. */
  dependsOn: pulumi.Resource[];
}

/** @returns the step that checks that the cluster reaches the bucket */
export function scheduleBackups(
  scope: Scope,
  store: BackupStore,
  { dependsOn, ...cluster }: Cluster,
  encrypted: boolean,
): pulumi.Resource {
  const { schedule, retention, snapshots, trimSchedule } = store.plan;
  const jobs = {
    // The plain task skips a volume that has not changed, which could then not be told from one whose backups fail.
    [BACKUP_JOB]: { task: "backup-force-create", cron: schedule, retain: retention },
    "clawfleet-snapshot": { task: "snapshot", cron: snapshots.schedule, retain: snapshots.retention },
    // Longhorn opens an encrypted device without discards, so a trim could only fail.
    ...(!encrypted && { "clawfleet-trim": { task: "filesystem-trim", cron: trimSchedule, retain: 0 } }),
  };
  for (const [name, job] of Object.entries(jobs)) {
    // The group holds every volume that names no job, so also those that ClawManager makes later.
    const spec = { name, ...job, concurrency: 2, groups: ["default"] };
    new k8s.apiextensions.CustomResource(
      scope.name(name),
      { apiVersion: "longhorn.io/v1beta2", kind: "RecurringJob", metadata: scope.metadata(name), spec },
      scope.options({ dependsOn }),
    );
  }
  const { endpoint, accessKey, secretKey } = store.bucket;
  const inputs = { ...cluster, url: targetUrl(store), keys: checksum([endpoint, accessKey, secretKey]) };
  return new Step("BackupTarget", scope.name("backup-target"), inputs, { parent: scope.parent, dependsOn });
}
