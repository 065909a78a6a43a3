/** A bucket with backups in it, laid out as release 0.2, Longhorn 1.12 and k3s write them. */
import { createHash } from "node:crypto";
import type { Bucket } from "../../../config/schema/s3";
import { BucketClient } from "../../../operations/backups/bucket";
import { startS3, type S3 } from "../../../sandbox/s3";

export const FOLDER = "prod/0a1b2c3d";
export const GIB = 2 ** 30;
const sum = (text: string): string => createHash("sha512").update(text).digest("hex").slice(0, 64);

export class Shelf {
  readonly settings: Bucket;

  constructor(readonly s3: S3) {
    this.settings = { endpoint: s3.endpoint, bucket: "claw", region: "fsn1", accessKey: "key", secretKey: "secret" };
    s3.addBucket("claw");
    s3.addAccount("key", "secret");
  }

  open = (changes: Partial<Bucket> = {}) => BucketClient.open({ ...this.settings, ...changes });

  put(key: string, content: object | string): void {
    this.s3.write("claw", key, typeof content === "string" ? content : JSON.stringify(content));
  }

  stack(folder = FOLDER, more: object = {}): void {
    this.put(`${folder}/clawfleet.json`, { format: 1, name: "prod", created: "2026-01-01T00:00:00.000Z", ...more });
  }

  dump(id: string, folder = FOLDER): void {
    this.put(`${folder}/mysql/${id}.sql.gz`, "dump");
    this.put(`${folder}/mysql/${id}.json`, { format: 1, id });
  }

  /** Adds one backup, whose id and blocks are made from the time. */
  volume(
    name: string,
    claim: string,
    time: string,
    { gib = 1, finished = true, encrypted = false, header = 0, blocks = 1 } = {},
  ): { block: string } {
    const [namespace, pvcName] = claim.split("/");
    const dir = `${FOLDER}/longhorn/backupstore/volumes/${sum(name).slice(0, 2)}/${sum(name).slice(2, 4)}/${name}`;
    const id = `backup-${sum(name + time).slice(0, 16)}`;
    const sums = Array.from({ length: blocks }, (_, index) => sum(time + String(index)));
    const keys = sums.map((one) => `${dir}/blocks/${one.slice(0, 2)}/${one.slice(2, 4)}/${one}.blk`);
    const Labels = {
      KubernetesStatus: JSON.stringify({ namespace, pvcName, lastPVCRefAt: "" }),
      ...(encrypted && { "volume-encrypted": "enabled" }),
    };
    const Blocks = [...sums, ...sums].map((BlockChecksum, index) => ({ Offset: index * 2 ** 21, BlockChecksum }));
    const outcome = finished ? { CreatedTime: time, Labels, Blocks } : { CreatedTime: "", Labels: null };
    this.put(`${dir}/backups/backup_${id}.cfg`, { Name: id, SnapshotCreatedAt: time, ...outcome });
    for (const key of keys) this.put(key, time);
    if (finished)
      this.put(`${dir}/volume.cfg`, {
        Name: name,
        Size: String(gib * GIB + header),
        Labels,
        LastBackupName: id,
        LastBackupAt: time,
      });
    return { block: keys.at(-1) ?? "" };
  }
}

export function useShelf(): () => Shelf {
  let shelf: Shelf;
  beforeEach(async () => (shelf = new Shelf(await startS3())));
  afterEach(() => shelf.s3.stop());
  return () => shelf;
}

export const failureOf = (action: Promise<unknown>): Promise<string> =>
  action.then(
    () => "it succeeded",
    (error: unknown) => (error as Error).message,
  );
