// The files that Longhorn keeps in a backup target. A volume here has one block, which is not compressed.
import { createHash, randomBytes } from "node:crypto";
import path from "node:path";
import type { RemoteBucket } from "../../s3/client";
import { now } from "../kube/objects";

type Labels = Record<string, string>;

export interface VolumeConfig {
  Name: string;
  Size: string;
  Labels: Labels | null;
  CreatedTime: string;
  LastBackupName: string;
  LastBackupAt: string;
  /** In quotes of its own, as Go writes a string that is tagged `,string`. */
  StorageClassName: string;
}

export interface BackupConfig {
  Name: string;
  VolumeName: string;
  SnapshotName: string;
  SnapshotCreatedAt: string;
  /** Empty until the backup is complete. */
  CreatedTime: string;
  Size: string;
  Labels: Labels | null;
  Blocks?: { Offset: number; BlockChecksum: string }[];
}

export interface Source {
  volume: string;
  size: string;
  storageClass: string;
  snapshot: string;
  labels: Labels;
  device?: Buffer;
}

const blockSize = 2 * 2 ** 20;
/**
 * An encrypted replica is larger than its volume by its LUKS header, and the engine records the replica's size
 * (longhorn-manager, GetActualBackendSize in util/util.go and getCorrectedEncryptedVolumeSize in controller/utils.go).
 */
export const headerSize = (labels: Labels | null) => (labels?.["volume-encrypted"] === "enabled" ? 16 * 2 ** 20 : 0);
const lockTypes = { transfer: 1, deletion: 2 };

const checksum = (data: string | Buffer) => createHash("sha512").update(data).digest("hex").slice(0, 64);
const fanOut = (sum: string) => `${sum.slice(0, 2)}/${sum.slice(2, 4)}`;
const newName = (prefix: string) => `${prefix}-${randomBytes(8).toString("hex")}`;

export class Backupstore {
  private readonly root: string;

  constructor(
    private readonly bucket: RemoteBucket,
    folder: string,
  ) {
    this.root = path.posix.join(folder.replace(/^\/+/, ""), "backupstore/volumes/");
  }

  async volumes(): Promise<VolumeConfig[]> {
    const keys = await this.bucket.list(this.root);
    const configs = keys.filter((key) => key === `${this.folderOf(path.basename(path.dirname(key)))}volume.cfg`);
    return Promise.all(configs.map((key) => this.load<VolumeConfig>(key)));
  }

  /** A volume's complete backups, oldest first. */
  async backups(volume: string): Promise<BackupConfig[]> {
    const keys = await this.bucket.list(`${this.folderOf(volume)}backups/backup_`);
    const all = await Promise.all(keys.map((key) => this.load<BackupConfig>(key)));
    return all.filter(({ CreatedTime }) => CreatedTime).sort((a, b) => a.CreatedTime.localeCompare(b.CreatedTime));
  }

  backUp({ volume, size, storageClass, snapshot, labels, device }: Source): Promise<void> {
    return this.locked(volume, "transfer", async () => {
      const [name, earlier, time] = [newName("backup"), await this.backups(volume), now()];
      const file = this.backupFile(volume, name);
      const started = { Name: name, VolumeName: volume, CompressionMethod: "lz4", CreatedTime: "", Labels: null };
      await this.save(file, started);
      const blocks = device && [{ Offset: 0, BlockChecksum: checksum(device) }];
      if (device) await this.bucket.put(this.blockFile(volume, checksum(device)), device);
      await this.save(file, {
        ...started,
        SnapshotName: snapshot,
        SnapshotCreatedAt: time,
        CreatedTime: now(),
        Size: String(device ? blockSize : 0),
        Labels: labels,
        Parameters: { "backup-mode": "incremental", "backup-block-size": String(blockSize) },
        IsIncremental: earlier.length > 0,
        NewlyUploadedDataSize: String(device?.length ?? 0),
        ReUploadedDataSize: "0",
        Blocks: blocks,
      });
      await this.save(`${this.folderOf(volume)}volume.cfg`, {
        Name: volume,
        Size: String(Number(size) + headerSize(labels)),
        Labels: labels,
        CreatedTime: earlier[0]?.CreatedTime ?? time,
        LastBackupName: name,
        LastBackupAt: time,
        BlockCount: String((await this.bucket.list(`${this.folderOf(volume)}blocks/`)).length),
        BackingImageName: '""',
        BackingImageChecksum: '""',
        CompressionMethod: '"lz4"',
        StorageClassName: JSON.stringify(storageClass),
        DataEngine: '"v1"',
      });
    });
  }

  /** The device as it was; undefined if it was empty. */
  restore(volume: string, name: string): Promise<Buffer | undefined> {
    return this.locked(volume, "transfer", async () => {
      await this.load(`${this.folderOf(volume)}volume.cfg`);
      const sum = (await this.load<BackupConfig>(this.backupFile(volume, name))).Blocks?.[0]?.BlockChecksum;
      if (sum === undefined) return undefined;
      const device = await this.bucket.get(this.blockFile(volume, sum));
      if (checksum(device) !== sum) throw new Error(`block ${sum} does not match its checksum`);
      return device;
    });
  }

  /** Also removes the blocks that no other backup has. */
  deleteBackup(volume: string, name: string): Promise<void> {
    return this.locked(volume, "deletion", async () => {
      await this.bucket.remove(this.backupFile(volume, name));
      const left = await this.backups(volume);
      const used = left.flatMap(({ Blocks = [] }) =>
        Blocks.map((block) => this.blockFile(volume, block.BlockChecksum)),
      );
      const blocks = await this.bucket.list(`${this.folderOf(volume)}blocks/`);
      for (const key of blocks) if (!used.includes(key)) await this.bucket.remove(key);
      const file = `${this.folderOf(volume)}volume.cfg`;
      await this.save(file, {
        ...(await this.load<VolumeConfig>(file)),
        LastBackupName: left.at(-1)?.Name ?? "",
        LastBackupAt: left.at(-1)?.SnapshotCreatedAt ?? "",
        BlockCount: String(new Set(used).size),
      });
    });
  }

  async deleteVolume(volume: string): Promise<void> {
    for (const key of await this.bucket.list(this.folderOf(volume))) await this.bucket.remove(key);
  }

  private async locked<T>(volume: string, type: keyof typeof lockTypes, work: () => Promise<T>): Promise<T> {
    const name = newName("lock");
    const file = `${this.folderOf(volume)}locks/${name}.lck`;
    await this.save(file, { Name: name, Type: lockTypes[type], Acquired: true });
    try {
      return await work();
    } finally {
      await this.bucket.remove(file);
    }
  }

  private folderOf(volume: string): string {
    return `${this.root}${fanOut(checksum(volume))}/${volume}/`;
  }

  private backupFile(volume: string, name: string): string {
    return `${this.folderOf(volume)}backups/backup_${name}.cfg`;
  }

  private blockFile(volume: string, sum: string): string {
    return `${this.folderOf(volume)}blocks/${fanOut(sum)}/${sum}.blk`;
  }

  private async load<T>(key: string): Promise<T> {
    return JSON.parse((await this.bucket.get(key)).toString()) as T;
  }

  private save(key: string, content: object): Promise<void> {
    return this.bucket.put(key, JSON.stringify(content));
  }
}
