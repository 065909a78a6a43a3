/** The stack outputs that `backup` and `status` read. */
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import type { BootSecrets } from "../../plan/boot/user-data";
import type { Secrets } from "../secrets";
import type { KeyPair } from "../trust/certificates";
import type { BackupStore } from ".";
import type { Kit } from "./kit";

const text = z.string();
export const backupsOutput = z.object({
  bucket: z.object({ endpoint: text, bucket: text, region: text, accessKey: text, secretKey: text }),
  folder: text,
  schedule: text,
  maxAgeHours: z.number().optional(),
  /** What is backed up beside the database. */
  covers: z.object({ volumes: z.boolean(), etcd: z.boolean() }),
});
export type BackupsOutput = z.output<typeof backupsOutput>;

interface Covered {
  name: string;
  secrets: Secrets;
  authority: KeyPair;
  volumes: boolean;
  k3s?: pulumi.Output<BootSecrets>;
}

export function describeBackups(store: BackupStore, { name, secrets, authority, volumes, k3s }: Covered) {
  const { folder, bucket: withKeys, plan } = store;
  const { endpoint, bucket, region } = withKeys;
  const covers = { volumes, etcd: k3s !== undefined };
  const backups: pulumi.Output<BackupsOutput> = pulumi.secret(
    pulumi.output({ bucket: withKeys, folder, schedule: plan.schedule, maxAgeHours: plan.maxAgeHours, covers }),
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
