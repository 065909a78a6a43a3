import * as pulumi from "@pulumi/pulumi";
import type { Kit } from "../../operations/backups/kit";
import type { BackupsOutput } from "../../operations/backups/output";
import type { BootSecrets } from "../../plan/boot/user-data";
import type { BackupStore } from "../backups";
import type { Secrets } from "../secrets";
import type { KeyPair } from "../trust/certificates";

interface Covered {
  name: string;
  secrets: Secrets;
  authority: KeyPair;
  volumes: boolean;
  k3s?: pulumi.Output<BootSecrets>;
}

/** The outputs of a stack that has backups. */
export function describeBackups(store: BackupStore, { name, secrets, authority, volumes, k3s }: Covered) {
  const { folder, bucket: withKeys, plan } = store;
  const { endpoint, bucket, region } = withKeys;
  const { schedule, etcdSchedule, maxAgeHours, timeoutSeconds } = plan;
  const covers = { volumes, etcd: k3s !== undefined };
  const backups: pulumi.Output<BackupsOutput> = pulumi.secret(
    pulumi.output({ bucket: withKeys, folder, schedule, etcdSchedule, maxAgeHours, timeoutSeconds, covers }),
  );
  const recoveryKit: pulumi.Output<Kit> = pulumi.secret(
    pulumi.output({
      format: 1 as const,
      name,
      backups: { endpoint, bucket, region, folder },
      secrets: secrets.all,
      webCa: { cert: authority.cert, key: authority.key },
      k3s,
    }),
  );
  return { backupFolder: folder, backups, recoveryKit };
}
