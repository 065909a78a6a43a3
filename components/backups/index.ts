import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import type { Bucket } from "../../config/schema/s3";
import { dumpKeyOf, fingerprintOf } from "../../plan/names/bucket";
import type { BackupsPlan } from "../../plan/services/backups";
import { Step } from "../base/step";

export interface BackupStoreArgs extends BackupsPlan {
  /** The stack's name, for whoever finds the folder. */
  name: string;
  /** The key of the volumes, if they are encrypted. Only its fingerprint goes into the bucket. */
  volumeKey?: pulumi.Output<string>;
}

export type SecretBucket = Omit<Bucket, "accessKey" | "secretKey"> &
  Record<"accessKey" | "secretKey", pulumi.Output<string>>;

export function withSecretKeys(bucket: Bucket): SecretBucket {
  return { ...bucket, accessKey: pulumi.secret(bucket.accessKey), secretKey: pulumi.secret(bucket.secretKey) };
}

/** A stack's own folder in a bucket. Creating it checks that the bucket accepts the keys. */
export class BackupStore extends pulumi.ComponentResource {
  readonly plan: BackupsPlan;
  readonly bucket: SecretBucket;
  readonly folder: pulumi.Output<string>;
  /** The passphrase of the database's dumps, and the fingerprint of the volumes' key, if the volumes are encrypted. */
  readonly dumpKey?: pulumi.Output<string>;
  readonly keyFingerprint?: pulumi.Output<string>;
  /** The check of the keys. Whatever is given the keys must depend on it. */
  readonly proven: pulumi.Resource;

  constructor(name: string, args: BackupStoreArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:BackupStore", name, {}, opts);
    this.plan = args;
    this.bucket = withSecretKeys(args.bucket);
    // The folder has a random name, so that a stack that is made again under its old name does not prune the backups
    // that it was restored from.
    const id = new random.RandomId(`${name}-folder`, { byteLength: 4 }, { parent: this });
    this.folder = pulumi.interpolate`${args.prefix}/${id.hex}`;
    const keyFingerprint = args.volumeKey && pulumi.unsecret(args.volumeKey.apply(fingerprintOf));
    this.keyFingerprint = keyFingerprint;
    this.dumpKey = args.volumeKey && pulumi.secret(args.volumeKey.apply(dumpKeyOf));
    const inputs = { bucket: this.bucket, folder: this.folder, name: args.name, keyFingerprint };
    this.proven = new Step("BackupStore", name, inputs, { parent: this });
    this.registerOutputs({ folder: this.folder });
  }
}
